//! Encoding delimited text on all threads.
//!
//! The pieces of a chunk are split and looked up in parallel. A piece is taken to begin with a row;
//! where a quoted line break makes that false, the chunk is done again as one piece.

use rayon::prelude::*;

use super::Input;
use super::split::{Batch, Splitter};
use crate::formats::dictionary::Dictionary;
use crate::formats::draft::Draft;
use crate::formats::long_table::add_all;
use crate::{Job, Result};

/// A piece stays in the cache with its cells. The tests need many pieces of little text.
const PIECE_BYTES: usize = if cfg!(test) { 4 } else { 1 << 16 };

/// Looks up `len` cells of a batch, which `cell` gives the positions of. An empty one gets `empty`.
#[inline(always)]
pub fn draft(
    batch: &Batch,
    len: usize,
    cell: impl Fn(usize) -> usize,
    dictionary: &Dictionary,
    empty: u32,
) -> Result<Draft> {
    let quick = |index| match *batch.text_of(cell(index)) {
        [] => Some(empty),
        [byte] => dictionary.find_byte(byte),
        _ => dictionary.find_number(batch.cell(cell(index))),
    };
    Draft::of(len, dictionary, quick, |index| batch.cell(cell(index)))
}

/// For each row of a piece, if they are wanted: its line, and where it ends among the codes.
pub type RowEnds = Vec<(usize, usize)>;
/// A draft for each dictionary, and the rows.
type Piece = (Vec<Draft>, RowEnds);

/// Passes the pieces of each chunk to `keep`, in order and with their new texts added.
pub fn encode(
    mut input: Input<impl Iterator<Item = Result<impl AsRef<[u8]> + Send + Sync>> + Send>,
    dictionaries: &mut [Dictionary],
    job: &Job,
    look_up: impl Fn(&Batch, &[Dictionary]) -> Result<Piece> + Sync,
    mut keep: impl FnMut(Vec<Vec<Draft>>, Vec<RowEnds>) -> Result<()> + Send,
) -> Result<()> {
    let mut splitter = Splitter::new(input.separator, input.first_line);
    let (mut next, mut drafts, mut rows) = (input.chunks.next(), Vec::new(), Vec::new());
    while let Some(chunk) = next.transpose()? {
        job.check()?;
        let look_up = |batch: &Batch| look_up(batch, dictionaries);
        let (following, (kept, pieces)) = rayon::join(
            || input.chunks.next(),
            || {
                rayon::join(
                    || keep(drafts, rows),
                    || pieces_of(chunk.as_ref(), &mut splitter, look_up),
                )
            },
        );
        next = following;
        (drafts, rows) = kept.and(pieces)?.into_iter().unzip();
        add_all(&mut drafts, dictionaries)?;
    }
    splitter.finish()?;
    keep(drafts, rows)
}

fn pieces_of(
    chunk: &[u8],
    splitter: &mut Splitter,
    look_up: impl Fn(&Batch) -> Result<Piece> + Sync,
) -> Result<Vec<Piece>> {
    // An error is left to the second try too, which knows the numbers of the lines.
    let alone = |batch: &mut Batch, text| {
        let mut own = Splitter::new(splitter.separator, 1);
        own.split(text, batch).ok()?;
        own.finish().ok()?;
        Some((look_up(batch).ok()?, own.line - 1))
    };
    let found: Option<Vec<_>> = match splitter.is_between_rows() {
        true => (cut(chunk).into_par_iter())
            .map_init(Batch::default, alone)
            .collect(),
        false => None,
    };
    let Some(found) = found else {
        let mut batch = Batch::default();
        splitter.split(chunk, &mut batch)?;
        return Ok(vec![look_up(&batch)?]);
    };
    let renumbered = found.into_iter().map(|(mut piece, n_lines)| {
        for (line, _) in &mut piece.1 {
            *line += splitter.line - 1;
        }
        splitter.line += n_lines;
        piece
    });
    Ok(renumbered.collect())
}

/// Cuts a chunk after line feeds.
fn cut(mut chunk: &[u8]) -> Vec<&[u8]> {
    let mut pieces = Vec::new();
    while !chunk.is_empty() {
        let tail = chunk.get(PIECE_BYTES..).unwrap_or_default();
        let end = memchr::memchr(b'\n', tail).map_or(chunk.len(), |at| PIECE_BYTES + at + 1);
        pieces.push(&chunk[..end]);
        chunk = &chunk[end..];
    }
    pieces
}

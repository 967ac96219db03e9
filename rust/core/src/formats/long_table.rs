//! A long table, in which each line pairs an object with an attribute, coded batch by batch.
//!
//! The last column holds the attributes, and the ones before it together name the objects.

use std::ops::Range;

use rayon::prelude::*;

use super::dictionary::{Dictionary, Key, Texts};
use super::draft::Draft;
use crate::context::{ABSENT, Crosses};
use crate::{Error, Job, Result};

/// A piece stays in the cache with its codes.
const PIECE_LINES: usize = if cfg!(test) { 8 } else { 1 << 16 };

/// What a long table holds. Codes are in order of first appearance.
#[derive(Debug)]
pub struct LongTable {
    /// The distinct cells of each column.
    pub texts: Vec<Texts>,
    /// If several columns name an object: for each object, their codes in native byte order.
    pub keys: Option<Texts>,
    pub crosses: Crosses,
}

/// Turns the codes of a long table's columns into crosses.
pub(super) struct Lines {
    keys: Option<Dictionary>,
    crosses: Crosses,
}

impl Lines {
    pub fn new(n_columns: usize) -> Result<Self> {
        if n_columns < 2 {
            return Err(Error::Invalid("a long table needs two columns".into()));
        }
        let keys = (n_columns > 2).then(|| Dictionary::new(4 * (n_columns - 1), 0));
        Ok(Self {
            keys: keys.transpose()?,
            crosses: Crosses::default(),
        })
    }

    /// Each piece has a draft for each column, whose new texts have been added.
    pub fn extend(&mut self, pieces: Vec<Vec<Draft>>, job: &Job) -> Result<()> {
        let mut pieces: Vec<Vec<Vec<u32>>> = (pieces.into_par_iter())
            .map(|drafts| drafts.into_iter().map(Draft::into_codes).collect())
            .collect();
        job.advance(pieces.iter().map(|codes| codes[0].len() as u64).sum());
        if let Some(keys) = &mut self.keys {
            let mut drafts: Vec<Draft> = (pieces.par_iter())
                .map(|codes| joined(&codes[..codes.len() - 1], keys))
                .collect::<Result<_>>()?;
            drafts.iter_mut().try_for_each(|draft| draft.add_to(keys))?;
            (pieces.par_iter_mut().zip(drafts))
                .for_each(|(codes, draft)| codes[0] = draft.into_codes());
        }
        let pairs = pieces
            .iter()
            .map(|codes| (&codes[0][..], &codes[codes.len() - 1][..]));
        self.crosses.extend(&Vec::from_iter(pairs), job)
    }

    pub fn finish(self, dictionaries: Vec<Dictionary>) -> LongTable {
        LongTable {
            texts: dictionaries.into_iter().map(|each| each.texts).collect(),
            keys: self.keys.map(|keys| keys.texts),
            crosses: self.crosses,
        }
    }
}

/// Looks up the codes of several columns as one key. With a part absent, the key is absent.
fn joined(columns: &[Vec<u32>], keys: &Dictionary) -> Result<Draft> {
    let (len, n_parts) = (columns[0].len(), columns.len());
    let mut parts = vec![0; len * n_parts];
    for (first, column) in columns.iter().enumerate() {
        let places = parts.iter_mut().skip(first).step_by(n_parts);
        places.zip(column).for_each(|(part, &code)| *part = code);
    }
    let (bytes, width) = (bytemuck::cast_slice(&parts), 4 * n_parts);
    Draft::of(
        len,
        keys,
        |line| {
            parts[line * n_parts..][..n_parts]
                .contains(&ABSENT)
                .then_some(ABSENT)
        },
        |line| Key::within(bytes, line * width..(line + 1) * width),
    )
}

/// One column of a batch, laid out as in Arrow.
#[derive(Clone, Copy, Debug)]
pub struct Column<'a> {
    /// The values, end to end.
    pub bytes: &'a [u8],
    /// Where each value begins, and the last one ends, unless all have one width.
    pub offsets: Option<&'a [i64]>,
    /// Each line's position among the values, if they are a dictionary.
    pub indices: Option<&'a [i32]>,
    /// A bit for each line that has a value, from the given bit on.
    pub validity: Option<(&'a [u8], usize)>,
}

/// A column that is known to be well formed.
struct Checked<'a> {
    column: Column<'a>,
    width: usize,
    len: usize,
    /// The codes that the values of a small dictionary had before this batch.
    known: Vec<Option<u32>>,
}

impl<'a> Checked<'a> {
    fn of(column: Column<'a>, dictionary: &Dictionary) -> Result<Self> {
        let width = dictionary.texts.width();
        let n_values = match column.offsets {
            None if width > 0 => Some(column.bytes.len() / width),
            Some(offsets @ &[first, ..]) if width == 0 && first >= 0 && offsets.is_sorted() => {
                let n_values = offsets.len() - 1;
                (offsets[n_values] as usize <= column.bytes.len()).then_some(n_values)
            }
            _ => None,
        };
        let damaged = || Error::Invalid("the Arrow data is damaged".into());
        let n_values = n_values.ok_or_else(damaged)?;
        let len = column.indices.map_or(n_values, <[i32]>::len);
        let known = Vec::new();
        let mut checked = Self {
            column,
            width,
            len,
            known,
        };
        if column
            .validity
            .is_some_and(|(bits, first)| 8 * bits.len() < first + len)
        {
            return Err(damaged());
        }
        if let Some(indices) = column.indices {
            let is_wrong = |(line, &index)| index as usize >= n_values && checked.is_valid(line);
            if indices.iter().enumerate().any(is_wrong) {
                return Err(damaged());
            }
            if n_values <= len {
                let find = |index| dictionary.find(checked.value(index));
                checked.known = (0..n_values)
                    .into_par_iter()
                    .with_min_len(1024)
                    .map(find)
                    .collect();
            }
        }
        Ok(checked)
    }

    #[inline(always)]
    fn is_valid(&self, line: usize) -> bool {
        let is_set = |(bits, first): (&[u8], usize)| {
            bits[(first + line) / 8] >> ((first + line) % 8) & 1 == 1
        };
        self.column.validity.is_none_or(is_set)
    }

    #[inline(always)]
    fn value(&self, index: usize) -> Key<'a> {
        let place = match self.column.offsets {
            Some(offsets) => offsets[index] as usize..offsets[index + 1] as usize,
            None => index * self.width..(index + 1) * self.width,
        };
        Key::within(self.column.bytes, place)
    }

    fn draft(&self, lines: Range<usize>, dictionary: &Dictionary) -> Result<Draft> {
        if let Some(indices) = self.column.indices {
            let indices = &indices[lines.clone()];
            let quick = |line: usize| *self.known.get(indices[line] as usize)?;
            let key = |line: usize| self.value(indices[line] as usize);
            let is_repeat = |line: usize| indices[line] == indices[line - 1];
            return self.draft_by(lines, dictionary, is_repeat, quick, key);
        }
        let first = lines.start;
        let key = |line: usize| self.value(first + line);
        match self.width {
            4 => self.draft_of_numbers::<4>(lines, dictionary),
            8 => self.draft_of_numbers::<8>(lines, dictionary),
            _ => self.draft_by(
                lines,
                dictionary,
                |line| key(line) == key(line - 1),
                |_| None,
                key,
            ),
        }
    }

    fn draft_of_numbers<const WIDTH: usize>(
        &self,
        lines: Range<usize>,
        dictionary: &Dictionary,
    ) -> Result<Draft> {
        let values = &self.column.bytes.as_chunks::<WIDTH>().0[lines.clone()];
        let key = |line: usize| Key::of(&values[line]);
        let find = dictionary.binary_numbers();
        let is_repeat = |line: usize| values[line] == values[line - 1];
        self.draft_by(lines, dictionary, is_repeat, |line| find(key(line)), key)
    }

    /// The functions count lines from the start of `lines`.
    #[inline(always)]
    fn draft_by(
        &self,
        lines: Range<usize>,
        dictionary: &Dictionary,
        is_repeat: impl Fn(usize) -> bool,
        quick: impl Fn(usize) -> Option<u32>,
        key: impl Fn(usize) -> Key<'a>,
    ) -> Result<Draft> {
        let (len, has_gaps) = (lines.len(), self.column.validity.is_some());
        let is_valid = |line| !has_gaps || self.is_valid(lines.start + line);
        let quick = |line| {
            if is_valid(line) {
                quick(line)
            } else {
                Some(ABSENT)
            }
        };
        let is_repeat = |line| is_repeat(line) & (is_valid(line) == is_valid(line - 1));
        let n_sampled = len.min(64);
        if 2 * (1..n_sampled).filter(|&line| is_repeat(line)).count() >= n_sampled {
            return Draft::of_runs(len, dictionary, is_repeat, &quick, &key);
        }
        Draft::of(len, dictionary, quick, key)
    }
}

/// Codes a long table that comes as batches of columns.
pub struct Coder {
    dictionaries: Vec<Dictionary>,
    lines: Lines,
}

impl Coder {
    /// `widths` has the bytes of each column's values, or 0 where they vary. `n_lines` is rough.
    pub fn new(widths: &[usize], n_lines: usize) -> Result<Self> {
        let n_numbers = |width| {
            if width == 0 {
                n_lines.min(10_000_000)
            } else {
                n_lines.min(1 << 28)
            }
        };
        let dictionaries = widths
            .iter()
            .map(|&width| Dictionary::new(width, n_numbers(width)));
        Ok(Self {
            dictionaries: dictionaries.collect::<Result<_>>()?,
            lines: Lines::new(widths.len())?,
        })
    }

    pub fn extend(&mut self, batches: &[Vec<Column<'_>>], job: &Job) -> Result<()> {
        let check = |batch: &Vec<_>| {
            let columns = batch.par_iter().zip(&self.dictionaries);
            columns
                .map(|(&column, dictionary)| Checked::of(column, dictionary))
                .collect()
        };
        let batches: Vec<Vec<Checked<'_>>> =
            batches.par_iter().map(check).collect::<Result<_>>()?;
        let mut pieces = Vec::new();
        for batch in &batches {
            if batch.len() != self.dictionaries.len()
                || batch.iter().any(|column| column.len != batch[0].len)
            {
                return Err(Error::Invalid(
                    "the columns of a batch must be equally long".into(),
                ));
            }
            let starts = (0..batch[0].len).step_by(PIECE_LINES);
            pieces
                .extend(starts.map(|start| (batch, start..batch[0].len.min(start + PIECE_LINES))));
        }
        // Each wave's new texts are added while the wave before it becomes crosses.
        let mut ready = Vec::new();
        for wave in pieces.chunks(2 * job.n_threads()) {
            job.check()?;
            let look_up = |(batch, lines): &(&Vec<Checked<'_>>, Range<usize>)| {
                let columns = batch.par_iter().zip(&self.dictionaries);
                columns
                    .map(|(column, dictionary)| column.draft(lines.clone(), dictionary))
                    .collect()
            };
            let mut drafts: Vec<Vec<Draft>> =
                wave.par_iter().map(look_up).collect::<Result<_>>()?;
            let (added, kept) = rayon::join(
                || add_all(&mut drafts, &mut self.dictionaries),
                || self.lines.extend(ready, job),
            );
            added.and(kept)?;
            ready = drafts;
        }
        self.lines.extend(ready, job)
    }

    pub fn finish(self) -> LongTable {
        self.lines.finish(self.dictionaries)
    }
}

/// Adds the new texts of some pieces, with a thread for each column.
pub(super) fn add_all(pieces: &mut [Vec<Draft>], dictionaries: &mut [Dictionary]) -> Result<()> {
    let mut columns = Vec::from_iter(dictionaries.iter_mut().map(|each| (each, Vec::new())));
    for drafts in pieces {
        (columns.iter_mut().zip(drafts)).for_each(|((_, column), draft)| column.push(draft));
    }
    columns
        .into_par_iter()
        .try_for_each(|(dictionary, drafts)| {
            drafts
                .into_iter()
                .try_for_each(|draft| draft.add_to(dictionary))
        })
}

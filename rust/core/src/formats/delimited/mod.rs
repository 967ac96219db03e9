//! Delimited text, such as CSV, as dictionary-encoded cells.
//!
//! The text streams through in chunks, and only a 32-bit code is kept for each cell that is wanted.
//! pyarrow's reader is no substitute: it refuses rows of uneven lengths, and names no line in an
//! error. `benchmarks/reading.py` races the two.

mod encode;
mod split;

use self::encode::{RowEnds, draft, encode};
use self::split::Batch;
use super::dictionary::{Dictionary, Key, Texts};
use super::draft::Draft;
use super::long_table::{Lines, LongTable};
use crate::context::ABSENT;
use crate::{Error, Job, Result, SetList, memory};

const WHAT: &str = "the table in this file";

/// A file's text and how to split it.
#[derive(Debug)]
pub struct Input<Chunks> {
    /// Each chunk ends with a whole line end, the last one too.
    pub chunks: Chunks,
    /// Roughly; it only sizes a cache.
    pub n_bytes: usize,
    pub separator: u8,
    /// Rows that begin before this line are passed over. The first line is 1.
    pub first_line: usize,
}

/// The rows that are not blank.
#[derive(Debug)]
pub struct Rows {
    /// The distinct cells, without outer spaces. The first is the empty text.
    pub texts: Texts,
    /// Each row's cells, as positions in `texts`.
    pub cells: SetList,
    /// The line on which each row begins.
    pub lines: Vec<usize>,
}

pub fn read_rows(
    input: Input<impl Iterator<Item = Result<impl AsRef<[u8]> + Send + Sync>> + Send>,
    keep_empty: bool,
    job: &Job,
) -> Result<Rows> {
    let mut dictionary = [Dictionary::for_file_of(input.n_bytes)?];
    let empty = dictionary[0].id(Key::of(b""))?;
    let look_up = |batch: &Batch, dictionary: &[Dictionary]| {
        let draft = draft(batch, batch.n_cells(), |cell| cell, &dictionary[0], empty)?;
        let rows = batch.rows.iter().map(|row| (row.line, row.cells.end));
        Ok((vec![draft], rows.collect()))
    };
    let (mut codes, mut offsets, mut lines) = (Vec::new(), vec![0], Vec::new());
    let keep = |drafts: Vec<Vec<Draft>>, rows: Vec<RowEnds>| {
        for (draft, rows) in drafts.into_iter().flatten().zip(rows) {
            let cells = draft.into_codes();
            memory::reserve(&mut codes, cells.len(), WHAT)?;
            memory::reserve(&mut offsets, rows.len(), WHAT)?;
            memory::reserve(&mut lines, rows.len(), WHAT)?;
            let mut start = 0;
            for (line, end) in rows {
                match &cells[start..end] {
                    row if keep_empty => codes.extend_from_slice(row),
                    row => codes.extend(row.iter().filter(|&&code| code != empty)),
                }
                offsets.push(codes.len());
                lines.push(line);
                start = end;
            }
        }
        Ok(())
    };
    encode(input, &mut dictionary, job, look_up, keep)?;
    let [Dictionary { texts, .. }] = dictionary;
    Ok(Rows {
        texts,
        cells: SetList::from_valid_parts(offsets, codes),
        lines,
    })
}

/// Reads some columns of a long table whose rows have `width` cells, and perhaps empty ones.
pub fn read_pairs(
    input: Input<impl Iterator<Item = Result<impl AsRef<[u8]> + Send + Sync>> + Send>,
    columns: &[usize],
    width: usize,
    job: &Job,
) -> Result<LongTable> {
    if columns.iter().any(|&column| column >= width) {
        return Err(Error::Invalid(format!("a row has only {width} cells")));
    }
    let mut lines = Lines::new(columns.len())?;
    let new_dictionary = |_| Dictionary::for_file_of(input.n_bytes);
    let mut names: Vec<_> = columns.iter().map(new_dictionary).collect::<Result<_>>()?;
    let look_up = |batch: &Batch, names: &[Dictionary]| {
        for row in &batch.rows {
            let (start, end) = (row.cells.start, row.cells.end);
            if end - start < width || !batch.are_empty(start + width..end) {
                return Err(Error::Invalid(format!(
                    "line {}: a {} has {width} cells, but this one has {}; quote text that holds \
                     the separator, and leave out notes with --skip-row (skip_rows=)",
                    row.line,
                    if width == 2 { "pair" } else { "row" },
                    end - start
                )));
            }
        }
        let drafts = columns.iter().zip(names).map(|(column, names)| {
            let cell = |row: usize| batch.rows[row].cells.start + column;
            draft(batch, batch.rows.len(), cell, names, ABSENT)
        });
        Ok((drafts.collect::<Result<_>>()?, Vec::new()))
    };
    encode(input, &mut names, job, look_up, |drafts, _| {
        lines.extend(drafts, job)
    })?;
    Ok(lines.finish(names))
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;
    use rand_pcg::Pcg64;

    use super::*;

    /// The rows with their lines, from chunks of `n_lines` lines.
    fn rows_of(text: &str, n_lines: usize) -> Result<Vec<(usize, Vec<String>)>> {
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        let input = Input {
            chunks: lines.chunks(n_lines).map(|lines| Ok(lines.concat())),
            n_bytes: text.len(),
            separator: b',',
            first_line: 1,
        };
        let rows = Job::run(2, |job| read_rows(input, true, job))?;
        let spell = |&code: &u32| String::from_utf8(rows.texts.get(code as usize).into()).unwrap();
        let cells = rows.cells.iter().map(|row| row.iter().map(spell).collect());
        Ok(rows.lines.iter().copied().zip(cells).collect())
    }

    fn text_of(alphabet: &str, most: usize, random: &mut Pcg64) -> String {
        (0..random.random_range(0..=most))
            .filter_map(|_| alphabet.chars().choose(random))
            .collect()
    }

    #[test]
    fn written_rows_come_back() {
        for mut random in (0..200).map(Pcg64::seed_from_u64) {
            let end = ["\n", "\r\n", "\r"].choose(&mut random).unwrap();
            let gap = text_of(" ", 1, &mut random);
            let (mut text, mut expected, mut line) = (String::new(), Vec::new(), 1);
            for _ in 0..random.random_range(0..20) {
                let row: Vec<String> = (0..random.random_range(1..5))
                    .map(|_| text_of("012aé ,\"\n", 4, &mut random))
                    .collect();
                let spelled = row
                    .iter()
                    .map(|cell| match cell.contains([',', '"', '\n']) {
                        true => format!("{gap}\"{}\"{gap}", cell.replace('"', "\"\"")),
                        false => cell.clone(),
                    });
                text += &(spelled.collect::<Vec<_>>().join(",") + end);
                if row.iter().any(|cell| !cell.trim().is_empty()) {
                    expected.push((line, row.iter().map(|cell| cell.trim().into()).collect()));
                }
                line += 1 + row.concat().matches('\n').count();
            }
            assert_eq!(rows_of(&text, random.random_range(1..4)).unwrap(), expected);
        }
    }

    #[test]
    fn no_outcome_depends_on_the_chunks() {
        for mut random in (0..300).map(Pcg64::seed_from_u64) {
            let text = text_of("1a ,,\"\r\n", 40, &mut random) + "\n";
            let outcome = |n_lines| rows_of(&text, n_lines).map_err(|error| error.to_string());
            assert_eq!(outcome(1), outcome(100), "{text:?}");
        }
    }

    #[test]
    fn stray_quotes_are_refused() {
        for row in ["\"c\"d,e", "\"c\"d\",e", "\"c,e", "\"c,e\n\"f\",g"] {
            let error = rows_of(&format!("a,b\r\n\r{row}\n"), 1).unwrap_err();
            assert!(error.to_string().starts_with("line 3: "), "{row}: {error}");
        }
    }
}

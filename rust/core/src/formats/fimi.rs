//! The FIMI format: a line is an object, and lists its attributes between spaces.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::dictionary::{Dictionary, Key, Texts, decimal_value};
use crate::{Incidence, Job, Result, SetList, memory};

const WHAT: &str = "the table in this file";
/// The bytes parsed between two checks for cancellation and for room.
const STEP: usize = 1 << 18;

/// A parsed file.
#[derive(Debug)]
pub struct Transactions {
    pub rows: Incidence,
    /// The distinct tokens: in numeric order if all are integers, or else as they first appear.
    pub tokens: Texts,
    pub all_integers: bool,
}

/// Parses a file with the line ends of any system. A blank line is an object with no attribute.
///
/// ```
/// use fcars_core::{Job, formats::parse_fimi};
///
/// let parsed = Job::run(1, |job| parse_fimi(b"10 9\n\n9\n", job))?;
/// assert!(parsed.tokens.iter().eq([&b"9"[..], b"10"]));
/// assert_eq!(parsed.rows.row_sizes(), [2, 0, 1]);
/// # Ok::<(), fcars_core::Error>(())
/// ```
pub fn parse_fimi(text: &[u8], job: &Job) -> Result<Transactions> {
    let parse = |lines| parse_lines(lines, text.len(), job);
    let stretches = whole_lines(text, job.n_threads().min(text.len() / STEP));
    let mut runs: Vec<Lines> = stretches
        .into_par_iter()
        .map(parse)
        .collect::<Result<_>>()?;

    // The first run's numbers stay, and each later run's new tokens follow them.
    let (first, later) = runs.split_first_mut().expect("there is always a run");
    let mut ids = vec![Vec::from_iter(0..first.dictionary.texts.len() as u32)];
    for run in later {
        let tokens = run.dictionary.texts.iter();
        ids.push(
            tokens
                .map(|token| first.dictionary.id(Key::of(token)))
                .collect::<Result<_>>()?,
        );
        job.check()?;
    }
    let mut tokens = std::mem::take(&mut first.dictionary.texts);
    let all_integers = tokens.iter().all(|token| Integer::new(token).is_some());
    if all_integers {
        tokens = sort_numerically(&tokens, ids.iter_mut().flatten())?;
    }
    let renumber = |(
        Lines {
            offsets, mut items, ..
        },
        ids,
    ): (Lines, Vec<u32>)| {
        items
            .iter_mut()
            .for_each(|item| *item = ids[*item as usize]);
        SetList::from_valid_parts(offsets, items)
    };
    let runs = runs.into_par_iter().zip(ids).map(renumber).collect();
    let rows = Incidence::from_runs(runs, tokens.len(), job)?;
    Ok(Transactions {
        rows,
        tokens,
        all_integers,
    })
}

/// Cuts `text` after line feeds, into at least one stretch and at most `n_stretches`.
fn whole_lines(mut text: &[u8], n_stretches: usize) -> Vec<&[u8]> {
    let mut stretches = Vec::new();
    for n_left in (2..=n_stretches).rev() {
        let least = text.len() / n_left;
        if let Some(more) = memchr::memchr(b'\n', &text[least..]) {
            stretches.extend(text.split_off(..least + more + 1));
        }
    }
    stretches.push(text);
    stretches
}

/// Some lines, with tokens numbered by a dictionary of their own.
struct Lines {
    dictionary: Dictionary,
    offsets: Vec<usize>,
    items: Vec<u32>,
}

fn parse_lines(text: &[u8], file_size: usize, job: &Job) -> Result<Lines> {
    let mut dictionary = Dictionary::for_file_of(file_size)?;
    let mut offsets = vec![0];
    let mut items = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let end = text.len().min(at + STEP);
        memory::reserve(&mut offsets, end - at + 1, WHAT)?;
        memory::reserve(&mut items, (end - at).div_ceil(2), WHAT)?;
        while at < end {
            match text[at] {
                b' ' | b'\t' => at += 1,
                b'\r' if text.get(at + 1) == Some(&b'\n') => at += 1,
                b'\n' | b'\r' => {
                    offsets.push(items.len());
                    at += 1;
                }
                _ => {
                    let (id, length) = first_token(&mut dictionary, &text[at..])?;
                    items.push(id);
                    at += length + usize::from(text.get(at + length) == Some(&b' '));
                }
            }
        }
        job.check()?;
    }
    if !matches!(text.last(), None | Some(b'\n' | b'\r')) {
        offsets.push(items.len());
    }

    Ok(Lines {
        dictionary,
        offsets,
        items,
    })
}

fn is_separator(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}

/// The id and the length of the token that `text` begins with.
#[inline(always)]
fn first_token(dictionary: &mut Dictionary, text: &[u8]) -> Result<(u32, usize)> {
    if let Some((number, length)) = leading_number(text) {
        return Ok((dictionary.id_of_number(&text[..length], number)?, length));
    }
    let length = text.iter().position(|&byte| is_separator(byte));
    let length = length.unwrap_or(text.len());
    Ok((dictionary.id(Key::within(text, 0..length))?, length))
}

/// The value and length of a first token of up to seven digits with no leading zero.
///
/// All eight bytes are handled as one word: a loop over digits would mispredict at every token.
#[inline(always)]
fn leading_number(text: &[u8]) -> Option<(usize, usize)> {
    const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    let bytes = text.first_chunk::<8>()?;
    let digits = u64::from_le_bytes(*bytes) ^ (EACH_BYTE * u64::from(b'0'));
    // Adding 0x76 carries any byte above 9 into its top bit.
    let not_digits = (digits | digits.wrapping_add(EACH_BYTE * 0x76)) & (EACH_BYTE * 0x80);
    let length = not_digits.trailing_zeros() as usize / 8;
    let has_leading_zero = (bytes[0] == b'0') & (length > 1);
    if length == 0 || !is_separator(*bytes.get(length)?) || has_leading_zero {
        return None;
    }
    // Shifting puts zeros in front.
    Some((decimal_value(digits << (64 - 8 * length)), length))
}

/// An integer of any length, as a token spells it.
struct Integer<'a> {
    is_negative: bool,
    /// Without leading zeros.
    digits: &'a [u8],
}

impl<'a> Integer<'a> {
    fn new(token: &'a [u8]) -> Option<Self> {
        let digits = token.strip_prefix(b"-").unwrap_or(token);
        let n_zeros = digits.iter().take_while(|&&digit| digit == b'0').count();
        (!digits.is_empty() && digits.iter().all(u8::is_ascii_digit)).then(|| Self {
            is_negative: digits.len() < token.len(),
            digits: &digits[n_zeros..],
        })
    }

    fn compare(&self, other: &Self) -> Ordering {
        let by_size = (self.digits.len(), self.digits).cmp(&(other.digits.len(), other.digits));
        let by_sign = other.is_negative.cmp(&self.is_negative);
        by_sign.then(if self.is_negative {
            by_size.reverse()
        } else {
            by_size
        })
    }
}

/// Sorts tokens that are all integers, and renumbers `items` to match.
fn sort_numerically<'a>(tokens: &Texts, items: impl Iterator<Item = &'a mut u32>) -> Result<Texts> {
    let integers = tokens.iter().filter_map(Integer::new);
    let mut order: Vec<(usize, Integer<'_>)> = integers.enumerate().collect();
    order.sort_by(|(_, a), (_, b)| a.compare(b));
    let mut ranks = vec![0; tokens.len()];
    for (rank, &(id, _)) in order.iter().enumerate() {
        ranks[id] = rank as u32;
    }
    for item in items {
        *item = ranks[*item as usize];
    }
    let mut sorted = Texts::default();
    for &(id, _) in &order {
        sorted.push(tokens.get(id))?;
    }
    Ok(sorted)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::prelude::*;
    use rand_pcg::Pcg64;

    use super::*;

    fn cases() -> impl Iterator<Item = Pcg64> {
        (0..256).map(Pcg64::seed_from_u64)
    }

    /// Small, long, padded and negative numbers, and words of the bytes next to the digits.
    fn token(random: &mut Pcg64) -> String {
        let n_digits = random.random_range(1..10);
        let number = random.random_range(0..10_u32.pow(n_digits));
        match random.random_range(0..5) {
            0 => format!("{}", number % 1000),
            1 => format!("{number:0width$}", width = n_digits as usize),
            2 => format!("-{}", number % 10),
            3 => format!(
                "{}{}",
                number % 10,
                ["a", "/", ":", "é"].choose(random).unwrap()
            ),
            _ => format!(
                "{}{}",
                ["a", "/", ":", "é"].choose(random).unwrap(),
                number % 10
            ),
        }
    }

    #[test]
    fn rows_hold_the_tokens_of_each_line() {
        let gaps = [" ", "  ", "\t", "\n", "\r\n", "\r", " \n\n"];
        for mut random in cases() {
            let mut text: String = (0..random.random_range(0..300))
                .map(|_| token(&mut random) + gaps.choose(&mut random).unwrap())
                .collect();
            text += ["", "7", "42"].choose(&mut random).unwrap();
            let parsed = Job::run(1, |job| parse_fimi(text.as_bytes(), job)).unwrap();
            let unix = text.replace("\r\n", "\n").replace('\r', "\n");
            let expected: Vec<BTreeSet<&[u8]>> = unix
                .lines()
                .map(|line| line.split_whitespace().map(str::as_bytes).collect())
                .collect();
            let found: Vec<BTreeSet<&[u8]>> = (0..parsed.rows.n_rows())
                .map(|row| {
                    parsed
                        .rows
                        .row(row)
                        .map(|id| parsed.tokens.get(id as usize))
                        .collect()
                })
                .collect();
            assert_eq!(found, expected);
        }
    }

    #[test]
    fn threads_change_nothing() {
        let gaps = [" ", " ", " ", "\n", "\r\n", "\r", "\n\n"];
        for (kind, mut random) in cases().take(3).enumerate() {
            let mut text = String::new();
            while text.len() < 4 * STEP {
                text += &match kind {
                    0 => token(&mut random),
                    1 => random.random_range(0..40).to_string(),
                    _ => random.random_range(0..9000).to_string(),
                };
                text += gaps.choose(&mut random).unwrap();
            }
            let [one, three] = [1, 3].map(|n_threads| {
                Job::run(n_threads, |job| parse_fimi(text.as_bytes(), job)).unwrap()
            });
            assert!(one.rows == three.rows && one.tokens.iter().eq(three.tokens.iter()));
        }
    }

    #[test]
    fn integers_are_in_numeric_order() {
        for mut random in cases() {
            let numbers: Vec<i128> = (0..random.random_range(0..200))
                .map(|_| {
                    if random.random() {
                        random.random_range(-20..2000)
                    } else {
                        random.random()
                    }
                })
                .collect();
            let text: String = numbers.iter().map(|number| format!("{number} ")).collect();
            let parsed = Job::run(1, |job| parse_fimi(text.as_bytes(), job)).unwrap();
            let expected: Vec<Vec<u8>> = BTreeSet::from_iter(numbers)
                .iter()
                .map(|number| number.to_string().into_bytes())
                .collect();
            assert_eq!(parsed.tokens.iter().collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn short_numbers_are_read_exactly() {
        for mut random in cases() {
            let end = 10_u32.pow(random.random_range(1..8));
            let (number, tail): (_, [u8; 7]) =
                (random.random_range(0..end) as usize, random.random());
            let digits = number.to_string();
            let text = [digits.as_bytes(), b"\n", &tail].concat();
            assert_eq!(leading_number(&text), Some((number, digits.len())));
        }
    }
}

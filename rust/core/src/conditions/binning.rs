//! From raw columns to bins: the one binner under the scaler, rule models and subgroups.
//!
//! As in histogram-based boosting, a sample gives each column's thresholds, and all rows are then
//! coded in parallel. The bins are fine: a column of up to about a thousand different values keeps
//! them all apart. A search starts from a few of the thresholds, and may move to any other.

use std::hint::select_unpredictable;

use ndarray::{ArrayView1, s};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use rayon::prelude::*;

use super::rounding::{Precision, Threshold, round_day, round_number};
use super::table::{BinnedColumn, BinnedTable, Codes, Kind};
use crate::{Error, Job, Result, memory};

const WHAT: &str = "the binned table";
const N_BINS: usize = 1024;
const SAMPLE: usize = 32_768;
/// The rows of one task. Their cells stay in the cache, whether a table lies by rows or by columns.
const BLOCK: usize = 1024;
const LANES: usize = 8;
/// A bin's number has 16 bits, and the other categories and the missing cells have one each.
pub const MAX_CATEGORIES: usize = u16::MAX as usize - 2;

/// NaN is a missing cell. Categories and ranks are codes: -1 is missing, and -2 another category.
#[derive(Clone, Copy)]
pub enum Cells<'a> {
    F64(ArrayView1<'a, f64>),
    F32(ArrayView1<'a, f32>),
    I64(ArrayView1<'a, i64>),
    I32(ArrayView1<'a, i32>),
    U8(ArrayView1<'a, u8>),
}

macro_rules! on_view {
    ($cells:expr, $view:ident => $body:expr) => {
        match $cells {
            Cells::F64($view) => $body,
            Cells::F32($view) => $body,
            Cells::I64($view) => $body,
            Cells::I32($view) => $body,
            Cells::U8($view) => $body,
        }
    };
}

#[allow(clippy::unnecessary_cast, reason = "one cast serves all five types")]
impl Cells<'_> {
    fn len(self) -> usize {
        on_view!(self, view => view.len())
    }

    fn get(self, index: usize) -> f64 {
        on_view!(self, view => view[index] as f64)
    }

    fn read(self, start: usize, out: &mut [f64]) {
        let range = s![start..start + out.len()];
        on_view!(self, view => ndarray::Zip::from(out)
            .and(view.slice(range))
            .for_each(|out, &cell| *out = cell as f64))
    }
}

#[derive(Clone, Copy)]
pub struct RawColumn<'a> {
    pub kind: Kind,
    pub cells: Cells<'a>,
    /// For a sparse column, the ascending row of each cell. One more cell stands for the others.
    pub rows: Option<&'a [u32]>,
    /// Of a column of categories: how many there are, and the one that stands for a missing cell.
    pub n_categories: usize,
    pub typical: u16,
}

impl RawColumn<'_> {
    fn is_valid(&self, n_rows: usize) -> bool {
        let has_shape = match self.rows {
            None => self.cells.len() == n_rows,
            Some(rows) => {
                let ascend = rows.is_sorted_by(|a, b| a < b);
                let fit = rows.last().is_none_or(|&row| (row as usize) < n_rows);
                ascend && fit && self.cells.len() == rows.len() + 1
            }
        };
        has_shape
            && self.n_categories <= MAX_CATEGORIES
            && self.typical as usize <= self.n_categories
    }

    fn is_missing(&self, cell: f64) -> bool {
        cell.is_nan() || (self.kind == Kind::Rank && cell < 0.0)
    }
}

/// Bins the columns. A row of weight 2 counts as two rows.
pub fn bin_table(columns: &[RawColumn<'_>], weights: &[f64], job: &Job) -> Result<BinnedTable> {
    let n_rows = weights.len();
    if n_rows > i32::MAX as usize || !columns.iter().all(|column| column.is_valid(n_rows)) {
        return Err(Error::Invalid("a column does not fit its table".into()));
    }
    let n_cells: usize = columns.iter().map(|column| column.cells.len()).sum();
    memory::ensure(2 * n_cells, WHAT)?;
    let total: f64 = weights.iter().sum();
    let rate = if n_rows <= SAMPLE {
        f64::INFINITY
    } else {
        SAMPLE as f64 / total
    };
    let sample = Vec::from_iter(
        (draw_rows(weights.iter().map(|weight| weight * rate)).into_iter())
            .map(|row| (row as usize, weights[row as usize].max(1.0 / rate))),
    );
    let coders = columns.par_iter().map(|column| {
        job.check()?;
        Ok(Coder::new(
            column,
            value_counts(column, &sample, weights, total),
        ))
    });
    let coders: Vec<Coder> = coders.collect::<Result<_>>()?;
    let codes = code_all(columns, &coders, job)?;
    let binned = (coders.into_par_iter().zip(codes).zip(columns)).map(|((coder, codes), raw)| {
        let codes = match raw.rows {
            None => Codes::Dense(codes),
            Some(rows) => Codes::Sparse(rows.to_vec(), codes),
        };
        let mut column = BinnedColumn {
            codes,
            ..coder.column
        };
        column.weigh(weights, total);
        column
    });
    Ok(BinnedTable {
        n_rows,
        columns: binned.collect(),
    })
}

/// Draws each row with its own chance. The draws are the same in every call.
pub(crate) fn draw_rows(chances: impl Iterator<Item = f64>) -> Vec<u32> {
    let mut random = Pcg32::seed_from_u64(0);
    let drawn = (0..)
        .zip(chances)
        .filter(|&(_, chance)| f64::from(random.random::<f32>()) < chance);
    drawn.map(|(row, _)| row).collect()
}

/// The different values of a sample of an ordered column, ascending, each with its weight.
fn value_counts(
    column: &RawColumn<'_>,
    sample: &[(usize, f64)],
    weights: &[f64],
    total: f64,
) -> Vec<(f64, f64)> {
    let tally = |mut cells: Vec<(f64, f64)>| {
        cells.retain(|&(value, weight)| !column.is_missing(value) && weight > total * 1e-14);
        cells.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        cells.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 } else { 0.0 };
            next.0 == kept.0
        });
        cells
    };
    let cell = |(index, weight)| (column.cells.get(index), weight);
    if column.kind == Kind::Category {
        return Vec::new();
    }
    if let Some(rows) = column.rows {
        let stored = rows.iter().map(|&row| weights[row as usize]);
        let others = total - stored.clone().sum::<f64>();
        return tally(stored.chain([others]).enumerate().map(cell).collect());
    }
    let mut counts = tally(sample.iter().copied().map(cell).collect());
    // The sample can miss the few rows that a rare flag holds for.
    if counts.len() < 2 && sample.len() < weights.len() {
        let seen = counts.first().map(|&(value, _)| value);
        let all = weights.iter().copied().enumerate().map(cell);
        counts.extend(all.filter(|&(value, _)| Some(value) != seen && !value.is_nan()));
        counts = tally(counts);
    }
    counts
}

/// A column's bins, before any row is put in them.
struct Coder {
    column: BinnedColumn,
    /// The thresholds in the column's precision, filled up to a power of two less one.
    bounds: Vec<f64>,
}

impl Coder {
    fn new(raw: &RawColumn<'_>, counts: Vec<(f64, f64)>) -> Self {
        let precision = match raw.cells {
            Cells::F32(_) => Precision::Single,
            _ if counts.iter().all(|(value, _)| value.fract() == 0.0) => Precision::Whole,
            _ => Precision::Double,
        };
        let threshold = |(first, last): (usize, usize)| {
            let (low, high) = (counts[first].0, counts[last].0);
            match raw.kind {
                Kind::Day => round_day(low, high),
                Kind::Number => round_number(low, high, precision),
                Kind::Rank | Kind::Category => Threshold {
                    value: high,
                    roundness: 0,
                },
            }
        };
        let thresholds = Vec::from_iter(windows(&counts).into_iter().map(threshold));
        let mut bounds = Vec::from_iter(thresholds.iter().map(|at| precision.of(at.value)));
        let mut column = BinnedColumn {
            kind: raw.kind,
            codes: Codes::Dense(Vec::new()),
            n_bins: raw.n_categories + 1,
            typical: raw.typical,
            typical_value: f64::from(raw.typical),
            thresholds,
            means: Vec::new(),
            is_single: Vec::new(),
            precision,
            sizes: Vec::new(),
        };
        if raw.kind != Kind::Category {
            describe_bins(&mut column, &counts, &bounds);
        }
        bounds.resize((bounds.len() + 1).next_power_of_two() - 1, f64::NAN);
        Self { column, bounds }
    }

    fn code(&self, raw: &RawColumn<'_>, cells: &[f64], codes: &mut [u16]) {
        let missing = self.column.n_bins as u16;
        if raw.kind == Kind::Category {
            for (code, &cell) in codes.iter_mut().zip(cells) {
                let known = (cell as i64 as u64).min(raw.n_categories as u64) as u16;
                *code = if cell == -1.0 { missing } else { known };
            }
            return;
        }
        // One step of the binary search for several cells at a time, so that no load waits for
        // another, and with no branch to guess.
        let bounds = self.bounds.as_slice();
        for (codes, cells) in codes.chunks_mut(LANES).zip(cells.chunks(LANES)) {
            let cells: [f64; LANES] = std::array::from_fn(|lane| cells[lane.min(cells.len() - 1)]);
            let (mut found, mut step) = ([0; LANES], bounds.len().div_ceil(2));
            while step > 0 {
                for lane in 0..LANES {
                    let is_above = bounds[found[lane] + step - 1] <= cells[lane];
                    found[lane] = select_unpredictable(is_above, found[lane] + step, found[lane]);
                }
                step /= 2;
            }
            (codes.iter_mut().zip(found)).for_each(|(code, found)| *code = found as u16);
        }
        for (code, &cell) in codes.iter_mut().zip(cells) {
            *code = if raw.is_missing(cell) { missing } else { *code };
        }
    }
}

/// For each threshold, the two values between which it may lie. A frequent value, such as a code
/// for "unknown", gets a bin of its own, and so does infinity.
fn windows(counts: &[(f64, f64)]) -> Vec<(usize, usize)> {
    if counts.len() <= N_BINS {
        return (1..counts.len()).map(|next| (next - 1, next)).collect();
    }
    let total: f64 = counts.iter().map(|(_, weight)| weight).sum();
    let most = total / N_BINS as f64;
    let stands_alone = |(value, weight): (f64, f64)| weight > 4.0 * most || value.is_infinite();
    let (mut windows, mut first, mut filled) = (Vec::new(), 0, 0.0);
    for next in 1..counts.len() {
        filled += counts[next - 1].1;
        let is_alone = stands_alone(counts[next - 1]) || stands_alone(counts[next]);
        if is_alone || filled >= most || next + 1 == counts.len() {
            windows.push((if is_alone { next - 1 } else { first }, next));
            (first, filled) = (next, 0.0);
        }
    }
    windows
}

/// Sets the mean of each bin, and the bin and the value of the median.
fn describe_bins(column: &mut BinnedColumn, counts: &[(f64, f64)], bounds: &[f64]) {
    let half = counts.iter().map(|(_, weight)| weight).sum::<f64>() / 2.0;
    let (mut rest, mut below) = (counts, 0.0);
    column.n_bins = bounds.len() + 1;
    for bin in 0..column.n_bins {
        let is_inside = |&(value, _): &(f64, f64)| bounds.get(bin).is_none_or(|&end| value < end);
        let (inside, later) = rest.split_at(rest.partition_point(is_inside));
        let size: f64 = inside.iter().map(|(_, weight)| weight).sum();
        let mean = inside
            .iter()
            .map(|(value, weight)| value * (weight / size))
            .sum();
        if below < half {
            column.typical = bin as u16;
            column.typical_value = match inside {
                [_, _, ..] if bin > 0 => column.thresholds[bin - 1].value,
                _ => column.precision.shortest(inside[0].0),
            };
        }
        column.means.push(mean);
        column.is_single.push(inside.len() == 1);
        (rest, below) = (later, below + size);
    }
}

fn code_all(columns: &[RawColumn<'_>], coders: &[Coder], job: &Job) -> Result<Vec<Vec<u16>>> {
    let zeros = columns
        .iter()
        .map(|column| memory::zeroed(column.cells.len(), WHAT));
    let mut codes: Vec<Vec<u16>> = zeros.collect::<Result<_>>()?;
    let mut blocks: Vec<Vec<(usize, &mut [u16])>> = Vec::new();
    for (column, codes) in codes.iter_mut().enumerate() {
        blocks.resize_with(blocks.len().max(codes.len().div_ceil(BLOCK)), Vec::new);
        for (block, codes) in blocks.iter_mut().zip(codes.chunks_mut(BLOCK)) {
            block.push((column, codes));
        }
    }
    blocks
        .into_par_iter()
        .enumerate()
        .try_for_each(|(block, parts)| {
            job.check()?;
            let mut cells = [0.0; BLOCK];
            for (column, codes) in parts {
                let cells = &mut cells[..codes.len()];
                columns[column].cells.read(block * BLOCK, cells);
                coders[column].code(&columns[column], cells, codes);
            }
            Ok(())
        })?;
    Ok(codes)
}

//! Sparse rows, and occurrence deliver: meeting some rows with every column at once.
//!
//! Rows are short, so a loop over each would mispredict its end. They are first copied end to end,
//! in pieces of a fixed size, and every later pass is one flat loop with no branch. A pass
//! reads a group of ones before it writes any, so that no load waits for the address of a store.

use super::grow_to;
use crate::Result;
use crate::bits::{self, GROUP, LIST_SLACK, Simd};

/// The columns that are copied at once. Arrays of columns have so many to spare.
pub(in crate::concepts) const PIECE: usize = LIST_SLACK;
/// Rows are read in no useful order, so each is fetched this many rows before its turn.
const FETCH_AHEAD: usize = 12;

#[derive(Default)]
pub(super) struct Rows {
    /// Row `i` has `columns[offsets[i]..offsets[i + 1]]`, in any order.
    pub offsets: Vec<usize>,
    pub columns: Vec<u32>,
    /// Empty if every row weighs 1.
    pub weights: Vec<u32>,
    pub n_columns: usize,
}

/// The ones of some rows, and a sum over them for each frequent column.
#[derive(Default)]
pub(super) struct Delivery {
    /// Each one's column, and its row's place among the delivered rows.
    pub columns: Vec<u32>,
    pub places: Vec<u32>,
    pub n_ones: usize,
    /// The weight of each place. Empty if all are 1.
    pub weights: Vec<u32>,
    /// The columns that can be frequent, in no order, and their sums.
    frequent: Vec<u32>,
    sums: Vec<u64>,
    n_frequent: usize,
    /// A sum for each column. Between uses, all are zero.
    cells: Vec<u64>,
}

impl Delivery {
    /// Copies the ones of `rows`, which weigh `support` together.
    #[inline(always)]
    pub fn gather<S: Simd>(
        &mut self,
        simd: S,
        table: &Rows,
        rows: &[u32],
        support: u32,
    ) -> Result<()> {
        let (offsets, source) = (&table.offsets[..], &table.columns[..]);
        let (mut columns, mut places) = (&mut self.columns[..], &mut self.places[..]);
        let mut n_ones = 0;
        for (place, &row) in rows.iter().enumerate() {
            if let Some(&later) = rows.get(place + 2 * FETCH_AHEAD) {
                simd.prefetch(offsets.as_ptr().wrapping_add(later as usize));
            }
            if let Some(&next) = rows.get(place + FETCH_AHEAD) {
                let from = source.as_ptr().wrapping_add(offsets[next as usize]);
                simd.prefetch(from);
                simd.prefetch(from.wrapping_add(PIECE - 1));
            }
            let (mut from, end) = (offsets[row as usize], offsets[row as usize + 1]);
            let mut to = n_ones;
            n_ones += end - from;
            if columns.len() < n_ones + PIECE {
                columns = grow_to(&mut self.columns, n_ones + n_ones / 8 + PIECE)?;
                places = grow_to(&mut self.places, n_ones + n_ones / 8 + PIECE)?;
            }
            loop {
                columns[to..][..PIECE].copy_from_slice(&source[from..][..PIECE]);
                places[to..][..PIECE].fill(place as u32);
                (from, to) = (from + PIECE, to + PIECE);
                if from >= end {
                    break;
                }
            }
        }
        // The last group is filled up with a column that the table lacks.
        columns[n_ones..][..GROUP].fill(table.n_columns as u32);
        places[n_ones..][..GROUP].fill(0);
        self.n_ones = n_ones;
        self.weigh(table, rows, support)
    }

    /// Notes the weights of `rows`, which are `support` together.
    #[inline(always)]
    pub fn weigh(&mut self, table: &Rows, rows: &[u32], support: u32) -> Result<()> {
        self.weights.clear();
        if support as usize > rows.len() {
            for (weight, &row) in grow_to(&mut self.weights, rows.len())?.iter_mut().zip(rows) {
                *weight = table.weights[row as usize];
            }
        }
        Ok(())
    }

    /// Adds each one's `value` to its column's cell. Lists a column when its cell `becomes_frequent`
    /// from one sum to the next.
    #[inline(always)]
    fn sum(
        &mut self,
        n_columns: usize,
        value: impl Fn(&[u32], u32) -> u64,
        becomes_frequent: impl Fn(u64, u64) -> bool,
    ) -> Result<()> {
        let cells = grow_to(&mut self.cells, n_columns + 1)?;
        let frequent = grow_to(&mut self.frequent, n_columns + 2 * GROUP)?;
        let mut n_frequent = 0;

        for (columns, places) in groups(&self.columns, &self.places, self.n_ones) {
            let (mut values, mut is_new) = ([0; GROUP], [false; GROUP]);
            for one in 0..GROUP {
                values[one] = value(&self.weights, places[one]);
            }
            for one in 0..GROUP {
                let cell = &mut cells[columns[one] as usize];
                let before = *cell;
                *cell = before.wrapping_add(values[one]);
                is_new[one] = becomes_frequent(before, *cell);
            }
            let (out, mut n_new) = (&mut frequent[n_frequent..][..GROUP], 0);
            for one in 0..GROUP {
                out[n_new % GROUP] = columns[one];
                n_new += usize::from(is_new[one]);
            }
            n_frequent += n_new;
        }
        while n_frequent > 0 && frequent[n_frequent - 1] as usize == n_columns {
            n_frequent -= 1;
        }
        self.finish(n_columns, n_frequent)
    }

    /// For at most 64 rows. A column's sum has a bit for each, and it needs `min_rows` of them.
    /// The columns are listed `in_order`, or else in whichever order is quicker.
    #[inline(always)]
    pub fn sum_bits(&mut self, n_columns: usize, min_rows: u32, in_order: bool) -> Result<()> {
        if in_order || n_columns < 3 * self.n_ones {
            return self.sum_and_scan(
                n_columns,
                #[inline(always)]
                |_, place| 1 << (place % 64),
                #[inline(always)]
                |cell| cell.count_ones() >= min_rows,
            );
        }
        self.sum(
            n_columns,
            #[inline(always)]
            |_, place| 1 << (place % 64),
            #[inline(always)]
            |_, after| after.count_ones() == min_rows,
        )
    }

    /// A column's sum counts its rows in the low half, and their weight in the high half.
    #[inline(always)]
    pub fn sum_weights(&mut self, n_columns: usize, min_support: u32) -> Result<()> {
        let least = u64::from(min_support) << 32;
        let value = |weights: &[u32], place: u32| {
            u64::from(*weights.get(place as usize).unwrap_or(&1)) << 32 | 1
        };
        if n_columns >= 3 * self.n_ones {
            return self.sum(n_columns, value, |before, after| {
                (before < least) & (after >= least)
            });
        }
        if self.weights.is_empty() {
            return self.sum_and_scan(n_columns, |_, _| 1 << 32 | 1, |cell| cell >= least);
        }
        self.sum_and_scan(n_columns, value, |cell| cell >= least)
    }

    /// For few columns beside the ones. It lists the columns in order, which saves sorting them,
    /// and puts the common ones last, where the pruning of excluded attributes looks first.
    #[inline(always)]
    fn sum_and_scan(
        &mut self,
        n_columns: usize,
        value: impl Fn(&[u32], u32) -> u64,
        is_frequent: impl Fn(u64) -> bool,
    ) -> Result<()> {
        let cells = grow_to(&mut self.cells, n_columns + 1)?;
        for (columns, places) in groups(&self.columns, &self.places, self.n_ones) {
            let mut values = [0; GROUP];
            for one in 0..GROUP {
                values[one] = value(&self.weights, places[one]);
            }
            for one in 0..GROUP {
                let cell = &mut cells[columns[one] as usize];
                *cell = cell.wrapping_add(values[one]);
            }
        }
        let (frequent, mut n_frequent) = (grow_to(&mut self.frequent, n_columns)?, 0);
        for (first, cells) in (0..).step_by(64).zip(cells[..n_columns].chunks(64)) {
            let mut mask = 0;
            for (bit, &cell) in cells.iter().enumerate() {
                mask |= u64::from(is_frequent(cell)) << bit;
            }
            for bit in bits::members(&[mask]) {
                frequent[n_frequent] = first + bit;
                n_frequent += 1;
            }
        }
        self.finish(n_columns, n_frequent)
    }

    #[inline(always)]
    fn finish(&mut self, n_columns: usize, n_frequent: usize) -> Result<()> {
        let cells = &mut self.cells[..=n_columns];
        for (sum, &column) in grow_to(&mut self.sums, n_frequent)?
            .iter_mut()
            .zip(&self.frequent)
        {
            *sum = cells[column as usize];
        }
        self.n_frequent = n_frequent;
        if n_columns < 3 * self.n_ones {
            cells.fill(0);
        } else {
            for (columns, _) in groups(&self.columns, &self.places, self.n_ones) {
                for column in columns {
                    cells[column as usize] = 0;
                }
            }
        }
        Ok(())
    }

    /// The columns that can be frequent, with their sums.
    #[inline(always)]
    pub fn sums(&self) -> impl ExactSizeIterator<Item = (u32, u64)> + Clone {
        let columns = self.frequent[..self.n_frequent].iter().copied();
        columns.zip(self.sums[..self.n_frequent].iter().copied())
    }

    /// Keeps the ones whose columns have a position, and renumbers them. `positions` are one too
    /// high, so that 0 drops a column.
    #[inline(always)]
    pub fn project<S: Simd>(&mut self, simd: S, positions: &[u32]) {
        self.n_ones = simd.renumber(&mut self.columns, &mut self.places, self.n_ones, positions);
    }

    /// Where each row's ones start, and where the last ones end.
    #[inline(always)]
    pub fn write_offsets(&self, offsets: &mut [usize]) {
        offsets.fill(0);
        let places = &self.places[..self.n_ones];
        for first in (0..places.len().saturating_sub(1)).step_by(64) {
            let mut lasts = 0;
            for (bit, (place, next)) in places[first..]
                .iter()
                .zip(&places[first + 1..])
                .take(64)
                .enumerate()
            {
                lasts |= u64::from(place != next) << bit;
            }
            for bit in bits::members(&[lasts]) {
                let last = first + bit as usize;
                offsets[places[last] as usize + 1] = last + 1;
            }
        }
        if let Some(&place) = places.last() {
            offsets[place as usize + 1] = places.len();
        }
        // A row with no ones left ends where the one before does.
        let mut end = 0;
        for offset in offsets {
            end = end.max(*offset);
            *offset = end;
        }
    }

    /// Visits each one's column and place.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, u32)) {
        let whole = self.n_ones - self.n_ones % GROUP;
        for (columns, places) in groups(&self.columns, &self.places, whole) {
            for one in 0..GROUP {
                visit(columns[one] as usize, places[one]);
            }
        }
        for one in whole..self.n_ones {
            visit(self.columns[one] as usize, self.places[one]);
        }
    }
}

#[inline(always)]
fn groups(
    columns: &[u32],
    places: &[u32],
    n_ones: usize,
) -> impl Iterator<Item = ([u32; GROUP], [u32; GROUP])> {
    let columns = columns.as_chunks().0[..n_ones.div_ceil(GROUP)]
        .iter()
        .copied();
    columns.zip(places.as_chunks().0.iter().copied())
}

//! The uncovered matrix as one list of ones per row. A step costs the ones in the rows of its extent.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::hint::black_box;

use super::criterion::{Criterion, Incumbent, Step};
use super::uncovered::{Rectangle, Uncovered};
use crate::context::RowPartition;
use crate::factors::clarified::Clarified;
use crate::{Job, Result, SetList, memory};

/// The rows that are fetched from memory together.
const BATCH: usize = 64;
/// A row with this many cells for each wanted column is searched instead of read.
const LONG_ROW: usize = 16;
/// A step over this many cells takes longer than waking a thread.
const LONG_STEP: usize = 1 << 11;

/// A one of the table: its column, and in the lowest bit whether it is uncovered.
/// That bit is stale in a column that was covered all at once.
#[derive(Clone, Copy)]
struct Cell(u32);

impl Cell {
    fn column(self) -> u32 {
        self.0 >> 1
    }

    fn is_uncovered(self) -> bool {
        self.0 & 1 != 0
    }
}

#[derive(Clone, Copy)]
struct Row {
    start: usize,
    len: u32,
    weight: u32,
}

pub(super) struct Sparse<'a> {
    rows: Vec<Row>,
    cells: Vec<Cell>,
    columns: Cow<'a, SetList>,
    /// The weight of each column, or zero if it was covered all at once.
    widths: Vec<u32>,
    row_classes: &'a [u32],
    n_classes: usize,
    ones_by_column: Vec<u64>,
    uncovered_by_column: Vec<u64>,
    /// Without the row's own weight.
    uncovered_by_row: Vec<u32>,
}

/// What the rows of an extent that have some column, and any uncovered one, add up to.
#[derive(Clone, Copy, Default)]
struct Tally {
    /// All their uncovered ones, which bounds the gain of the step by that column.
    bound: u64,
    /// The weight of those whose cell in this column is marked uncovered.
    offered: u32,
    /// A bit for each row, modulo 32. A column implies only columns that have all of its bits.
    signature: u32,
}

/// Working memory. Between steps it holds only zeros.
#[derive(Default)]
pub(super) struct Scratch {
    tallies: Vec<Tally>,
    /// Each column's place among the candidates, counted from one.
    ranks: Vec<u32>,
    /// The columns that have a tally.
    seen: Vec<u32>,
}

impl<'a> Sparse<'a> {
    pub fn new(table: &'a Clarified, job: &Job) -> Result<Self> {
        let ones = table.context.rows();
        let (mut rows, mut cells) = (Vec::new(), Vec::new());
        memory::reserve(&mut rows, ones.n_rows(), "the table")?;
        memory::reserve(&mut cells, ones.n_ones(), "the table")?;
        let mut ones_by_column = vec![0; table.n_columns()];
        let mut uncovered_by_row = memory::zeroed(ones.n_rows(), "the table")?;
        for (row, &weight) in table.row_weights.iter().enumerate() {
            job.check()?;
            let (start, mut uncovered) = (cells.len(), 0);
            ones.row(row).for_each(|column| {
                let width = table.column_weights[column as usize];
                uncovered += width;
                ones_by_column[column as usize] += u64::from(width) * u64::from(weight);
                cells.push(Cell(column << 1 | 1));
            });
            let len = (cells.len() - start) as u32;
            rows.push(Row { start, len, weight });
            uncovered_by_row[row] = uncovered;
        }
        Ok(Self {
            rows,
            cells,
            columns: table.context.columns()?.to_lists()?,
            widths: table.column_weights.clone(),
            row_classes: &table.row_classes,
            n_classes: (table.row_classes.iter().max()).map_or(0, |&last| last as usize + 1),
            uncovered_by_column: ones_by_column.clone(),
            ones_by_column,
            uncovered_by_row,
        })
    }

    fn cells(&self, row: u32) -> &[Cell] {
        let Row { start, len, .. } = self.rows[row as usize];
        &self.cells[start..][..len as usize]
    }

    fn weight(&self, row: u32) -> u64 {
        self.rows[row as usize].weight.into()
    }

    fn has(&self, row: u32, column: u32) -> bool {
        let cells = self.cells(row);
        cells.binary_search_by_key(&column, |c| c.column()).is_ok()
    }

    /// Reads a cell of each row, so that the cache misses overlap instead of coming one by one.
    fn fetch(&self, rows: &[u32]) {
        let starts = rows.iter().map(|&row| self.rows[row as usize].start);
        black_box(starts.fold(0, |all, start| all ^ self.cells[start].0));
    }

    /// The cells of a short one of `rows`.
    fn short_row(&self, rows: &[u32]) -> &[Cell] {
        let first_rows = rows.iter().take(BATCH).map(|&row| self.cells(row));
        first_rows.min_by_key(|cells| cells.len()).unwrap_or(&[])
    }

    /// Keeps those of `columns` that all of `rows` have, of which there are at least `n_known`.
    fn keep_common(&self, columns: &mut Vec<u32>, rows: &[u32], n_known: usize) {
        for &row in rows.iter().rev() {
            if columns.len() == n_known {
                break;
            }
            columns.retain(|&column| self.has(row, column));
        }
    }

    /// The uncovered ones of a row in some of its columns.
    fn row_gain(&self, row: u32, columns: &[u32]) -> u64 {
        if columns.is_empty() || self.uncovered_by_row[row as usize] == 0 {
            return 0;
        }
        let (cells, mut uncovered) = (self.cells(row), 0);
        for &column in columns {
            let is_uncovered = cells[position(cells, column)].is_uncovered();
            uncovered += u32::from(is_uncovered) * self.widths[column as usize];
        }
        u64::from(uncovered) * self.weight(row)
    }

    fn count_uncovered(&self, rows: &[u32], columns: &[u32]) -> u64 {
        rows.iter().map(|&row| self.row_gain(row, columns)).sum()
    }

    fn count_classes(&self, rows: &[u32]) -> Vec<u64> {
        let mut counts = vec![0; self.n_classes];
        if self.n_classes > 0 {
            for &row in rows {
                counts[self.row_classes[row as usize] as usize] += self.weight(row);
            }
        }
        counts
    }

    /// Fills the tally of each column that the extent meets.
    fn tally(&self, extent: &[u32], scratch: &mut Scratch, job: &Job) -> Result<()> {
        let Scratch { tallies, seen, .. } = scratch;
        let mut bit = 1_u32;
        for rows in extent.chunks(BATCH) {
            job.check()?;
            self.fetch(rows);
            for &row in rows {
                let weight = self.rows[row as usize].weight;
                let uncovered = u64::from(self.uncovered_by_row[row as usize]) * u64::from(weight);
                if uncovered == 0 {
                    continue;
                }
                bit = bit.rotate_left(1);
                let (cells, mut n_seen) = (self.cells(row), seen.len());
                // Every column is written and only a new one kept, which needs no branch.
                seen.resize(n_seen + cells.len(), 0);
                for cell in cells {
                    let tally = &mut tallies[cell.column() as usize];
                    seen[n_seen] = cell.column();
                    n_seen += usize::from(tally.bound == 0);
                    tally.bound += uncovered;
                    tally.offered += u32::from(cell.is_uncovered()) * weight;
                    tally.signature |= bit;
                }
                seen.truncate(n_seen);
            }
        }
        Ok(())
    }

    /// Where in `extent` the rows of each candidate are, in one pass: LCM's occurrence deliver.
    fn deliver(&self, extent: &[u32], candidates: &[u32], ranks: &[u32]) -> Result<SetList> {
        let (mut by_row, mut found) = (SetList::default(), Vec::new());
        for &row in extent {
            let cells = self.cells(row);
            found.clear();
            if cells.len() > LONG_ROW * candidates.len() {
                let places = 0..candidates.len() as u32;
                found.extend(places.filter(|&place| self.has(row, candidates[place as usize])));
            } else {
                let ranks = cells.iter().map(|cell| ranks[cell.column() as usize]);
                found.extend(ranks.filter_map(|rank| rank.checked_sub(1)));
            }
            by_row.push(&found)?;
        }
        by_row.view().transposed(candidates.len())
    }

    /// Offers the steps by `candidates`, which are tallied and ranked, to the incumbent.
    fn try_steps<C: Criterion>(
        &self,
        current: &Rectangle<Vec<u32>>,
        candidates: &[u32],
        Scratch { tallies, ranks, .. }: &Scratch,
        incumbent: &mut Incumbent<'_, C>,
        job: &Job,
    ) -> Result<()> {
        let Rectangle { extent, intent, .. } = current;
        let gains: Vec<u64> = extent.iter().map(|&r| self.row_gain(r, intent)).collect();
        let offered = |column: u32| {
            u64::from(tallies[column as usize].offered) * u64::from(self.widths[column as usize])
        };
        let delivered = self.deliver(extent, candidates, ranks)?;
        let (mut rows, mut implied) = (Vec::new(), Vec::new());
        // Columns with equal rows lead to one concept, and the first of them wins the tie.
        for rank in RowPartition::by_key(candidates.len(), |rank| delivered.get(rank))?.first_rows {
            job.check()?;
            let (column, places) = (candidates[rank as usize], delivered.get(rank as usize));
            rows.clear();
            rows.extend(places.iter().map(|&place| extent[place as usize]));
            let own = tallies[column as usize];
            let quality = incumbent.criterion.quality(&self.count_classes(&rows));
            if !incumbent.is_beaten_by(column, own.bound, quality) {
                continue;
            }
            let could_add = |&other: &u32| {
                let tally = tallies[other as usize];
                let could_contain = own.signature & !tally.signature == 0;
                could_contain && own.bound <= tally.bound && other != column && offered(other) > 0
            };
            implied.clear();
            implied.extend((self.short_row(&rows).iter().map(|c| c.column())).filter(could_add));
            let kept: u64 = places.iter().map(|&place| gains[place as usize]).sum();
            let sure = kept + offered(column);
            let hoped: u64 = implied.iter().map(|&other| offered(other)).sum();
            if incumbent.is_beaten_by(column, sure + hoped, quality) {
                self.keep_common(&mut implied, &rows, 0);
                incumbent.consider(
                    column,
                    sure + self.count_uncovered(&rows, &implied),
                    quality,
                );
            }
        }
        Ok(())
    }
}

/// Where `column` is among the cells of a row that has it.
fn position(cells: &[Cell], column: u32) -> usize {
    cells.partition_point(|cell| cell.column() < column)
}

impl Uncovered for Sparse<'_> {
    type Extent = Vec<u32>;
    type Scratch = Scratch;

    fn column(&self, column: u32) -> Vec<u32> {
        self.columns.get(column as usize).to_vec()
    }

    fn narrowed(&self, extent: &Vec<u32>, column: u32) -> Vec<u32> {
        let rows = extent.iter().copied();
        rows.filter(|&row| self.has(row, column)).collect()
    }

    fn closure(&self, extent: &Vec<u32>, known: &[u32]) -> Vec<u32> {
        let mut intent = self.short_row(extent).iter().map(|c| c.column()).collect();
        self.keep_common(&mut intent, extent, known.len());
        intent
    }

    fn support(&self, extent: &Vec<u32>) -> u64 {
        extent.iter().map(|&row| self.weight(row)).sum()
    }

    fn class_counts(&self, extent: &Vec<u32>) -> Vec<u64> {
        self.count_classes(extent)
    }

    fn uncovered_in_column(&self, column: u32) -> u64 {
        self.uncovered_by_column[column as usize]
    }

    fn uncovered_in(&self, extent: &Vec<u32>, intent: &[u32]) -> u64 {
        self.count_uncovered(extent, intent)
    }

    fn cover(&mut self, extent: &Vec<u32>, intent: &[u32]) {
        let (mut whole_width, mut partial) = (0, Vec::new());
        for &column in intent {
            let index = column as usize;
            let uncovered = &mut self.uncovered_by_column[index];
            // Most factors of a thin table take a whole column, and then no cell needs finding.
            let is_untouched = *uncovered == self.ones_by_column[index];
            if is_untouched && extent.len() == self.columns.get(index).len() {
                whole_width += std::mem::take(&mut self.widths[index]);
                *uncovered = 0;
            } else if *uncovered > 0 {
                partial.push(column);
            }
        }
        // This runs on one thread, so each row is fetched once, and early.
        for rows in extent.chunks(BATCH) {
            if !partial.is_empty() {
                self.fetch(rows);
            }
            for &row in rows {
                let mut n_covered = whole_width;
                for &column in &partial {
                    let Row { start, len, weight } = self.rows[row as usize];
                    let cells = &mut self.cells[start..][..len as usize];
                    let cell = &mut cells[position(cells, column)];
                    let covered = u32::from(cell.is_uncovered()) * self.widths[column as usize];
                    cell.0 &= !1;
                    n_covered += covered;
                    self.uncovered_by_column[column as usize] -=
                        u64::from(covered) * u64::from(weight);
                }
                self.uncovered_by_row[row as usize] -= n_covered;
            }
        }
    }

    fn leaves_threads_idle(&self, extent: &Vec<u32>) -> bool {
        extent.len() * (self.cells.len() / self.rows.len()) >= LONG_STEP
    }

    fn best_step<C: Criterion>(
        &self,
        current: &Rectangle<Vec<u32>>,
        mut incumbent: Incumbent<'_, C>,
        scratch: &mut Scratch,
        job: &Job,
    ) -> Result<Option<Step>> {
        scratch.tallies.resize(self.columns.len(), Tally::default());
        scratch.ranks.resize(self.columns.len(), 0);
        self.tally(&current.extent, scratch, job)?;
        for &column in &current.intent {
            scratch.tallies[column as usize] = Tally::default();
        }
        // With classes, a step can win though its gain falls.
        let to_beat = if self.n_classes > 0 { 0 } else { current.gain };
        let bound = |column: u32| scratch.tallies[column as usize].bound;
        let seen = scratch.seen.iter().copied();
        let mut candidates: Vec<u32> = seen.filter(|&column| bound(column) > to_beat).collect();
        if !candidates.is_empty() {
            candidates.sort_unstable_by_key(|&column| (Reverse(bound(column)), column));
            for (&column, rank) in candidates.iter().zip(1..) {
                scratch.ranks[column as usize] = rank;
            }
            self.try_steps(current, &candidates, scratch, &mut incumbent, job)?;
        }
        for column in candidates {
            scratch.ranks[column as usize] = 0;
        }
        for column in scratch.seen.drain(..) {
            scratch.tallies[column as usize] = Tally::default();
        }
        Ok(incumbent.best)
    }
}

//! Factors on a table, and the one operation that improves them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::AddAssign;
use std::sync::Arc;

use super::description::{error_length, factor_length};
use super::{Costs, Options, Rectangles, Table};
use crate::factors::Factors;
use crate::{Job, Result, SetList};

/// The alternation ends by itself, nearly always long before this.
const MOST_ALTERNATIONS: usize = 12;

/// Any rectangle. Unlike a concept, it may hold zeros and need not be maximal.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Factor<Rows> {
    pub rows: Rows,
    pub n_rows: usize,
    /// Ascending.
    pub columns: Vec<u32>,
}

pub(super) type Shared<U> = Arc<Factor<<U as Uncovered>::Rows>>;
/// A slot, and a factor for it.
pub(super) type Change<U> = (u32, Shared<U>);

/// A count of cells that are not missing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Cells {
    pub ones: u64,
    pub zeros: u64,
}

impl Cells {
    /// What covering them saves.
    #[inline(always)]
    pub fn gain(self, costs: Costs) -> i64 {
        self.ones as i64 * i64::from(costs.missed) - self.zeros as i64 * i64::from(costs.extra)
    }
}

impl AddAssign for Cells {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.ones += other.ones;
        self.zeros += other.zeros;
    }
}

/// The factors, each in a numbered slot. A free slot holds an empty factor.
pub(super) struct Slots<Rows> {
    pub factors: Vec<Arc<Factor<Rows>>>,
    /// The slots whose factors have each column.
    pub by_column: Vec<Vec<u32>>,
}

/// The cells of a table that no factor covers.
pub(super) trait Uncovered: Sized + Send {
    type Rows: Default + PartialEq + Send + Sync;

    /// The rows that gain by a factor with these columns.
    fn best_rows(&mut self, slots: &Slots<Self::Rows>, columns: &[u32], costs: Costs)
    -> Self::Rows;

    /// The columns that gain by a factor with these rows, ascending, with their uncovered cells.
    fn best_columns(
        &mut self,
        slots: &Slots<Self::Rows>,
        rows: &Self::Rows,
        costs: Costs,
    ) -> Vec<(u32, Cells)>;

    /// Covers the cells of `factor`, which is about to enter `slot`. Returns those that were not.
    fn cover(&mut self, slots: &Slots<Self::Rows>, slot: u32, factor: &Factor<Self::Rows>)
    -> Cells;

    /// The reverse of [`Self::cover`], once `factor` has left its slot.
    fn uncover(
        &mut self,
        slots: &Slots<Self::Rows>,
        slot: u32,
        factor: &Factor<Self::Rows>,
    ) -> Cells;

    /// The uncovered ones of each column.
    fn missed(&self) -> impl Iterator<Item = u64>;

    /// The steps taken since the last call. One is about an operation on a block.
    fn take_work(&mut self) -> usize;

    fn pack(&self, rows: &[u32]) -> Self::Rows;

    fn unpack(rows: &Self::Rows) -> Vec<u32>;

    fn count(rows: &Self::Rows) -> usize;

    /// The row that has `n` rows before it.
    fn nth(rows: &Self::Rows, n: u32) -> u32;

    fn count_common(a: &Self::Rows, b: &Self::Rows) -> usize;
}

pub(super) struct Model<'a, U: Uncovered> {
    pub uncovered: U,
    pub slots: Slots<U::Rows>,
    pub options: &'a Options,
    /// The costs of the present stage or move.
    pub costs: Costs,
    /// What each slot held before each change, oldest first.
    pub journal: Vec<Change<U>>,
    pub work: usize,
    pub table: Table<'a>,
    covered: Cells,
    /// The description length of the factors, as an integer so that undoing a change is exact.
    length: i64,
    /// The number of factors of each row. Empty unless that is limited.
    loads: Vec<u32>,
}

impl<'a, U: Uncovered> Model<'a, U> {
    pub fn new(uncovered: U, table: Table<'a>, options: &'a Options) -> Self {
        let (n_rows, n_columns) = table.shape();
        let is_limited = options.max_factors_per_object < u32::MAX as usize;
        Self {
            uncovered,
            slots: Slots {
                factors: Vec::new(),
                by_column: vec![Vec::new(); n_columns],
            },
            options,
            costs: options.costs,
            journal: Vec::new(),
            work: 0,
            table,
            covered: Cells::default(),
            length: 0,
            loads: vec![0; if is_limited { n_rows } else { 0 }],
        }
    }

    /// What the search minimises: the cost of the wrong cells, or else the description length.
    pub fn loss(&self) -> i64 {
        self.loss_with(Cells::default(), 0)
    }

    fn loss_with(&self, mut covered: Cells, length: i64) -> i64 {
        covered += self.covered;
        let all = self.table.cells();
        match self.options.n_factors {
            Some(_) => all.ones as i64 * i64::from(self.costs.missed) - covered.gain(self.costs),
            None => error_length(all, covered) + self.length + length,
        }
    }

    fn length_of(&self, factor: &Factor<U::Rows>) -> i64 {
        match self.options.n_factors {
            None if factor.n_rows > 0 => {
                factor_length(self.table.shape(), (factor.n_rows, factor.columns.len()))
            }
            _ => 0,
        }
    }

    /// The cost of the wrong cells.
    pub fn cost(&self) -> i64 {
        self.table.cells().ones as i64 * i64::from(self.costs.missed)
            - self.covered.gain(self.costs)
    }

    pub fn n_missed(&self) -> u64 {
        self.table.cells().ones - self.covered.ones
    }

    pub fn take_work(&mut self) -> usize {
        std::mem::take(&mut self.work) + self.uncovered.take_work()
    }

    /// A factor, which is the empty one if either side is.
    pub fn rectangle(rows: U::Rows, columns: Vec<u32>) -> Shared<U> {
        match U::count(&rows) {
            n_rows @ 1.. if !columns.is_empty() => Arc::new(Factor {
                rows,
                n_rows,
                columns,
            }),
            _ => Arc::default(),
        }
    }

    pub fn factor(&self, slot: u32) -> &Shared<U> {
        &self.slots.factors[slot as usize]
    }

    pub fn used_slots(&self) -> impl Iterator<Item = u32> {
        (0..self.slots.factors.len() as u32).filter(|&slot| self.factor(slot).n_rows > 0)
    }

    pub fn free_slot(&self) -> u32 {
        let factors = &self.slots.factors;
        (factors.iter().position(|factor| factor.n_rows == 0)).unwrap_or(factors.len()) as u32
    }

    /// Puts `new` in a slot, and returns what was there.
    pub fn set(&mut self, slot: u32, new: Shared<U>) -> Shared<U> {
        let factors = &mut self.slots.factors;
        factors.resize_with(factors.len().max(slot as usize + 1), Arc::default);
        let old = Arc::clone(&factors[slot as usize]);
        for &column in &old.columns {
            self.slots.by_column[column as usize].retain(|&other| other != slot);
        }
        let lost = self.uncovered.uncover(&self.slots, slot, &old);
        let won = self.uncovered.cover(&self.slots, slot, &new);
        self.covered.ones = self.covered.ones - lost.ones + won.ones;
        self.covered.zeros = self.covered.zeros - lost.zeros + won.zeros;
        for &column in &new.columns {
            self.slots.by_column[column as usize].push(slot);
        }
        self.length += self.length_of(&new) - self.length_of(&old);
        if !self.loads.is_empty() {
            (U::unpack(&old.rows).iter()).for_each(|&row| self.loads[row as usize] -= 1);
            (U::unpack(&new.rows).iter()).for_each(|&row| self.loads[row as usize] += 1);
        }
        self.slots.factors[slot as usize] = new;
        self.journal.push((slot, old.clone()));
        old
    }

    pub fn clear(&mut self, slot: u32) -> Shared<U> {
        self.set(slot, Arc::default())
    }

    /// The slots that differ from when the journal began, with what they held then.
    pub fn changes(&self) -> Vec<Change<U>> {
        let mut first = self.journal.clone();
        first.sort_by_key(|&(slot, _)| slot);
        first.dedup_by_key(|&mut (slot, _)| slot);
        first.retain(|(slot, old)| old != self.factor(*slot));
        first
    }

    pub fn best_columns(&mut self, rows: &U::Rows, costs: Costs) -> (Vec<u32>, Cells) {
        let mut found = self.uncovered.best_columns(&self.slots, rows, costs);
        if found.len() > self.options.max_attributes {
            found.sort_by_key(|&(_, cells)| Reverse(cells.gain(costs)));
            found.truncate(self.options.max_attributes);
            found.sort_unstable_by_key(|&(column, _)| column);
        }
        let cells = Cells {
            ones: found.iter().map(|(_, cells)| cells.ones).sum(),
            zeros: found.iter().map(|(_, cells)| cells.zeros).sum(),
        };
        (found.into_iter().map(|(column, _)| column).collect(), cells)
    }

    pub fn best_rows(&mut self, columns: &[u32]) -> U::Rows {
        let rows = self.uncovered.best_rows(&self.slots, columns, self.costs);
        if self.loads.is_empty() {
            return rows;
        }
        let mut rows = U::unpack(&rows);
        self.work += 2 * rows.len();
        rows.retain(|&row| {
            (self.loads[row as usize] as usize) < self.options.max_factors_per_object
        });
        self.uncovered.pack(&rows)
    }

    /// From some columns, takes the best rows for the columns and the best columns for the rows,
    /// until neither changes. Returns the loss with that factor, and the factor.
    pub fn alternate(&mut self, mut columns: Vec<u32>, job: &Job) -> Result<(i64, Shared<U>)> {
        let mut n_left = MOST_ALTERNATIONS;
        loop {
            job.check()?;
            let rows = self.best_rows(&columns);
            let (better, cells) = self.best_columns(&rows, self.costs);
            n_left -= 1;
            if better == columns || better.is_empty() || n_left == 0 {
                let factor = Self::rectangle(rows, better);
                return Ok((self.loss_with(cells, self.length_of(&factor)), factor));
            }
            columns = better;
        }
    }

    pub fn rectangles(&self) -> Result<Rectangles> {
        let mut all = Rectangles::default();
        for factor in self.used_slots().map(|slot| self.factor(slot)) {
            all.extents.push(&U::unpack(&factor.rows))?;
            all.intents.push(&factor.columns)?;
        }
        Ok(all)
    }

    /// [`measure`](super::measure), on a model that has no factor yet. The order is lazy greedy:
    /// only the rectangle on top of a heap is counted again.
    pub fn fill(
        mut self,
        given: &Rectangles,
        sorts: bool,
        job: &Job,
    ) -> Result<(Factors, SetList)> {
        let (mut factors, mut extents) = (Factors::default(), SetList::default());
        let mut heap: BinaryHeap<_> = (0..given.intents.len())
            .map(|index| (i64::MAX, Reverse(index)))
            .collect();
        while let Some((_, Reverse(index))) = heap.pop() {
            job.check()?;
            let (rows, columns) = (given.extents.get(index), given.intents.get(index));
            let (slot, loss, n_missed) = (extents.len() as u32, self.loss(), self.n_missed());
            self.journal.clear();
            self.set(
                slot,
                Self::rectangle(self.uncovered.pack(rows), columns.to_vec()),
            );
            let counted = (loss - self.loss(), Reverse(index));
            if sorts && heap.peek() > Some(&counted) {
                self.clear(slot);
                heap.push(counted);
            } else if !(sorts && rows.is_empty()) {
                extents.push(rows)?;
                factors.intents.push(columns)?;
                factors.supports.push(rows.len() as u64);
                factors.gains.push(n_missed - self.n_missed());
            }
        }
        Ok((factors, extents))
    }
}

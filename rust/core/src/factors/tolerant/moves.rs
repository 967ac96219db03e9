//! What one thread does: grow a factor from a random seed, and try a move of the local search.

use std::collections::VecDeque;
use std::sync::Arc;

use rand::prelude::*;
use rand_pcg::Pcg64Mcg;

use super::Costs;
use super::model::{Change, Factor, Model, Shared, Uncovered};
use crate::{Job, Result};

/// The seeds that a move tries for each factor that it grows.
const SEEDS: usize = 4;
/// Some moves take out the least useful of so many factors.
const TOURNAMENT: usize = 6;
/// How often, on average, each factor of a queue may be fitted again.
const REFITS: usize = 3;

/// What a move would do.
pub(super) struct Move<U: Uncovered> {
    pub changes: Vec<Change<U>>,
    pub loss: i64,
    pub work: usize,
}

/// Whether an event with a chance of `tenths` happens.
fn chance(tenths: u32, random: &mut Pcg64Mcg) -> bool {
    random.random_ratio(tenths, 10)
}

impl<U: Uncovered> Model<'_, U> {
    /// A column, drawn in proportion to its uncovered ones.
    fn missed_column(&mut self, random: &mut Pcg64Mcg) -> Option<u32> {
        let mut left = random.random_range(0..self.n_missed().max(1)) as i64;
        self.work += self.slots.by_column.len() / 4;
        let column = self.uncovered.missed().position(|count| {
            left -= count as i64;
            left < 0
        });
        column.map(|column| column as u32)
    }

    /// A new factor, and the loss with it. Its seed is in one of the `near` columns, if any.
    pub fn grow(
        &mut self,
        near: &[u32],
        random: &mut Pcg64Mcg,
        job: &Job,
    ) -> Result<(i64, Shared<U>)> {
        let column = near.choose(random).copied();
        let mut columns = Vec::from_iter(column.or_else(|| self.missed_column(random)));
        let mut rows = self.best_rows(&columns);
        // The seed is the uncovered ones of the column, of a row of it, or of two columns of that.
        if chance(7, random) && U::count(&rows) > 0 {
            let row = U::nth(&rows, random.random_range(0..U::count(&rows) as u32));
            let others = self
                .best_columns(&self.uncovered.pack(&[row]), self.costs)
                .0;
            if chance(3, random) {
                columns = others;
            } else {
                columns.extend(others.choose(random));
                columns.dedup();
            }
            rows = self.best_rows(&columns);
        }
        // A first step that is more lenient, or stricter, leads to other factors.
        let first = match random.random_range(0..10_u32) {
            0..3 => self.costs.stricter(1, 2),
            3..5 => self.costs.stricter(4, 1),
            _ => self.costs,
        };
        let columns = self.best_columns(&rows, first).0;
        self.alternate(columns, job)
    }

    /// Fits again the factors of `queue`, and those that overlap one that changes.
    pub fn refit(&mut self, mut queue: VecDeque<u32>, job: &Job) -> Result<()> {
        for _ in 0..REFITS * queue.len() {
            let Some(slot) = queue.pop_front() else { break };
            let old = self.clear(slot);
            let (loss, new) = self.alternate(old.columns.clone(), job)?;
            let new = if loss < self.loss() {
                new
            } else {
                Arc::default()
            };
            if new != old {
                self.add_overlapping(&mut queue, &old);
                self.add_overlapping(&mut queue, &new);
            }
            self.set(slot, new);
        }
        Ok(())
    }

    /// The slots in order, each once for every column that its factor shares with `factor`.
    pub fn sharing_columns(&self, factor: &Factor<U::Rows>) -> Vec<u32> {
        let by_column = (factor.columns.iter()).map(|&c| &self.slots.by_column[c as usize]);
        let mut slots: Vec<u32> = by_column.flatten().copied().collect();
        slots.sort_unstable();
        slots
    }

    /// Adds the factors that share a cell with `factor`.
    fn add_overlapping(&mut self, queue: &mut VecDeque<u32>, factor: &Factor<U::Rows>) {
        let mut slots = self.sharing_columns(factor);
        self.work += slots.len() * (4 + queue.len() / 16);
        slots.dedup();
        slots.retain(|&slot| {
            !queue.contains(&slot) && U::count_common(&self.factor(slot).rows, &factor.rows) > 0
        });
        queue.extend(slots);
    }

    /// Adds the factors that could take cells of `factor`: those that overlap it, and those that
    /// have over two fifths of their columns, or of their rows, in it.
    fn add_neighbours(&mut self, queue: &mut VecDeque<u32>, factor: &Factor<U::Rows>) {
        self.add_overlapping(queue, factor);
        for shared in self.sharing_columns(factor).chunk_by(u32::eq) {
            let slot = shared[0];
            if 5 * shared.len() > 2 * self.factor(slot).columns.len() && !queue.contains(&slot) {
                queue.push_back(slot);
            }
        }
        self.work += 32 * self.slots.factors.len();
        for slot in self.used_slots() {
            let other = self.factor(slot);
            let are_many = |n_rows: usize| 5 * n_rows > 2 * other.n_rows;
            if are_many(factor.n_rows)
                && are_many(U::count_common(&factor.rows, &other.rows))
                && !queue.contains(&slot)
            {
                queue.push_back(slot);
            }
        }
    }

    /// Gives out the rows of some factors anew, the narrowest first. One at a time, a row could not
    /// leave a wide factor for a narrow one inside it.
    fn reassign(&mut self, slots: &VecDeque<u32>) {
        let mut old: Vec<_> = slots.iter().map(|&slot| (slot, self.clear(slot))).collect();
        old.sort_by_key(|(_, factor)| factor.columns.len());
        for (slot, factor) in old {
            let rows = self.best_rows(&factor.columns);
            self.set(slot, Self::rectangle(rows, factor.columns.clone()));
        }
    }

    /// The one of `slots` that would be missed least.
    fn least_useful(&mut self, slots: Vec<u32>) -> Option<u32> {
        if slots.len() == 1 {
            return Some(slots[0]);
        }
        slots.into_iter().min_by_key(|&slot| {
            let old = self.clear(slot);
            let loss = self.loss();
            self.set(slot, old);
            loss
        })
    }

    /// Takes out a factor and perhaps a neighbour, grows others, and fits their neighbours again.
    /// Then undoes it all. The outcome depends only on the factors and on `number`.
    pub fn try_move(&mut self, number: u64, job: &Job) -> Result<Move<U>> {
        let random = &mut Pcg64Mcg::seed_from_u64(number);
        self.journal.clear();
        self.take_work();
        let used: Vec<u32> = self.used_slots().collect();
        let n_drawn = if chance(3, random) { TOURNAMENT } else { 1 };
        let first = self.least_useful(used.choose_multiple(random, n_drawn).copied().collect());
        let mut removed = Vec::from_iter(first.map(|slot| self.clear(slot)));
        if let Some(first) = removed.first()
            && chance(5, random)
        {
            let mut neighbours = VecDeque::new();
            self.add_neighbours(&mut neighbours, first);
            removed.extend(
                neighbours
                    .make_contiguous()
                    .choose(random)
                    .map(|&slot| self.clear(slot)),
            );
        }
        let mut n_new = match self.options.n_factors {
            Some(most) => removed.len() + usize::from(used.len() < most),
            None => (removed.len() + 1).saturating_sub(random.random_range(0..3_u32) as usize),
        };

        let costs: Costs = self.costs;
        if chance(5, random) {
            self.costs = costs.stricter(random.random_range(3..8), 2);
        }
        let mut freed: Vec<u32> = removed.iter().flat_map(|old| old.columns.clone()).collect();
        freed.sort_unstable();
        freed.dedup();
        // One factor may do the work of both.
        if removed.len() == 2 && chance(4, random) {
            let merged = self.alternate(freed.clone(), job)?.1;
            self.set(self.free_slot(), merged);
            n_new -= 1;
        }
        for _ in 0..n_new {
            let near = if chance(3, random) { &freed[..] } else { &[] };
            let mut best = self.grow(near, random, job)?;
            for _ in 1..SEEDS {
                best = std::cmp::min_by_key(best, self.grow(near, random, job)?, |grown| grown.0);
            }
            self.set(self.free_slot(), best.1);
        }
        self.costs = costs;

        let mut queue = VecDeque::new();
        for (slot, old) in self.changes() {
            self.add_neighbours(&mut queue, &old);
            self.add_overlapping(&mut queue, &self.factor(slot).clone());
        }
        if chance(5, random) {
            self.reassign(&queue);
        }
        self.refit(queue, job)?;

        let (loss, undoing) = (self.loss(), self.changes().into_iter());
        let changes = undoing
            .map(|(slot, old)| (slot, self.set(slot, old)))
            .collect();
        Ok(Move {
            changes,
            loss,
            work: self.take_work(),
        })
    }
}

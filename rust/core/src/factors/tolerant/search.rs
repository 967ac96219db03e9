//! The stages of the search. Each thread has a copy of the model, and between moves all are equal.

use std::sync::Arc;

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use super::model::{Change, Model, Uncovered};
use super::{Options, Rectangles, Table};
use crate::factors::{Limits, grecond};
use crate::{Job, Result};

/// For each stage, by what fraction an extra cell costs more, and its share of the effort in 100.
const STAGES: [((u32, u32), usize); 5] = [
    ((4, 1), 15),
    ((3, 1), 15),
    ((2, 1), 15),
    ((3, 2), 15),
    ((1, 1), 40),
];
/// The seeds that are tried for each new factor, and how often in a row they may all fail.
const SEEDS: u64 = 8;
const PATIENCE: usize = 8;
/// The effort for each factor: so many moves, or so many steps for each one, whichever is less.
const MOVES: usize = 100;
const STEPS_PER_ONE: usize = 20;
/// A small table gets the effort of so many more ones, and none gets many more steps than this.
const SPARE_ONES: usize = 100_000;
const MOST_STEPS: usize = 1 << 30;
/// At first a move may add this share of the loss per factor.
const SLACK: f64 = 0.1;
/// More threads would seldom be of use, because a move that is taken voids all later ones.
const MOST_COPIES: usize = 8;

pub(super) fn search<U: Uncovered>(
    table: Table<'_>,
    uncovered: impl Fn() -> Result<U>,
    options: &Options,
    job: &Job,
) -> Result<Rectangles> {
    let mut search = Search::new(table, &uncovered, options, job)?;
    for ((more, less), share) in STAGES {
        for model in &mut search.copies {
            model.costs = options.costs.stricter(more, less);
        }
        search.refit()?;
        search.drop_fragments()?;
        search.add_greedily()?;
        search.improve(share)?;
    }
    search.refit()?;
    search.drop_fragments()?;
    let (found, cost) = (search.copies[0].rectangles()?, search.copies[0].cost());
    drop(search);
    let (n_columns, n_found) = (table.shape().1, found.intents.len());
    let n_factors = options.n_factors.unwrap_or(n_found);
    if options.max_attributes < n_columns || options.max_factors_per_object < n_factors {
        return Ok(found);
    }

    // Where a table has few blocks, as baskets have, the greedy exact cover is the better start.
    let limits = Limits {
        max_factors: n_factors,
        ..Limits::NONE
    };
    let exact = grecond(table.ones, limits, job)?;
    let n_missed = table.cells().ones - exact.n_covered();
    if cost <= n_missed as i64 * i64::from(options.costs.missed) {
        return Ok(found);
    }
    let options = Options {
        n_factors: Some(n_factors),
        ..*options
    };
    let mut search = Search::new(table, &uncovered, &options, job)?;
    let extents = table.ones.extents(exact.intents.view(), job)?;
    for (slot, (rows, columns)) in (0..).zip(extents.iter().zip(exact.intents.iter())) {
        job.check()?;
        let rows = search.copies[0].uncovered.pack(rows);
        search.apply(&[(slot, Model::<U>::rectangle(rows, columns.to_vec()))]);
    }
    search.refit()?;
    search.improve(STAGES[0].1)?;
    search.copies[0].rectangles()
}

struct Search<'a, U: Uncovered> {
    copies: Vec<Model<'a, U>>,
    /// Each seed and each move has a number, from which its random choices follow.
    n_drawn: u64,
    n_ones: usize,
    job: &'a Job,
}

impl<'a, U: Uncovered> Search<'a, U> {
    fn new(
        table: Table<'a>,
        uncovered: impl Fn() -> Result<U>,
        options: &'a Options,
        job: &'a Job,
    ) -> Result<Self> {
        let copy = |_| Ok(Model::new(uncovered()?, table, options));
        let copies = (0..job.n_threads().min(MOST_COPIES)).map(copy);
        Ok(Self {
            copies: copies.collect::<Result<_>>()?,
            n_drawn: 0,
            n_ones: table.cells().ones as usize,
            job,
        })
    }

    fn apply(&mut self, changes: &[Change<U>]) {
        self.copies.par_iter_mut().for_each(|model| {
            for (slot, factor) in changes {
                model.set(*slot, factor.clone());
            }
            model.journal.clear();
        });
    }

    fn refit(&mut self) -> Result<()> {
        (self.copies.par_iter_mut())
            .try_for_each(|model| model.refit(model.used_slots().collect(), self.job))
    }

    fn drop_fragments(&mut self) -> Result<()> {
        (self.copies.par_iter_mut()).try_for_each(|model| model.drop_fragments(self.job))
    }

    /// Adds the best of a few new factors, for as long as that lowers the loss.
    fn add_greedily(&mut self) -> Result<()> {
        let (n_copies, job) = (self.copies.len(), self.job);
        let most = self.copies[0].options.n_factors.unwrap_or(usize::MAX);
        let (mut n_factors, mut n_failures) = (self.copies[0].used_slots().count(), 0);
        while n_factors < most && n_failures < PATIENCE {
            let numbers = self.n_drawn..self.n_drawn + SEEDS;
            self.n_drawn = numbers.end;
            let grown = self.copies.par_iter_mut().enumerate().map(|(copy, model)| {
                let grow = |number| {
                    Ok((
                        model.grow(&[], &mut Pcg64Mcg::seed_from_u64(number), job)?,
                        number,
                    ))
                };
                numbers
                    .clone()
                    .skip(copy)
                    .step_by(n_copies)
                    .map(grow)
                    .collect()
            });
            let grown = grown
                .collect::<Result<Vec<Vec<_>>>>()?
                .into_iter()
                .flatten();
            n_failures += 1;
            if let Some(((loss, factor), _)) =
                grown.min_by_key(|&((loss, _), number)| (loss, number))
                && loss < self.copies[0].loss()
            {
                self.apply(&[(self.copies[0].free_slot(), factor)]);
                (n_factors, n_failures) = (n_factors + 1, 0);
                job.advance(1);
            }
        }
        Ok(())
    }

    /// Threshold accepting (Dueck and Scheuer 1990): a move is taken unless it adds more than a
    /// slack, which falls to zero. Threads try the next moves at once and the first that passes is
    /// taken, just as one thread would take it. Ends on the best factors that it met.
    fn improve(&mut self, share: usize) -> Result<()> {
        let model = &self.copies[0];
        let n_factors = model.used_slots().count().max(2);
        let steps = (STEPS_PER_ONE * (self.n_ones + SPARE_ONES)).saturating_mul(n_factors);
        let steps = steps.min(MOST_STEPS + 10 * STEPS_PER_ONE * self.n_ones);
        let (n_moves, budget) = (MOVES * n_factors * share / 100, steps / 100 * share);
        let (mut loss, mut best) = (model.loss(), (model.loss(), model.slots.factors.clone()));
        // A description length is mostly noise, and no measure of what a factor is worth.
        let slack = model.options.n_factors.map_or(0.0, |_| {
            SLACK * loss as f64 / model.used_slots().count().max(1) as f64
        });
        let (mut done, mut work) = (0, 0);
        while done < n_moves && work < budget && loss > 0 {
            let copies = self.copies.par_iter_mut().enumerate();
            let moves =
                copies.map(|(copy, model)| model.try_move(self.n_drawn + copy as u64, self.job));
            for found in moves.collect::<Result<Vec<_>>>()? {
                (done, work, self.n_drawn) = (done + 1, work + found.work, self.n_drawn + 1);
                self.job.advance(1);
                let spent = (done as f64 / n_moves as f64)
                    .max(work as f64 / budget as f64)
                    .min(1.0);
                let is_taken = !found.changes.is_empty()
                    && found.loss <= loss + ((1.0 - spent) * slack) as i64;
                if is_taken {
                    self.apply(&found.changes);
                    loss = found.loss;
                }
                if loss < best.0 {
                    best = (loss, self.copies[0].slots.factors.clone());
                }
                if is_taken || done == n_moves || work >= budget {
                    break;
                }
            }
        }
        let now = &self.copies[0].slots.factors;
        best.1.resize_with(now.len(), Arc::default);
        let changes = (0..)
            .zip(best.1)
            .filter(|(slot, old)| *old != now[*slot as usize]);
        self.apply(&changes.collect::<Vec<_>>());
        Ok(())
    }
}

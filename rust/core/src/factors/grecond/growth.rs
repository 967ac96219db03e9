//! Growing a factor from its root, while other threads grow those that are likely to come next.
//!
//! Gains only fall. So a step that was chosen before some other factors were covered is still the
//! best step if its own gain has not changed, and work done ahead can be checked by recounting.

use std::sync::{Mutex, PoisonError};

use hashbrown::HashMap;
use rayon::prelude::*;

use super::criterion::{Criterion, Incumbent};
use super::lazy_greedy::AttributeConcepts;
use super::uncovered::{Rectangle, Uncovered};
use crate::{Job, Result};

/// The most roots for each thread, and the most steps from each root, to work ahead on.
const MOST_ROOTS: isize = 64;
const MOST_STEPS: usize = 64;

/// Decides how far to work ahead, by how much of that work gets used. It affects only the speed.
struct Credit {
    balance: isize,
    /// The price of a step for each thread.
    one_each: isize,
}

impl Credit {
    /// What a step ahead costs, and what it earns if it is used.
    const PRICE: isize = 32;
    const REWARD: isize = 40;

    fn new(n_threads: usize) -> Self {
        let one_each = Self::PRICE * n_threads as isize;
        Self {
            balance: one_each,
            one_each,
        }
    }

    fn n_roots(&self) -> usize {
        (self.balance.clamp(0, MOST_ROOTS * self.one_each) / Self::PRICE) as usize
    }

    /// Threads that would otherwise idle lose nothing by working ahead.
    fn top_up(&mut self) {
        self.balance = self.balance.max(self.one_each);
    }

    fn spend(&mut self, n_steps: usize) {
        self.balance -= Self::PRICE * n_steps as isize;
    }

    /// A step that was not done ahead earns a little, so that a search in debt tries again.
    fn earn(&mut self, n_used: usize, n_others: usize) {
        let earned = Self::REWARD * n_used as isize + n_others as isize;
        self.balance = (self.balance + earned).min(4 * MOST_ROOTS * self.one_each);
    }
}

/// The concepts that a root leads through, starting with its own.
struct Path<Extent> {
    concepts: Vec<Rectangle<Extent>>,
    /// Whether no step improves on the last.
    is_complete: bool,
    /// The uncovered ones in the whole columns of the last concept, when the path was put aside.
    n_uncovered_in_columns: u64,
}

fn uncovered_in_columns(columns: &[u32], uncovered: &impl Uncovered) -> u64 {
    let counts = columns.iter().map(|&c| uncovered.uncovered_in_column(c));
    counts.sum()
}

impl<Extent> Path<Extent> {
    /// What still holds of an `earlier` path from a root, which is given by its column and gain.
    fn resumed<C: Criterion>(
        earlier: Option<Self>,
        (column, gain): (u32, u64),
        roots: &AttributeConcepts<'_, C>,
        uncovered: &impl Uncovered<Extent = Extent>,
    ) -> Self {
        let Some(mut path) = earlier else {
            return Self {
                concepts: vec![roots.concept(column, gain, uncovered)],
                is_complete: false,
                n_uncovered_in_columns: u64::MAX,
            };
        };
        // The last intent holds all the others. If no factor has touched it, no gain has changed.
        let last = &path.concepts[path.concepts.len() - 1].intent;
        if path.n_uncovered_in_columns == uncovered_in_columns(last, uncovered) {
            return path;
        }
        let (root, steps) = (&path.concepts[0], &path.concepts[1..]);
        let n_valid = (steps.iter())
            .take_while(|step| uncovered.uncovered_in(&step.extent, &step.intent) == step.gain)
            .count();
        path.is_complete &= n_valid == steps.len() && (n_valid > 0 || root.gain == gain);
        path.concepts.truncate(1 + n_valid);
        path.concepts[0].gain = gain;
        path
    }

    /// The searches for a step that it took, counting the one that found none.
    fn n_steps(&self) -> usize {
        self.concepts.len() - 1 + usize::from(self.is_complete)
    }
}

pub(super) struct Grower<'a, R: Uncovered, C> {
    criterion: &'a C,
    /// The paths that were grown ahead, by the columns of their roots.
    paths: HashMap<u32, Path<R::Extent>>,
    credit: Credit,
    /// One for each thread, so that it stays in that thread's cache.
    scratch: Vec<Mutex<R::Scratch>>,
    job: &'a Job,
}

impl<'a, R: Uncovered, C: Criterion> Grower<'a, R, C> {
    pub fn new(criterion: &'a C, job: &'a Job) -> Self {
        Self {
            criterion,
            paths: HashMap::new(),
            credit: Credit::new(job.n_threads()),
            scratch: (0..job.n_threads()).map(|_| Mutex::default()).collect(),
            job,
        }
    }

    /// The next factor, unless every one is covered.
    pub fn next_factor(
        &mut self,
        roots: &mut AttributeConcepts<'_, C>,
        uncovered: &R,
        n_uncovered: u64,
    ) -> Result<Option<Rectangle<R::Extent>>> {
        let [root] = roots.best(1, uncovered, n_uncovered, self.job)?[..] else {
            return Ok(None);
        };
        let mut path = Path::resumed(self.paths.remove(&root.0), root, roots, uncovered);
        self.credit.earn(path.n_steps(), 0);
        if path.is_complete {
            return Ok(path.concepts.pop());
        }

        if uncovered.leaves_threads_idle(&path.concepts[0].extent) {
            self.credit.top_up();
        }
        // A score with classes can rise as other ones get covered.
        let can_work_ahead = self.job.n_threads() > 1 && self.criterion.classes().is_empty();
        let n_steps = if can_work_ahead && self.credit.n_roots() > 0 {
            let best = roots.best(1 + self.credit.n_roots(), uncovered, n_uncovered, self.job)?;
            let known: Vec<_> = (best[1..].iter())
                .map(|&root| (root, self.paths.remove(&root.0)))
                .collect();
            let ahead = known.into_par_iter().with_max_len(1).map(|(root, known)| {
                let mut path = Path::resumed(known, root, roots, uncovered);
                let n_steps = self.grow_ahead(&mut path, uncovered, n_uncovered)?;
                Ok((n_steps, (root.0, path)))
            });
            let (n_steps, ahead) = rayon::join(
                || self.finish(&mut path, uncovered, n_uncovered),
                || ahead.collect::<Result<(Vec<_>, Vec<_>)>>(),
            );
            let (n_steps_ahead, paths) = ahead?;
            self.credit.spend(n_steps_ahead.iter().sum());
            self.paths = paths.into_iter().collect();
            n_steps?
        } else {
            self.finish(&mut path, uncovered, n_uncovered)?
        };
        self.credit.earn(0, n_steps);
        Ok(path.concepts.pop())
    }

    /// Completes a path, keeping only its last concept. Returns the steps that this took.
    fn finish(&self, path: &mut Path<R::Extent>, uncovered: &R, n_uncovered: u64) -> Result<usize> {
        let mut n_steps = 0;
        while !path.is_complete {
            path.concepts.drain(..path.concepts.len() - 1);
            self.step(path, uncovered, n_uncovered)?;
            n_steps += 1;
        }
        Ok(n_steps)
    }

    /// Grows a path that may be needed later. Returns the steps that this took.
    fn grow_ahead(
        &self,
        path: &mut Path<R::Extent>,
        uncovered: &R,
        n_uncovered: u64,
    ) -> Result<usize> {
        let n_before = path.n_steps();
        while !path.is_complete && path.n_steps() < MOST_STEPS {
            self.step(path, uncovered, n_uncovered)?;
        }
        let last = &path.concepts[path.concepts.len() - 1].intent;
        path.n_uncovered_in_columns = uncovered_in_columns(last, uncovered);
        Ok(path.n_steps() - n_before)
    }

    /// Adds the best step to a path, or marks it complete.
    fn step(&self, path: &mut Path<R::Extent>, uncovered: &R, n_uncovered: u64) -> Result<()> {
        let current = &path.concepts[path.concepts.len() - 1];
        let quality = (self.criterion).quality(&uncovered.class_counts(&current.extent));
        let incumbent = Incumbent::new(self.criterion, n_uncovered, current.gain, quality);
        // Taken out, because a thread that waits within a step may start on another.
        let place = &self.scratch[rayon::current_thread_index().unwrap_or(0)];
        let lock = || place.lock().unwrap_or_else(PoisonError::into_inner);
        let mut scratch = std::mem::take(&mut *lock());
        let best = uncovered.best_step(current, incumbent, &mut scratch, self.job)?;
        *lock() = scratch;

        let Some(step) = best else {
            path.is_complete = true;
            return Ok(());
        };
        let extent = uncovered.narrowed(&current.extent, step.column);
        let known = [&current.intent[..], &[step.column]].concat();
        path.concepts.push(Rectangle {
            intent: uncovered.closure(&extent, &known),
            extent,
            gain: step.gain,
        });
        Ok(())
    }
}

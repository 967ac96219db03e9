//! Exact subgroup discovery: branch and bound over minimal generators (Boley and Grosskreutz 2009).
//!
//! ```text
//! search(conjunction, candidates):
//!     for each candidate a:
//!         skip it if it leaves the extent as it is, or has made an attribute before it idle
//!         offer conjunction + a to the pool of the best so far
//!         keep it if some subset of that extent could still enter the pool
//!     for each kept a: search(conjunction + a, the kept candidates after a)
//! ```
//!
//! | Speed-up | Where |
//! |---|---|
//! | bounds from counts of bits, with the positive objects counted first | `strata.rs` |
//! | eight candidates at once, in a database packed to the conjunction's objects | `database.rs` |
//! | exact sums only for the few that pass two bounds | `branch.rs` |
//! | short conjunctions first, to raise the threshold | here |
//!
//! The list skips near-repeats, so it may need more candidates than the pool holds. The search then
//! runs again, and ignores whatever repeats a subgroup that is listed by then.

mod branch;
mod database;
mod pool;
mod search;
mod strata;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use self::branch::Branch;
use self::database::Column;
use self::pool::Pool;
use self::search::{Scratch, Walk};
use self::strata::Strata;
use super::discovery::Request;
use super::quality::Quality;
use super::selection::{Candidate, Selection};
use crate::context::Storage;
use crate::{Context, Error, Job, Result, memory};

/// Where near-repeats are skipped, the pool holds this many for each subgroup that is wanted.
const SPARE_CANDIDATES: usize = 30;
/// Walks up to this length cost little beside a longer one.
const SHORT: usize = 3;
/// Reading an entry of a sparse row takes as long as reading so many words.
const ENTRY_STEPS: usize = 100;

/// A budget of steps, which cancels a search when it runs out. A search with one runs on one
/// thread, since otherwise the steps would depend on when each thread saw the threshold rise.
pub(super) struct Meter {
    spent: AtomicUsize,
    budget: usize,
}

impl Meter {
    pub fn new(budget: usize) -> Self {
        let spent = AtomicUsize::new(0);
        Self { spent, budget }
    }

    pub fn has_run_out(&self) -> bool {
        self.spent.load(Relaxed) > self.budget
    }

    fn spend(&self, steps: usize) -> Result<()> {
        self.spent.fetch_add(steps, Relaxed);
        if self.has_run_out() {
            Err(Error::Cancelled)
        } else {
            Ok(())
        }
    }
}

pub(super) struct Exact<'a> {
    context: &'a Context,
    quality: &'a Quality,
    strata: Strata,
    columns: Vec<Column>,
    dense: Option<Branch<'a>>,
    meter: Option<&'a Meter>,
    job: &'a Job,
}

impl<'a> Exact<'a> {
    pub fn new(
        context: &'a Context,
        quality: &'a Quality,
        meter: Option<&'a Meter>,
        job: &'a Job,
    ) -> Result<Self> {
        let strata = Strata::new(quality, job)?;
        let supports = context.columns()?.row_sizes();
        let mut columns =
            Vec::from_iter((0..).zip(supports).map(|(id, count)| Column { id, count }));
        columns.retain(|column| {
            (quality.min_objects..context.n_objects()).contains(&(column.count as usize))
        });
        // A rare attribute has few objects to meet its many successors on.
        columns.sort_by_key(|column| column.count);
        let dense = match context.rows().storage() {
            Storage::Bits(rows) => Some(Branch::of_dense(rows, &columns, (&strata, quality), job)?),
            Storage::Lists(_) => None,
        };
        Ok(Self {
            context,
            quality,
            strata,
            columns,
            dense,
            meter,
            job,
        })
    }

    /// Fills the selection with the best subgroups.
    pub fn select(&mut self, selection: &mut Selection<'_>, request: &Request) -> Result<()> {
        while selection.subgroups.len() < request.k {
            let spare = if request.max_overlap < 1.0 {
                SPARE_CANDIDATES
            } else {
                1
            };
            let capacity = (request.k - selection.subgroups.len()) * spare;
            let pool = Pool::new(capacity, request.min_quality);
            (self.dense.iter_mut()).for_each(|branch| branch.exclude(selection));
            for lengths in layers(request.max_conditions) {
                self.walk(lengths, selection, &pool)?;
            }
            let candidates = pool.into_subgroups();
            let is_all = candidates.len() < capacity;
            selection.extend(candidates, request.k, self.job)?;
            if is_all {
                break;
            }
        }
        Ok(())
    }

    /// The best `capacity` of each length, but none below the last of a shorter length.
    pub fn best_by_length(
        &self,
        none: &Selection<'_>,
        max_conditions: usize,
        capacity: usize,
    ) -> Result<Vec<Candidate>> {
        let (mut found, mut threshold) = (Vec::new(), 0.0);
        for lengths in layers(max_conditions) {
            let pool = Pool::new(capacity, threshold);
            self.walk(lengths, none, &pool)?;
            threshold = pool.threshold();
            found.extend(pool.into_subgroups());
        }
        Ok(found)
    }

    fn walk(&self, lengths: (usize, usize), selection: &Selection<'_>, pool: &Pool) -> Result<()> {
        let walk = Walk {
            quality: self.quality,
            strata: &self.strata,
            meter: self.meter,
            selection,
            pool,
            min_conditions: lengths.0,
            max_conditions: lengths.1,
            job: self.job,
        };
        match &self.dense {
            Some(branch) => walk_dense(walk, branch),
            None => walk_sparse(walk, self.context, &self.columns),
        }
    }
}

/// The least and the most conditions of each walk.
fn layers(max_conditions: usize) -> impl Iterator<Item = (usize, usize)> {
    let last = max_conditions.min(SHORT + 1);
    (1..last)
        .map(|length| (length, length))
        .chain([(last, max_conditions)])
}

fn walk_dense(walk: Walk<'_>, branch: &Branch<'_>) -> Result<()> {
    let Some(database) = walk.start(branch, &mut Scratch::default())? else {
        return Ok(());
    };
    in_parallel(database.columns.len() - 1, walk, |column, scratch| {
        walk.descend(branch, &database, column, scratch)
    })
}

fn walk_sparse(walk: Walk<'_>, context: &Context, columns: &[Column]) -> Result<()> {
    let quality = walk.quality;
    let row_size = context.rows().n_ones().div_ceil(context.n_objects());
    // An attribute that is not searched has rank 0, and so follows no other.
    let mut ranks: Vec<u32> = memory::zeroed(context.n_attributes(), "the search's table")?;
    (1..)
        .zip(columns)
        .for_each(|(rank, column)| ranks[column.id as usize] = rank);
    let mut places: Vec<(u32, u32)> = vec![(0, 0); context.n_objects()];
    for (stratum, objects) in (0..).zip(&walk.strata.objects) {
        (0..)
            .zip(objects)
            .for_each(|(place, &object)| places[object as usize] = (stratum, place));
    }
    let extents = context.columns()?;
    // The commonest attributes go first: they tend to raise the threshold most.
    in_parallel(columns.len(), walk, |task, scratch| {
        let first = columns[columns.len() - 1 - task].id;
        let excess = |object: u32| quality.excess(object as usize).max(0.0);
        if !walk
            .screen()
            .may_pass_with(extents.row(first as usize).map(excess).sum())
        {
            return Ok(());
        }
        walk.spend(columns[columns.len() - 1 - task].count as usize * row_size * ENTRY_STEPS)?;
        let mut strata = vec![Vec::new(); walk.strata.objects.len()];
        for object in extents.row(first as usize) {
            strata[places[object as usize].0 as usize].push(object);
        }
        (strata.iter_mut())
            .for_each(|objects| objects.sort_by_key(|&object| places[object as usize]));
        let is_later =
            |other: u32| walk.max_conditions > 1 && ranks[other as usize] > ranks[first as usize];
        let bounds = (quality, walk.screen());
        let mut branch =
            Branch::of_sparse(context.rows(), (first, &strata), is_later, bounds, walk.job)?;
        branch.exclude(walk.selection);
        if let Some(database) = walk.start(&branch, scratch)? {
            for column in 0..database.columns.len() - 1 {
                walk.descend(&branch, &database, column, scratch)?;
            }
            scratch.keep(database);
        }
        Ok(())
    })
}

/// Each thread takes the next task when it is free, since tasks differ widely in size.
fn in_parallel(
    n_tasks: usize,
    walk: Walk<'_>,
    work: impl Fn(usize, &mut Scratch) -> Result<()> + Sync,
) -> Result<()> {
    let next = AtomicUsize::new(0);
    let (job, is_metered) = (walk.job, walk.meter.is_some());
    (0..if is_metered { 1 } else { job.n_threads() })
        .into_par_iter()
        .try_for_each(|_| {
            let mut scratch = Scratch::default();
            loop {
                let task = next.fetch_add(1, Relaxed);
                if task >= n_tasks {
                    return Ok(());
                }
                job.check()?;
                work(task, &mut scratch).inspect_err(|_| next.store(n_tasks, Relaxed))?;
                job.advance(1);
            }
        })
}

//! Cutting the search into shards, which become the parts of a result folder.
//!
//! A cut depends only on the search before it, and never on threads. So a shard can be written as
//! soon as the search has passed it, and it is the same shard if the search is only counted.

use std::mem::replace;
use std::ops::ControlFlow::{self, Break, Continue};

use super::positions::{SKIP, SKIPPED_SETS};
use super::schedule::SLICE;
use super::{Chunk, Mined, Miner, Position, with_commas};
use crate::{Error, Job, Result};

/// The cost of a shard: from a few thousand concepts to about a million.
const LEAST_COST: u64 = 400_000;
const MOST_COST: u64 = 160_000_000;
/// Between these, a shard costs this share of all before it, so that a killed job loses little.
const SHARE: u64 = 8;
/// A file is a large part of the cost of a shard below this, so those grow faster.
const SMALL_COST: u64 = 48_000_000;
/// One plan searches for as long as this many full shards take.
const SHARDS_PER_PLAN: u64 = 200;
/// The cost of spelling out a set of a hypercube, and an object of an extent.
const SET_COST: u64 = 120;
const OBJECT_COST: u64 = 8;
const MOST_SETS: u64 = 1 << 38;

/// The results from `start` up to the next shard's start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shard {
    pub start: Position,
    /// `None` for a stretch that is still to be planned.
    pub n_results: Option<u64>,
}

/// Takes a shard's number in its plan, its start and its results, on any thread and in any order.
pub type Sink<'a> = &'a (dyn Fn(usize, Position, Mined) -> Result<()> + Sync);

/// A stretch of the search to cut.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub start: &'a [u32],
    /// The end of the search (`None`), or the start of the shard that followed in an earlier plan.
    pub end: Option<&'a [u32]>,
    /// Whether extents will be written, which adds to the cost of a shard.
    pub has_extents: bool,
    /// It gets every shard up to the first hypercube that is too large for one. With no sink, the
    /// stretch is only counted.
    pub sink: Option<Sink<'a>>,
}

impl Miner {
    /// Cuts a stretch into shards. One that is too long to finish soon ends in a few unplanned ones.
    pub fn plan(&self, plan: Plan<'_>, job: &Job) -> Result<Vec<Shard>> {
        self.plan_within(plan, MOST_COST, job)
    }

    pub(super) fn plan_within(
        &self,
        plan: Plan<'_>,
        most_cost: u64,
        job: &Job,
    ) -> Result<Vec<Shard>> {
        let least_cost = LEAST_COST.min(most_cost);
        let is_first = plan.start.is_empty();
        let mut cutter = Cutter {
            miner: self,
            has_extents: plan.has_extents,
            keeps_results: plan.sink.is_some(),
            least_cost: if is_first { least_cost } else { most_cost },
            most_cost,
            shards: Vec::new(),
            mined: Mined::new(self),
            shard_cost: 0,
            earlier_cost: 0,
            work: 0,
            unreached: Some(plan.start.to_vec()),
        };
        let new_worker = plan.sink.map_or(&self.counter, |_| &self.collector);
        let finish =
            |(index, start, mined)| plan.sink.map_or(Ok(()), |sink| sink(index, start, mined));
        // Small slices cut finely but slowly, so they end once the shards have outgrown them.
        let fine = (least_cost / 2, least_cost * 16);
        let coarse = (SLICE.min(most_cost) / 2, most_cost * SHARDS_PER_PLAN);
        for (slice, most_work) in is_first.then_some(fine).into_iter().chain([coarse]) {
            if let Some(start) = cutter.unreached.take() {
                self.frontier_between(new_worker, &start, plan.end, slice)?
                    .run_and_finish(self, job, |chunk| cutter.add(chunk, most_work), finish)?;
            }
        }
        cutter.close().map_or(Ok(()), finish)?;

        let mut shards = cutter.shards;
        if self.has_hypercubes {
            shards = cut_by_size(shards)?;
        }
        if let Some(unreached) = cutter.unreached {
            let starts = self.split(unreached, plan.end)?;
            shards.extend(starts.into_iter().map(|start| Shard {
                start,
                n_results: None,
            }));
        }
        Ok(shards)
    }
}

/// The arguments of a [`Sink`].
type Closed = (usize, Position, Mined);

struct Cutter<'a> {
    miner: &'a Miner,
    has_extents: bool,
    keeps_results: bool,
    least_cost: u64,
    most_cost: u64,
    /// The last one is open, and `mined` holds its results.
    shards: Vec<Shard>,
    mined: Mined,
    shard_cost: u64,
    earlier_cost: u64,
    work: u64,
    /// The first concept that the search has not passed.
    unreached: Option<Position>,
}

impl Cutter<'_> {
    /// Adds a chunk to the open shard or to a new one, unless `most_work` is spent.
    fn add(&mut self, mut chunk: Chunk, most_work: u64) -> Result<ControlFlow<(), Option<Closed>>> {
        let (cost, mut closed) = (self.cost_of(&chunk), None);
        if let Some(start) = chunk.first.take() {
            if self.work >= most_work {
                self.unreached = Some(start);
                return Ok(Break(()));
            }
            let due = (self.earlier_cost / SHARE).max(SMALL_COST.min(self.earlier_cost / 2));
            let due = due.clamp(self.least_cost, self.most_cost);
            let is_due = self.shard_cost.saturating_add(cost / 2) >= due;
            if (self.shards.last()).is_none_or(|open| is_due && open.n_results != Some(0)) {
                closed = self.close();
                self.earlier_cost = self.earlier_cost.saturating_add(self.shard_cost);
                self.shard_cost = 0;
                self.shards.push(Shard {
                    start,
                    n_results: Some(0),
                });
            }
        }
        self.work += chunk.work;
        self.shard_cost = self.shard_cost.saturating_add(cost);
        if let Some(n_results) = (self.shards.last_mut()).and_then(|open| open.n_results.as_mut()) {
            *n_results = n_results.saturating_add(chunk.n_results);
            // Such a shard is cut again, which changes the numbers of all that follow.
            self.keeps_results &= !self.miner.has_hypercubes || *n_results <= SKIPPED_SETS;
            if self.keeps_results {
                self.mined.push(chunk);
            }
        }
        Ok(Continue(closed))
    }

    fn cost_of(&self, chunk: &Chunk) -> u64 {
        let n_sets = if self.miner.has_hypercubes {
            chunk.n_results
        } else {
            0
        };
        let weight = if self.has_extents { chunk.weight } else { 0 };
        (chunk.work)
            .saturating_add(n_sets.saturating_mul(SET_COST))
            .saturating_add(weight.saturating_mul(self.miner.weight_gcd as u64 * OBJECT_COST))
    }

    fn close(&mut self) -> Option<Closed> {
        let mined = replace(&mut self.mined, Mined::new(self.miner));
        let open = self.shards.last().filter(|_| self.keeps_results)?;
        Some((self.shards.len() - 1, open.start.clone(), mined))
    }
}

/// Hypercubes take no work to find, so they are also cut by the number of their sets.
fn cut_by_size(shards: Vec<Shard>) -> Result<Vec<Shard>> {
    let (mut cut, mut total) = (Vec::new(), 0u64);
    for Shard { start, n_results } in shards {
        let n_sets = n_results.unwrap_or(0);
        total = total.saturating_add(n_sets);
        if total > MOST_SETS {
            return Err(Error::Invalid(format!(
                "over {} itemsets are too many for one folder; raise min_support, or set max_size",
                with_commas(MOST_SETS)
            )));
        }
        for index in 0..n_sets.div_ceil(SKIPPED_SETS) {
            let skip: &[u32] = if index == 0 {
                &[]
            } else {
                &[SKIP, index as u32]
            };
            cut.push(Shard {
                start: [&start, skip].concat(),
                n_results: Some(SKIPPED_SETS.min(n_sets - index * SKIPPED_SETS)),
            });
        }
    }
    Ok(cut)
}

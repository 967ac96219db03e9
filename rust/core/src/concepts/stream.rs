//! Results in batches, in bounded memory.

use std::collections::VecDeque;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use super::schedule::{Frontier, SLICE};
use super::{Chunk, Concepts, Miner};
use crate::{Job, Result};

/// Each thread does about this much work at a time, so that starting it is cheap in comparison.
const WORK_PER_THREAD: u64 = 8 * SLICE;
/// Once a batch is ready, no more than about this many results are spelled out ahead of it.
const MOST_AHEAD: usize = 1 << 20;

/// The results of [`Miner::collect`], in the same order, a batch at a time.
///
/// No thread runs between calls.
pub struct Stream {
    miner: Arc<Miner>,
    frontier: Frontier,
    batch_size: usize,
    /// Full batches, and then one that is being filled.
    batches: VecDeque<Concepts>,
    /// What follows the batches.
    chunk: Chunk,
}

impl Stream {
    pub fn new(miner: Arc<Miner>, batch_size: usize) -> Result<Self> {
        Ok(Self {
            frontier: miner.frontier(&miner.collector)?,
            miner,
            batch_size: batch_size.max(1),
            batches: VecDeque::new(),
            chunk: Chunk::default(),
        })
    }

    /// The next batch, if it is ready. Only the last one is smaller than the batch size.
    pub fn pop(&mut self) -> Option<Concepts> {
        let is_finished = self.frontier.is_finished() && self.chunk.n_results == 0;
        let is_ready = self.batches.front()?.len() == self.batch_size || is_finished;
        is_ready.then(|| self.batches.pop_front())?
    }

    /// Searches until a batch is ready, or nothing is left.
    pub fn advance(&mut self, job: &Job) -> Result<()> {
        let Self {
            miner,
            frontier,
            batch_size,
            batches,
            chunk,
        } = self;
        let (batch_size, left_over, mut work) = (*batch_size, std::mem::take(chunk), 0);
        let mut deliver = |next: Chunk| -> Result<ControlFlow<()>> {
            *chunk = next;
            while chunk.n_results > 0 {
                job.check()?;
                let mut batch = match batches.back().filter(|batch| batch.len() == batch_size) {
                    Some(_) if batches.len() * (batch_size + 8) > MOST_AHEAD => {
                        return Ok(Break(()));
                    }
                    Some(full) => Concepts::with_capacity_like(full)?,
                    None => batches.pop_back().unwrap_or_default(),
                };
                let most = (batch_size - batch.len()).min(MOST_AHEAD);
                chunk.take(miner.form(), most as u64, Some(&mut batch))?;
                batches.push_back(batch);
            }
            work += std::mem::take(&mut chunk.work);
            let has_batch = batches
                .front()
                .is_some_and(|batch| batch.len() == batch_size);
            let is_enough = has_batch && work >= WORK_PER_THREAD * job.n_threads() as u64;
            Ok(if is_enough { Break(()) } else { Continue(()) })
        };
        match deliver(left_over)? {
            Continue(()) => frontier.run(miner, job, deliver),
            Break(()) => Ok(()),
        }
    }
}

//! Entering the search in its middle, in another process or after a restart.
//!
//! A [`Position`] names a concept by the attributes that were added to reach it. Positions depend
//! on the context and the bounds alone, so they mean the same to every worker and every release.

use std::ops::ControlFlow::{Break, Continue};

use super::schedule::{Entry, Frontier, SLICE};
use super::task::{NewWorker, Node, Task};
use super::{Mined, Miner};
use crate::{Error, Job, Result};

/// The top concept's position is empty. One inside a hypercube ends in `SKIP` and a number.
pub type Position = Vec<u32>;

/// No attribute has this number. After it comes how many times to skip [`SKIPPED_SETS`].
pub(super) const SKIP: u32 = i32::MAX as u32;
pub(super) const SKIPPED_SETS: u64 = 1 << 21;
/// A stretch is split into this many, which can be planned in parallel.
const BRANCHING: usize = 8;
const LEAST_SLICE: u64 = 25_000;

fn not_a_position(position: &[u32]) -> Error {
    Error::Invalid(format!(
        "{position:?} is not the position of a concept in this search"
    ))
}

impl Miner {
    /// The `n_results` results from `start` on.
    pub fn mine(&self, start: &[u32], n_results: u64, job: &Job) -> Result<Mined> {
        let mut mined = Mined::new(self);
        // The last slice runs past the end, so a small shard takes small slices.
        let slice = n_results.saturating_mul(16).clamp(LEAST_SLICE, SLICE);
        let (start, mut n_skipped) = match start {
            [path @ .., SKIP, times] => (path, u64::from(*times) * SKIPPED_SETS),
            _ => (start, 0),
        };
        self.frontier_between(&self.collector, start, None, slice)?
            .run(self, job, |mut chunk| {
                n_skipped -= chunk.take(self.form(), n_skipped, None)?;
                chunk.n_results = chunk.n_results.min(n_results - mined.len());
                mined.push(chunk);
                Ok(if mined.len() < n_results {
                    Continue(())
                } else {
                    Break(())
                })
            })?;
        if mined.len() < n_results {
            return Err(Error::Invalid(format!(
                "fewer than {n_results} concepts follow {start:?}"
            )));
        }
        Ok(mined)
    }

    /// Up to [`BRANCHING`] starts, from `start` on, as high in the search tree as there are any.
    pub(super) fn split(&self, start: Position, end: Option<&[u32]>) -> Result<Vec<Position>> {
        let mut worker = (self.counter)();
        let mut starts = vec![start];
        let mut tasks = self.tasks(&self.counter, &starts[0], end)?;
        tasks[0].children.next_back();
        for task in tasks.iter().rev() {
            let stride = task.children.len().div_ceil(BRANCHING - 1);
            let mut wait = 0;
            for child in task.children.clone().rev() {
                if wait > 0 {
                    wait -= 1;
                } else if let Some(node) = worker.child(self, &task.node, child)? {
                    starts.push(node.path.clone());
                    wait = stride - 1;
                }
            }
            if starts.len() > 1 {
                break;
            }
        }
        Ok(starts)
    }

    /// The search from `start` up to `end`.
    pub(super) fn frontier_between(
        &self,
        new_worker: &NewWorker,
        start: &[u32],
        end: Option<&[u32]>,
        slice: u64,
    ) -> Result<Frontier> {
        let mut frontier = Frontier {
            slice,
            ..self.frontier(new_worker)?
        };
        if !start.is_empty() {
            let mut tasks = self.tasks(new_worker, start, end)?;
            tasks.retain(|task| !task.children.is_empty());
            let bottom = self.empty_bottom()?.filter(|_| end.is_none());
            frontier.entries = tasks
                .into_iter()
                .map(Entry::Waiting)
                .chain(bottom)
                .collect();
        }
        Ok(frontier)
    }

    /// Follows `start` down from the top. Returns what is left to do at each level, lowest first.
    fn tasks(
        &self,
        new_worker: &NewWorker,
        start: &[u32],
        end: Option<&[u32]>,
    ) -> Result<Vec<Task>> {
        let (end_parent, end_child) = match end.and_then(<[u32]>::split_last) {
            Some((&child, parent)) => (parent, Some(child)),
            None => (&[][..], None),
        };
        if !start[..start.len() - 1].starts_with(end_parent) {
            return Err(not_a_position(end_parent));
        }
        let find = |node: &Node, id: u32| {
            let mut candidates = 0..node.table.n_candidates();
            candidates
                .find(|&candidate| node.table.id(candidate) == id)
                .ok_or_else(|| not_a_position(start))
        };
        let (mut worker, mut node, mut tasks) = (new_worker(), self.root.clone(), Vec::new());
        for (level, &id) in start.iter().enumerate() {
            let child = find(&node, id)?;
            let is_last = level + 1 == start.len();
            let mut children = 0..child + usize::from(is_last);
            if let Some(end_child) = end_child.filter(|_| level == end_parent.len()) {
                children.start = find(&node, end_child)? + 1;
            }
            if level >= end_parent.len() {
                tasks.push(Task {
                    node: node.clone(),
                    children,
                });
            }
            if !is_last {
                let below = worker.child(self, &node, child)?;
                node = below.ok_or_else(|| not_a_position(start))?;
            }
        }
        tasks.reverse();
        Ok(tasks)
    }
}

//! Running tasks on all threads, and delivering their results in order.
//!
//! The search is a queue in result order. A thread takes the first entry that is waiting, and
//! replaces it with its results and with the tasks that are left. Results leave from the front.
//! Threads thus stay near the front, and little waits in between.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::task::{MAX_DEPTH, NewWorker, Task};
use super::{Chunk, Miner};
use crate::{Job, Result};

/// The work that a thread does between two looks at the queue: about a millisecond.
pub(super) const SLICE: u64 = 4_000_000;
/// A thread takes this share of a task's children.
const SHARES: usize = 128;
/// How far each thread may run ahead of the front, in chunks and in their attributes.
const CHUNKS_AHEAD: usize = 512;
const ITEMS_AHEAD: usize = 2 << 20;

pub(super) enum Entry {
    Waiting(Task),
    Running { thread: usize },
    Done(Chunk),
}

/// A search that can be paused.
pub(crate) struct Frontier {
    pub(super) entries: VecDeque<Entry>,
    pub(super) slice: u64,
    pub(super) new_worker: NewWorker,
}

struct Queue<'a> {
    entries: &'a mut VecDeque<Entry>,
    is_delivering: bool,
    n_sleeping: usize,
    outcome: Option<Result<()>>,
}

impl Queue<'_> {
    fn take_task(&mut self, thread: usize, n_threads: usize) -> Option<Task> {
        let mut items_ahead = 0;
        for (place, entry) in self
            .entries
            .iter_mut()
            .enumerate()
            .take(CHUNKS_AHEAD * n_threads)
        {
            match entry {
                Entry::Done(chunk) => items_ahead += chunk.records.intents.items().len(),
                Entry::Running { .. } => {}
                Entry::Waiting(_) if items_ahead > ITEMS_AHEAD * n_threads => return None,
                Entry::Waiting(task) => {
                    let mut taken = task.clone();
                    task.children.end -= task.children.len().div_ceil(SHARES);
                    taken.children.start = task.children.end;
                    if task.children.is_empty() {
                        *entry = Entry::Running { thread };
                    } else {
                        self.entries.insert(place, Entry::Running { thread });
                    }
                    return Some(taken);
                }
            }
        }
        None
    }

    fn complete(&mut self, by: usize, chunk: Chunk, rest: Vec<Task>) {
        let is_mine = |entry: &Entry| matches!(entry, Entry::Running { thread } if *thread == by);
        let place = self
            .entries
            .iter()
            .position(is_mine)
            .expect("a running entry stays queued");
        self.entries[place] = Entry::Done(chunk);
        for (place, task) in (place + 1..).zip(rest) {
            self.entries.insert(place, Entry::Waiting(task));
        }
    }

    fn take_result(&mut self) -> Option<Chunk> {
        if self.is_delivering {
            return None;
        }
        match self.entries.pop_front()? {
            Entry::Done(chunk) => return Some(chunk),
            other => self.entries.push_front(other),
        }
        None
    }

    /// Ends the run. An error outranks a pause.
    fn stop(&mut self, outcome: Result<()>) {
        if !matches!(self.outcome, Some(Err(_))) {
            self.outcome = Some(outcome);
        }
    }
}

struct Shared<'a, F> {
    queue: Mutex<Queue<'a>>,
    changed: Condvar,
    deliver: Mutex<F>,
}

impl<'a, F> Shared<'a, F> {
    fn lock(&self) -> MutexGuard<'_, Queue<'a>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Stops the other threads when one leaves, even by a panic, so that none sleeps for ever.
struct Leaving<'a, 'b, F>(&'a Shared<'b, F>);

impl<F> Drop for Leaving<'_, '_, F> {
    fn drop(&mut self) {
        self.0.lock().stop(Ok(()));
        self.0.changed.notify_all();
    }
}

impl Frontier {
    pub fn is_finished(&self) -> bool {
        self.entries.is_empty()
    }

    /// Gives `deliver` the chunks in order, until it breaks or the search is finished.
    pub fn run<F>(&mut self, miner: &Miner, job: &Job, mut deliver: F) -> Result<()>
    where
        F: FnMut(Chunk) -> Result<ControlFlow<()>> + Send,
    {
        let deliver = |chunk| Ok(deliver(chunk)?.map_continue(|()| None));
        self.run_and_finish(miner, job, deliver, |()| Ok(()))
    }

    /// Like [`Frontier::run`]. What `deliver` hands back goes to `finish`, on the same thread but
    /// out of turn, so that the other threads go on searching and delivering.
    pub fn run_and_finish<F, T>(
        &mut self,
        miner: &Miner,
        job: &Job,
        deliver: F,
        finish: impl Fn(T) -> Result<()> + Sync,
    ) -> Result<()>
    where
        F: FnMut(Chunk) -> Result<ControlFlow<(), Option<T>>> + Send,
    {
        let (slice, new_worker) = (self.slice, &self.new_worker);
        let queue = Queue {
            entries: &mut self.entries,
            is_delivering: false,
            n_sleeping: 0,
            outcome: None,
        };
        let shared = Shared {
            queue: Mutex::new(queue),
            changed: Condvar::new(),
            deliver: Mutex::new(deliver),
        };
        rayon::broadcast(|thread| {
            let _leaving = Leaving(&shared);
            let mut worker = new_worker();
            let mut queue = shared.lock();
            while queue.outcome.is_none() && !queue.entries.is_empty() {
                if let Some(chunk) = queue.take_result() {
                    queue.is_delivering = true;
                    drop(queue);
                    job.advance(chunk.n_results);
                    let flow =
                        shared
                            .deliver
                            .lock()
                            .unwrap_or_else(PoisonError::into_inner)(chunk);
                    queue = shared.lock();
                    queue.is_delivering = false;
                    match flow {
                        Ok(ControlFlow::Continue(None)) => {}
                        Ok(ControlFlow::Continue(Some(rest))) => {
                            drop(queue);
                            shared.changed.notify_all();
                            let outcome = finish(rest);
                            queue = shared.lock();
                            if outcome.is_err() {
                                queue.stop(outcome);
                            }
                        }
                        ended => queue.stop(ended.map(drop)),
                    }
                } else if let Some(task) = queue.take_task(thread.index(), job.n_threads()) {
                    drop(queue);
                    let done = job
                        .check()
                        .and_then(|()| worker.run(miner, task, slice, MAX_DEPTH));
                    queue = shared.lock();
                    match done {
                        Ok((chunk, rest)) => queue.complete(thread.index(), chunk, rest),
                        Err(error) => queue.stop(Err(error)),
                    }
                } else {
                    queue.n_sleeping += 1;
                    queue = shared
                        .changed
                        .wait(queue)
                        .unwrap_or_else(PoisonError::into_inner);
                    queue.n_sleeping -= 1;
                    continue;
                }
                if queue.n_sleeping > 0 {
                    shared.changed.notify_all();
                }
            }
        });
        let outcome = shared.lock().outcome.take();
        outcome.unwrap_or(Ok(()))
    }
}

use std::collections::VecDeque;
use std::ops::ControlFlow::Continue;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::chunk::Form;
use super::hypercube::Hypercube;
use super::prepare::{is_quicker_transposed, prepare};
use super::schedule::{Entry, Frontier, SLICE};
use super::task::{NewWorker, Node, Task, workers};
use super::visitor::{Collector, Counter};
use super::{Chunk, Concepts, Hypercubes};
use crate::{Context, Error, Job, Result, SetList, memory};

/// The intent entries from which a result is likely to outgrow a few megabytes.
const LONG_RESULT: usize = 1 << 17;

/// Which concepts to find.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bounds {
    /// The fewest objects. At 0, a bottom concept with no object counts too.
    pub min_support: usize,
    pub max_intent_size: Option<usize>,
}

/// A context prepared for searching within some [`Bounds`].
pub struct Miner {
    pub(crate) root: Arc<Node>,
    /// The context's attributes behind each of the search's.
    pub(crate) groups: SetList,
    pub(crate) max_intent_size: usize,
    /// The workers that count results, and those that store them.
    pub(crate) counter: NewWorker,
    pub(crate) collector: NewWorker,
    /// Whether the root is a result, if it is within the bounds.
    pub(crate) reports_root: bool,
    /// Whether the workers store hypercubes.
    pub has_hypercubes: bool,
    /// What the results are called in Python.
    pub(crate) noun: &'static str,
    pub(super) weight_gcd: usize,
    /// Read at the start of each task, so that a running search can be narrowed.
    pub(super) min_support: AtomicUsize,
    n_objects: usize,
    n_attributes: usize,
    has_empty_bottom: bool,
}

impl Miner {
    pub fn new(context: &Context, bounds: Bounds, job: &Job) -> Result<Self> {
        Self::prepare(context, bounds, true, job)
    }

    /// A miner that has as many results as [`Miner::new`], but not always the same ones.
    ///
    /// A table and its transpose have the same concepts, and the search is quicker where the rows
    /// are short. Bounds tell the two sides apart, but for that of one object.
    pub fn for_counting(context: &Context, bounds: Bounds, job: &Job) -> Result<Self> {
        if bounds.min_support > 1
            || bounds.max_intent_size.is_some()
            || !is_quicker_transposed(context, job)?
        {
            return Self::new(context, bounds, job);
        }
        let mut miner = Self::new(&context.transposed()?, Bounds::default(), job)?;
        // The top of the transpose is the concept of all attributes.
        miner.reports_root = miner.root.intent_len >= bounds.min_support;
        Ok(miner)
    }

    /// Unless it `merges_columns`, each group is one attribute.
    pub(crate) fn prepare(
        context: &Context,
        bounds: Bounds,
        merges_columns: bool,
        job: &Job,
    ) -> Result<Self> {
        let prepared = prepare(context, bounds.min_support, merges_columns, job)?;
        let has_full_row = || {
            context
                .rows()
                .row_sizes()
                .contains(&(context.n_attributes() as u32))
        };
        let (intent_len, intent) = (prepared.top_intent.len(), prepared.top_intent);
        Ok(Self {
            root: Arc::new(Node {
                table: prepared.root,
                path: Vec::new(),
                intent,
                intent_len,
            }),
            groups: prepared.groups,
            counter: workers(Counter::default),
            collector: workers(Collector::default),
            reports_root: true,
            has_hypercubes: false,
            noun: "concepts",
            weight_gcd: prepared.weight_gcd,
            max_intent_size: bounds.max_intent_size.unwrap_or(usize::MAX),
            min_support: bounds.min_support.into(),
            n_objects: context.n_objects(),
            n_attributes: context.n_attributes(),
            has_empty_bottom: bounds.min_support == 0 && context.n_objects() > 0 && !has_full_row(),
        })
    }

    pub(super) fn form(&self) -> Form {
        if self.has_hypercubes {
            Form::Hypercubes {
                max_size: self.max_intent_size,
            }
        } else {
            Form::Results
        }
    }

    pub(super) fn min_weight(&self) -> u32 {
        self.min_support
            .load(Relaxed)
            .div_ceil(self.weight_gcd)
            .clamp(1, u32::MAX as usize) as u32
    }

    #[inline(always)]
    pub(super) fn n_attributes_in(&self, groups: &[u32]) -> usize {
        if self.groups.items().len() == self.groups.len() {
            return groups.len();
        }
        groups
            .iter()
            .map(|&group| self.groups.get(group as usize).len())
            .sum()
    }

    /// A chunk of one record, if that is within the bounds.
    fn single(
        &self,
        intent: &[u32],
        len: usize,
        support: usize,
        first: Option<Vec<u32>>,
    ) -> Result<Option<Entry>> {
        if support < self.min_support.load(Relaxed) || len > self.max_intent_size {
            return Ok(None);
        }
        let mut chunk = Chunk::new(1, Concepts::default());
        chunk.records.push(intent, support)?;
        chunk.first = first;
        if self.has_hypercubes {
            chunk.n_results = Hypercube::new(intent, self.max_intent_size).n_sets();
        }
        Ok(Some(Entry::Done(chunk)))
    }

    /// The search finds only concepts that have an object. This is the other one.
    pub(super) fn empty_bottom(&self) -> Result<Option<Entry>> {
        if !self.has_empty_bottom || self.min_support.load(Relaxed) > 0 {
            return Ok(None);
        }
        let all = Vec::from_iter(0..self.n_attributes as u32);
        self.single(&all, all.len(), 0, None)
    }

    /// The whole search, not yet started.
    pub(crate) fn frontier(&self, new_worker: &NewWorker) -> Result<Frontier> {
        let (root, path) = (&self.root, Some(Vec::new()));
        let top = self.single(&root.intent, root.intent_len, self.n_objects, path)?;
        let mut entries = VecDeque::from_iter(top.filter(|_| self.reports_root));
        let children = 0..self.root.table.n_candidates();
        if !children.is_empty() && self.root.intent_len < self.max_intent_size {
            entries.push_back(Entry::Waiting(Task {
                node: self.root.clone(),
                children,
            }));
        }
        entries.extend(self.empty_bottom()?);
        Ok(Frontier {
            entries,
            slice: SLICE,
            new_worker: new_worker.clone(),
        })
    }

    /// The number of results, or `u64::MAX` if there are more.
    pub fn count(&self, job: &Job) -> Result<u64> {
        let mut n_results = 0u64;
        self.frontier(&self.counter)?.run(self, job, |chunk| {
            n_results = n_results.saturating_add(chunk.n_results);
            Ok(Continue(()))
        })?;
        Ok(n_results)
    }

    /// The results, each after all that are its subsets.
    pub fn collect(&self, job: &Job) -> Result<Concepts> {
        if self.has_hypercubes {
            let cubes = self.collect_hypercubes(job)?;
            let n_sets = cubes.n_sets.max(1) as u64;
            return (cubes.expand(job)).map_err(|error| self.advice(error, n_sets - 1));
        }
        let mut concepts = Concepts::default();
        let mut is_spread = false;
        self.frontier(&self.collector)?.run(self, job, |chunk| {
            if !is_spread && concepts.intents.items().len() > LONG_RESULT {
                is_spread = true;
                // Without that much room, the list grows as usual.
                concepts.spread_out().ok();
            }
            let outcome = concepts.append(&chunk.records, 0..chunk.records.len());
            outcome.map_err(|error| self.advice(error, concepts.len() as u64))?;
            Ok(Continue(()))
        })?;
        concepts.trim();
        Ok(concepts)
    }

    /// For a search that `has_hypercubes`. They tell the size of the result, so one that is too
    /// large is never spelled out.
    pub fn collect_hypercubes(&self, job: &Job) -> Result<Hypercubes> {
        let (mut cubes, mut n_sets, mut n_items, mut n_allowed) = (Vec::new(), 0u64, 0u64, 0);
        self.frontier(&self.collector)?.run(self, job, |chunk| {
            n_sets = n_sets.saturating_add(chunk.n_results);
            for entries in chunk.records.intents.iter() {
                n_items =
                    n_items.saturating_add(Hypercube::new(entries, self.max_intent_size).n_items());
            }
            let n_bytes = (n_sets.saturating_mul(4).saturating_add(n_items)).saturating_mul(4);
            if n_bytes > n_allowed {
                memory::ensure(n_bytes as usize, "the result")
                    .map_err(|error| self.advice(error, n_sets - 1))?;
                n_allowed = n_bytes + n_bytes / 8;
            }
            cubes.push(chunk.records);
            Ok(Continue(()))
        })?;
        Ok(Hypercubes {
            lists: cubes,
            max_size: self.max_intent_size,
            n_sets: n_sets as usize,
            n_items: n_items as usize,
        })
    }

    fn advice(&self, error: Error, n_results: u64) -> Error {
        let (noun, number) = (self.noun, with_commas(n_results));
        let other_cures = if self.has_hypercubes {
            "set max_size, ask for kind=\"closed\" or \"maximal\", "
        } else {
            ""
        };
        match error {
            Error::Memory(_) => Error::Memory(format!(
                "more than {number} {noun} would not fit in memory; raise min_support, {other_cures}or use iter_{noun}()"
            )),
            other => other,
        }
    }
}

pub(crate) fn with_commas(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", with_commas(thousands), number % 1000),
    }
}

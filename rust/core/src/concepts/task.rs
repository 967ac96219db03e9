//! Running [Close-by-One](super::cbo) on one thread, for a short while.
//!
//! A search that has used its share of work, or of the stack, stops and hands back what is left as
//! [`Task`]s. That is how work is split at any depth, how results are streamed, and how a job is
//! cancelled.

use std::mem::take;
use std::ops::Range;
use std::sync::Arc;

use super::conditional::{Database, Workspace};
use super::visitor::{Closure, Intent, Visitor};
use super::{Chunk, Miner};
use crate::Result;
use crate::bits::{Simd, WithSimd};

pub(super) const MAX_DEPTH: usize = 128;
/// The work of handing a concept on, and of each of its attributes.
const CONCEPT_WORK: u64 = 40;
const ATTRIBUTE_WORK: u64 = 6;

/// A concept whose children are shared among tasks.
#[derive(Default)]
pub(crate) struct Node {
    pub table: Database,
    /// The candidates that were added to reach it from the top.
    pub path: Vec<u32>,
    /// Empty if the visitor stores no intents.
    pub intent: Vec<u32>,
    pub intent_len: usize,
}

/// Some children of a concept, with everything below them. The last child comes first.
#[derive(Clone)]
pub(crate) struct Task {
    pub node: Arc<Node>,
    pub children: Range<usize>,
}

/// Makes a thread's worker. It hides the type of the visitor from the scheduler.
pub(crate) type NewWorker = Arc<dyn Fn() -> Box<dyn Work> + Send + Sync>;

pub(crate) fn workers<V: Visitor + 'static>(
    new_visitor: impl Fn() -> V + Send + Sync + 'static,
) -> NewWorker {
    Arc::new(move || {
        Box::new(Worker {
            space: Workspace::new(V::EXCLUDED),
            visitor: new_visitor(),
            path: Vec::new(),
            spare_tables: Vec::new(),
            first: None,
            weight: 0,
            rest: Vec::new(),
        })
    })
}

pub(crate) trait Work {
    /// Works on `task` for about `budget`, and at most `depth` levels down. Returns the results,
    /// and the tasks that follow them.
    fn run(
        &mut self,
        miner: &Miner,
        task: Task,
        budget: u64,
        depth: usize,
    ) -> Result<(Chunk, Vec<Task>)>;

    /// One child of `parent`, if the search visits it.
    fn child(
        &mut self,
        miner: &Miner,
        parent: &Arc<Node>,
        child: usize,
    ) -> Result<Option<Arc<Node>>> {
        let task = Task {
            node: parent.clone(),
            children: child..child + 1,
        };
        // With no depth to go into, the search hands the child back unless it has no candidates.
        let (chunk, rest) = self.run(miner, task, 0, 0)?;
        let childless = |path| Node {
            path,
            ..Node::default()
        };
        Ok(match rest.into_iter().next() {
            Some(task) => Some(task.node),
            None => chunk.first.map(childless).map(Arc::new),
        })
    }
}

/// What one thread keeps between tasks.
pub(super) struct Worker<V> {
    pub space: Workspace,
    pub visitor: V,
    pub path: Vec<u32>,
    #[expect(clippy::vec_box, reason = "a table is large, and moves at every level")]
    spare_tables: Vec<Box<Database>>,
    first: Option<Vec<u32>>,
    weight: u64,
    rest: Vec<Task>,
}

impl<V: Visitor> Work for Worker<V> {
    fn run(
        &mut self,
        miner: &Miner,
        Task { node, children }: Task,
        budget: u64,
        depth: usize,
    ) -> Result<(Chunk, Vec<Task>)> {
        (self.space.work, self.space.min_support) = (0, miner.min_weight());
        self.path.clone_from(&node.path);
        let search = Search {
            simd: (),
            worker: self,
            miner,
            budget,
            max_depth: node.path.len() + depth,
        };
        let children = (search, &*node, children).dispatch()?;
        if !children.is_empty() {
            self.rest.push(Task { node, children });
        }
        let mut chunk = self.visitor.finish(miner);
        (chunk.first, chunk.work) = (self.first.take(), self.space.work);
        chunk.weight = take(&mut self.weight);
        Ok((chunk, take(&mut self.rest)))
    }
}

pub(super) struct Search<'a, S, V> {
    pub simd: S,
    pub worker: &'a mut Worker<V>,
    pub miner: &'a Miner,
    budget: u64,
    max_depth: usize,
}

/// A search that is yet to get its vector instructions, and where it starts.
impl<V: Visitor> WithSimd for (Search<'_, (), V>, &Node, Range<usize>) {
    type Output = Result<Range<usize>>;

    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let (search, node, children) = self;
        let intent = match search.worker.visitor.store() {
            Some(store) => store.start(&node.intent, node.intent_len)?,
            None => Intent::unstored(node.intent_len),
        };
        Search {
            simd,
            worker: search.worker,
            miner: search.miner,
            budget: search.budget,
            max_depth: search.max_depth,
        }
        .run(&node.table, intent, children)
    }
}

impl<S: Simd, V: Visitor> Search<'_, S, V> {
    /// Visits the `children` of a concept and all below them. Returns those that it did not reach.
    fn run(
        &mut self,
        table: &Database,
        intent: Intent,
        mut children: Range<usize>,
    ) -> Result<Range<usize>> {
        self.simd.compile(
            #[inline(always)]
            move || {
                let mut child = self.worker.spare_tables.pop().unwrap_or_default();
                self.close_by_one(table, intent, &mut children, &mut child)?;
                self.worker.spare_tables.push(child);
                Ok(children)
            },
        )
    }

    /// Takes the last of `candidates`, unless the budget is spent.
    #[inline(always)]
    pub fn next_candidate(&self, candidates: &mut Range<usize>) -> Option<usize> {
        (self.worker.space.work <= self.budget).then(|| candidates.next_back())?
    }

    /// Hands the concept that was just closed to the visitor. Its intent has `len` attributes.
    #[inline(always)]
    pub fn report(
        &mut self,
        database: &Database,
        candidate: usize,
        child: &Database,
        parent: Intent,
        len: usize,
        weight: u32,
    ) -> Result<Intent> {
        let worker = &mut *self.worker;
        worker.space.work += CONCEPT_WORK + ATTRIBUTE_WORK * len as u64;
        worker.weight += u64::from(weight);
        if worker.first.is_none() {
            worker.first = Some([&worker.path[..], &worker.space.added()[..1]].concat());
        }
        let closure = Closure {
            parent,
            len,
            support: weight as usize * self.miner.weight_gcd,
            database,
            candidate,
            child,
            space: &worker.space,
        };
        worker.visitor.visit(self.simd, self.miner, closure)
    }

    /// Searches below the concept that was just reported, now or in a later task.
    #[inline(always)]
    pub fn descend(&mut self, table: &mut Database, intent: Intent) -> Result<()> {
        self.worker.path.push(self.worker.space.added()[0]);
        let mut left = 0..table.n_candidates();
        if self.worker.path.len() < self.max_depth {
            // A node that is handed back keeps all children, so stored positions outlive any pruning.
            left.end = V::n_children(self.simd, table, &mut self.worker.space)?;
            left = self.run(table, intent, left)?;
        }
        if !left.is_empty() {
            self.postpone(table, left, intent);
        }
        self.worker.path.pop();
        Ok(())
    }

    /// Leaves some children of the current concept for later, and stops every level above.
    #[cold]
    fn postpone(&mut self, table: &mut Database, children: Range<usize>, intent: Intent) {
        let store = self.worker.visitor.store();
        let attributes = store.map_or(Vec::new(), |store| store.attributes(intent).to_vec());
        let node = Arc::new(Node {
            table: take(table),
            path: self.worker.path.clone(),
            intent: attributes,
            intent_len: intent.len,
        });
        self.worker.rest.push(Task { node, children });
        self.budget = 0;
    }
}

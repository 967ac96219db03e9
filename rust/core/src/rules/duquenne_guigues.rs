//! The Duquenne–Guigues basis by LinCbO (Janoštík, Konečný and Krajča 2021).
//!
//! ```text
//! visit(intent B, branch):
//!     for each attribute k below the branch and outside B, in lectic order:
//!         P = closure of B + k under the implications so far
//!         if P adds an attribute above k: continue           (canonicity test)
//!         if P ≠ P'': P is a pseudo-intent; add P → P''
//!         if P'' adds no attribute above k: visit(P'', k)
//! ```
//!
//! Speed-ups: the intents are known beforehand, so `P''` is a look-up in the [`MeetTable`].
//! [`ClosedSet`] extends the parent's closure, and `failed_tests` skips tests as in FCbO.
//!
//! Threads work as a pipeline. A *block* is all that lies below one extension of the top. Its
//! implications have that rank in their premises, so a higher block needs them only when it comes
//! to that rank, which is late in its own search.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::Rules;
use super::closed_set::ClosedSet;
use crate::lattice::Lattice;
use crate::lattice::covers::meets::MeetTable;
use crate::lattice::covers::tree::Tree;
use crate::{Job, Result, SetList, memory};

/// Each thread holds all implications, and more than these would only wait for each other.
const MAX_THREADS: usize = 8;

/// The implications whose premises are the pseudo-intents of at least the lattice's support, with
/// shorter premises first. The job advances by one for each concept.
pub fn implication_basis(lattice: Lattice<'_>, job: &Job) -> Result<Rules> {
    let mut rules = Rules::default();
    if lattice.len() == 0 {
        return Ok(rules);
    }
    if !lattice.intents.get(0).is_empty() {
        rules.push(&[], lattice.intents.get(0), [lattice.supports[0]; 3])?;
    }
    let blocks = search(lattice, job)?;
    let mut order = Vec::new();
    for Block { found, .. } in &blocks {
        memory::reserve(&mut order, found.counts.len(), "the implications")?;
        order.extend(
            found
                .premises
                .iter()
                .enumerate()
                .map(|(rule, premise)| (premise, found, rule)),
        );
    }
    order.par_sort_unstable_by_key(|&(premise, ..)| (premise.len(), premise));
    for (premise, found, rule) in order {
        job.check()?;
        rules.push(premise, found.conclusions.get(rule), found.counts[rule])?;
    }
    drop(blocks);
    rules.count_conclusions(lattice.context, job)?;
    Ok(rules)
}

fn search(lattice: Lattice<'_>, job: &Job) -> Result<Vec<Block>> {
    let tree = &Tree::new(
        lattice.non_empty_intents(),
        lattice.context.n_attributes(),
        job,
    )?;
    let tables = MeetTable::all(tree, job)?;
    let children: Vec<u32> = tree.children(0).collect();
    let top_table = &tables[children.len()];
    let mut top = LinCbo::new(lattice, tree, top_table, false);
    top.enter(0);
    let roots: Vec<Extension> = top.extensions.drain(..).rev().collect();
    let blocks: Vec<OnceLock<Result<Block>>> = roots.iter().map(|_| OnceLock::new()).collect();

    let n_threads = job.n_threads().min(MAX_THREADS);
    let next = AtomicUsize::new(0);
    // Blocks are taken in order, so each that is waited for is already being worked on.
    (0..n_threads).into_par_iter().for_each(|_| {
        let mut search = LinCbo::new(lattice, tree, top_table, n_threads > 1);
        // The blocks whose implications the search lacks, in order, up to the one at hand.
        let mut lacking = VecDeque::new();
        let mut end = 0;
        let mut failure = Ok(());
        while let index = next.fetch_add(1, Relaxed)
            && index < roots.len()
        {
            lacking.extend((end..index).map(|other| (roots[other].rank, &blocks[other])));
            end = index + 1;
            let child = roots[index]
                .target
                .and_then(|target| children.binary_search(&target).ok());
            search.rows = child.map_or(top_table, |child| &tables[child]);
            let block = failure
                .clone()
                .and_then(|()| search.run(roots[index], &mut lacking, job));
            failure = block.as_ref().map(drop).map_err(Clone::clone);
            blocks[index].get_or_init(|| block);
        }
    });
    blocks
        .into_iter()
        .filter_map(OnceLock::into_inner)
        .collect()
}

/// The implications of one block.
#[derive(Default)]
struct Block {
    found: Rules,
    /// The same as [`ClosedSet`] takes them, if other threads need them.
    generators: SetList,
    consequences: SetList,
}

/// Blocks of other threads, finished or not, each with its rank.
type Pending<'a> = VecDeque<(u32, &'a OnceLock<Result<Block>>)>;

/// Adding `rank` to the current intent closes to the concept at `target`, or else to no object.
#[derive(Clone, Copy)]
struct Extension {
    rank: u32,
    target: Option<u32>,
    is_child: bool,
}

/// An intent on the way from the top to the current one.
#[derive(Default)]
struct Level {
    /// Where its extensions start, and how many members it has.
    first_extension: usize,
    len: usize,
    /// The entries of `failed_tests` that it has replaced.
    hidden: Vec<(u32, Option<u32>)>,
}

struct LinCbo<'a> {
    lattice: Lattice<'a>,
    tree: &'a Tree,
    rows: &'a MeetTable,
    set: ClosedSet,
    /// The branches from the top to the current intent. They generate it, so they stand in for it
    /// as a short premise.
    path: Vec<u32>,
    extensions: Vec<Extension>,
    /// The row of the intent that is being entered, by rank.
    targets: Vec<Option<u32>>,
    /// For each rank, a higher one that it was seen to imply. Until the set holds that one too, the
    /// canonicity test is bound to fail again.
    failed_tests: Vec<Option<u32>>,
    block: Block,
    is_shared: bool,
}

impl<'a> LinCbo<'a> {
    fn new(lattice: Lattice<'a>, tree: &'a Tree, rows: &'a MeetTable, is_shared: bool) -> Self {
        let n_ranks = tree.n_ranks() as usize;
        Self {
            lattice,
            tree,
            rows,
            set: ClosedSet::new(n_ranks),
            path: Vec::new(),
            extensions: Vec::new(),
            targets: vec![None; n_ranks],
            failed_tests: vec![None; n_ranks],
            block: Block::default(),
            is_shared,
        }
    }

    /// Searches the block of one extension of the top.
    fn run(&mut self, root: Extension, pending: &mut Pending<'_>, job: &Job) -> Result<Block> {
        self.extensions.push(root);
        let mut levels = vec![Level::default()];
        while let Some(level) = levels.last_mut() {
            job.check()?;
            self.set.truncate(level.len);
            let has_extensions = self.extensions.len() > level.first_extension;
            let Some(extension) = self.extensions.pop_if(|_| has_extensions) else {
                for &(rank, witness) in &level.hidden {
                    self.failed_tests[rank as usize] = witness;
                }
                levels.pop();
                self.path.pop();
                continue;
            };
            if self.path.len() == 1 {
                let members = self.set.members().iter().copied();
                let highest = members
                    .filter(|&rank| rank < root.rank)
                    .fold(extension.rank, u32::max);
                self.import(pending, highest)?;
            }
            let witness = match self.set.extend(&[extension.rank], extension.rank) {
                None => self.close(extension)?,
                witness => witness,
            };
            if let (true, Some(child)) = (extension.is_child, extension.target) {
                self.path.push(extension.rank);
                levels.push(self.enter(child));
            } else if level.first_extension < self.extensions.len() {
                let slot = &mut self.failed_tests[extension.rank as usize];
                level
                    .hidden
                    .push((extension.rank, std::mem::replace(slot, witness)));
            }
        }
        if let (true, Some(child)) = (root.is_child, root.target) {
            job.advance(u64::from(self.tree.node(child).end - child));
        }
        Ok(std::mem::take(&mut self.block))
    }

    /// Waits for the blocks up to the rank `highest`, and adds their implications.
    fn import(&mut self, pending: &mut Pending<'_>, highest: u32) -> Result<()> {
        while let Some(&(rank, block)) = pending.front()
            && rank <= highest
        {
            pending.pop_front();
            let block = block.wait().as_ref().map_err(Clone::clone)?;
            for (premise, conclusion) in block.generators.iter().zip(block.consequences.iter()) {
                self.set.add_implication(premise, conclusion)?;
            }
        }
        Ok(())
    }

    /// Stacks the extensions of an intent, with the lowest rank on top.
    fn enter(&mut self, position: u32) -> Level {
        let first_extension = self.extensions.len();
        let row = self.rows.of(position);
        for meet in row {
            self.targets[meet.rank as usize] = Some(meet.target);
        }
        let mut stack = |rank: u32| {
            let target = self.targets[rank as usize].take();
            let witness = self.failed_tests[rank as usize];
            if !self.set.holds(rank) && witness.is_none_or(|witness| self.set.holds(witness)) {
                self.extensions.push(Extension {
                    rank,
                    target,
                    is_child: false,
                });
            }
        };
        if self.lattice.min_support == 0 {
            (0..self.tree.node(position).branch).rev().for_each(stack);
        } else {
            row.iter().for_each(|meet| stack(meet.rank));
            self.extensions[first_extension..]
                .sort_unstable_by_key(|extension| Reverse(extension.rank));
        }
        let mut children = self.tree.children(position).peekable();
        for extension in self.extensions[first_extension..].iter_mut().rev() {
            let is_next = |&child: &u32| self.tree.node(child).branch == extension.rank;
            extension.is_child = children.next_if(is_next).is_some();
        }
        Level {
            first_extension,
            len: self.set.members().len(),
            hidden: Vec::new(),
        }
    }

    /// Records an implication if the set is not an intent. Then it grows the set into the intent of
    /// the extension's child, or returns the higher rank that makes the extension fail.
    fn close(&mut self, extension: Extension) -> Result<Option<u32>> {
        let is_missing = |&rank: &u32| !self.set.holds(rank);
        let node = extension.target.map(|target| self.tree.node(target));
        let missing: Vec<u32> = match node {
            Some(node) => self.tree.ranks(node).filter(is_missing).collect(),
            None => (0..self.tree.n_ranks()).rev().filter(is_missing).collect(),
        };
        let Some(&highest) = missing.first() else {
            return Ok(None);
        };
        let named = |ranks: &[u32], more: &[u32]| {
            let attributes = ranks
                .iter()
                .map(|&rank| &self.tree.attributes[rank as usize]);
            let mut attributes: Vec<u32> = attributes.chain(more).copied().collect();
            attributes.sort_unstable();
            attributes
        };
        let premise = named(self.set.members(), self.lattice.intents.get(0));
        let support = node.map_or(0, |node| self.lattice.supports[node.concept as usize]);
        self.block
            .found
            .push(&premise, &named(&missing, &[]), [support, support, 0])?;
        let generator = [&self.path[..], &[extension.rank]].concat();
        self.set.add_implication(&generator, &missing)?;
        if self.is_shared {
            self.block.generators.push(&generator)?;
            self.block.consequences.push(&missing)?;
        }
        if highest > extension.rank {
            return Ok(Some(highest));
        }
        Ok(self.set.extend(&missing, extension.rank))
    }
}

//! What one thread does with the concepts that it finds.

use std::ops::Range;

use super::conditional::{Database, Excluded, Workspace, grow_to};
use super::{Chunk, Concepts, Miner};
use crate::bits::Simd;
use crate::{Result, SetList};

/// The entries that [`insert`] handles at once.
pub(super) const LANES: usize = 16;
/// With more new attributes than this, one merge is quicker than an insertion for each.
const MOST_INSERTIONS: usize = 6;

/// A node's set of attributes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Intent {
    /// Where the visitor stores them, if it does.
    start: usize,
    end: usize,
    /// The size that the miner's bound applies to.
    pub len: usize,
}

/// A node that the search has just closed.
pub(crate) struct Closure<'a> {
    pub parent: Intent,
    pub len: usize,
    pub support: usize,
    /// It was reached by this `candidate` of the parent's `database`.
    pub database: &'a Database,
    pub candidate: usize,
    pub child: &'a Database,
    pub space: &'a Workspace,
}

/// The defaults are those of a search for concepts.
pub(crate) trait Visitor {
    const EXCLUDED: Excluded = Excluded::Common;

    /// Drops from `child` the candidates that can be in no result. `path` leads to `database`,
    /// whose `candidate` was just closed.
    #[inline(always)]
    fn prune(
        &mut self,
        _path: &[u32],
        _database: &Database,
        _candidate: usize,
        _child: &mut Database,
    ) {
    }

    /// How much a closure that has `added` these groups is larger than its parent.
    #[inline(always)]
    fn growth(miner: &Miner, added: &[u32]) -> usize {
        miner.n_attributes_in(added)
    }

    /// How many of the first candidates of a node can lead to a result.
    #[inline(always)]
    fn n_children<S: Simd>(_simd: S, database: &Database, _space: &mut Workspace) -> Result<usize> {
        Ok(database.n_candidates())
    }

    fn visit<S: Simd>(&mut self, simd: S, miner: &Miner, closure: Closure<'_>) -> Result<Intent>;

    /// Where it stores intents, if it does.
    fn store(&mut self) -> Option<&mut Collector>;

    /// The results since the last call.
    fn finish(&mut self, miner: &Miner) -> Chunk;
}

/// Counts concepts.
#[derive(Default)]
pub(super) struct Counter(u64);

impl Visitor for Counter {
    #[inline(always)]
    fn visit<S: Simd>(&mut self, _: S, _: &Miner, closure: Closure<'_>) -> Result<Intent> {
        self.0 += 1;
        Ok(Intent::unstored(closure.len))
    }

    fn store(&mut self) -> Option<&mut Collector> {
        None
    }

    fn finish(&mut self, _: &Miner) -> Chunk {
        Chunk::new(std::mem::take(&mut self.0), Concepts::default())
    }
}

impl Intent {
    #[inline(always)]
    pub(super) fn unstored(len: usize) -> Self {
        Self {
            len,
            ..Self::default()
        }
    }
}

/// Stores each concept's intent and support.
#[derive(Default)]
pub(crate) struct Collector {
    /// One spare entry, the intent that the task starts from, then the concepts' intents.
    items: Vec<u32>,
    /// Where each of those intents ends.
    ends: Vec<usize>,
    supports: Vec<u64>,
    added: Vec<u32>,
}

impl Visitor for Collector {
    #[inline(always)]
    fn visit<S: Simd>(&mut self, _: S, miner: &Miner, closure: Closure<'_>) -> Result<Intent> {
        let (added, n_new) = (closure.space.added(), closure.len - closure.parent.len);
        let group = |&group: &u32| miner.groups.get(group as usize);
        if n_new == added.len() {
            return self.push(&closure, n_new, added.iter().map(|added| group(added)[0]));
        }
        self.push(&closure, n_new, added.iter().flat_map(group).copied())
    }

    fn store(&mut self) -> Option<&mut Collector> {
        Some(self)
    }

    fn finish(&mut self, _: &Miner) -> Chunk {
        let (first, end) = (self.ends[0], self.ends[self.ends.len() - 1]);
        let offsets = self.ends.iter().map(|end| end - first).collect();
        let intents = SetList::from_valid_parts(offsets, self.items[first..end].to_vec());
        let supports = self.supports.clone();
        Chunk::new(supports.len() as u64, Concepts { intents, supports })
    }
}

impl Collector {
    /// Starts a task below the given intent, which is not itself a result.
    pub(super) fn start(&mut self, attributes: &[u32], len: usize) -> Result<Intent> {
        let end = 1 + attributes.len();
        self.supports.clear();
        self.ends.clear();
        self.ends.push(end);
        grow_to(&mut self.items, end)?[1..].copy_from_slice(attributes);
        Ok(Intent { start: 1, end, len })
    }

    pub fn attributes(&self, intent: Intent) -> &[u32] {
        &self.items[intent.start..intent.end]
    }

    /// Stores the set that has the parent's entries and `n_new` more.
    #[inline(always)]
    pub fn push(
        &mut self,
        closure: &Closure<'_>,
        n_new: usize,
        new: impl Iterator<Item = u32>,
    ) -> Result<Intent> {
        let mut from = closure.parent.start..closure.parent.end;
        let start = self.ends[self.ends.len() - 1];
        let end = start + from.len() + n_new;
        let items = grow_to(&mut self.items, end + LANES)?;
        if n_new <= MOST_INSERTIONS {
            for attribute in new {
                insert(items, from.clone(), attribute, start);
                from = start..start + from.len() + 1;
            }
        } else {
            self.added.clear();
            self.added.extend(new);
            self.added.sort_unstable();
            let (before, out) = items[..end].split_at_mut(start);
            merge(&before[from], &self.added, out);
        }
        self.ends.push(end);
        self.supports.push(closure.support as u64);
        Ok(Intent {
            start,
            end,
            len: closure.len,
        })
    }
}

/// Writes the sorted `from` with `new` in its place at `to`, which may be where `from` starts.
///
/// Entry `i` of the result is the middle one of `from[i - 1]`, `new` and `from[i]`. That needs no
/// branch, so it compiles to a few vector instructions. Up to [`LANES`] entries after the result
/// are overwritten.
#[inline(always)]
pub(super) fn insert(items: &mut [u32], from: Range<usize>, new: u32, to: usize) {
    let len = from.end - from.start;
    let mut first = len / LANES * LANES;
    loop {
        let window = &items[from.start + first - 1..][..LANES + 1];
        let mut result = [0; LANES];
        for lane in 0..LANES {
            let index = (first + lane) as u32;
            let below = if index == 0 { 0 } else { window[lane] };
            let above = if index < len as u32 {
                window[lane + 1]
            } else {
                u32::MAX
            };
            result[lane] = below.max(above.min(new));
        }
        items[to + first..][..LANES].copy_from_slice(&result);
        if first == 0 {
            break;
        }
        first -= LANES;
    }
}

/// Merges two sorted sets with no member in common.
fn merge(a: &[u32], b: &[u32], out: &mut [u32]) {
    let (mut i, mut j) = (0, 0);
    while i < a.len() && j < b.len() {
        let takes_a = a[i] < b[j];
        out[i + j] = a[i].min(b[j]);
        i += usize::from(takes_a);
        j += usize::from(!takes_a);
    }
    out[i + j..].copy_from_slice(if i < a.len() { &a[i..] } else { &b[j..] });
}

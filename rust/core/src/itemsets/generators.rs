//! Minimal generators (free sets), by the critical objects of DefMe (Soulet and Rioult 2014).
//!
//! ```text
//! generators(extent A, generator B, candidates):
//!     for each candidate j, the last first:
//!         C = the objects of A that have j;  report B + j
//!         generators(C, B + j, each later candidate k that many of C have, but not all, and for
//!             which each i in B + j has a critical object: one with all of B + j + k but i)
//! ```
//!
//! Subsets of generators are generators, so a candidate that fails is not passed down. The test keeps no list
//! of the sets found. It stops at the first critical object, and [`Columns`] makes it quick.

use std::sync::Arc;

use super::Columns;
use crate::Result;
use crate::bits::Simd;
use crate::concepts::conditional::{Database, Excluded};
use crate::concepts::visitor::{Closure, Collector, Intent, Visitor};
use crate::concepts::{Chunk, Miner};

pub(super) struct Generators {
    columns: Arc<Columns>,
    found: Collector,
    set: Vec<u32>,
    untested: Vec<u32>,
    inside: Vec<u32>,
}

impl Generators {
    pub fn new(columns: Arc<Columns>) -> Self {
        Self {
            columns,
            found: Collector::default(),
            set: Vec::new(),
            untested: Vec::new(),
            inside: Vec::new(),
        }
    }
}

impl Visitor for Generators {
    const EXCLUDED: Excluded = Excluded::Dropped;

    #[inline(always)]
    fn prune(&mut self, path: &[u32], database: &Database, candidate: usize, child: &mut Database) {
        // A pair passes: it is rarer than its first attribute, and the second is no rarer than that.
        if path.is_empty() || child.n_candidates() == 0 {
            return;
        }
        // The last two attributes need no test. The database shows whether one implies the other.
        database.inside(candidate, &mut self.inside);
        self.set.clear();
        self.set.extend_from_slice(path);
        self.set.push(database.id(candidate));
        self.set.sort_unstable();
        child.retain(
            #[inline(always)]
            |id| {
                if self.inside.contains(&id) {
                    return false;
                }
                let place = self.set.partition_point(|&other| other < id);
                self.set.insert(place, id);
                self.untested.clear();
                self.untested.extend_from_slice(path);
                let passes = (self.columns).have_critical_objects(&self.set, &mut self.untested);
                self.set.remove(place);
                passes
            },
        );
    }

    #[inline(always)]
    fn growth(_: &Miner, _: &[u32]) -> usize {
        1
    }

    #[inline(always)]
    fn visit<S: Simd>(&mut self, _: S, miner: &Miner, closure: Closure<'_>) -> Result<Intent> {
        let attribute = miner.groups.items()[closure.space.added()[0] as usize];
        self.found.push(&closure, 1, std::iter::once(attribute))
    }

    fn store(&mut self) -> Option<&mut Collector> {
        Some(&mut self.found)
    }

    fn finish(&mut self, miner: &Miner) -> Chunk {
        self.found.finish(miner)
    }
}

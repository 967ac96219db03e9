//! Close-by-One (Kuznetsov 1993) on conditional databases, as in LCM (Uno, Kiyomi and Arimura
//! 2004; Janoštík, Konečný and Krajča, "LCM is well implemented CbO", 2020).
//!
//! ```text
//! close_by_one(extent A, intent B, candidates):
//!     for each candidate j, the last first:
//!         C = the objects of A that have j;  skip j if C is too small
//!         skip j if all of C have an attribute that is excluded or before j   (canonicity test)
//!         D = B + j + the later candidates that all of C have;  report (C, D)
//!         close_by_one(C, D, the later candidates outside D)
//! ```
//!
//! The last candidate is the most frequent one, and has the fewest others left to add. Taking it
//! first puts every concept after all that are above it.
//!
//! The visitor decides what is stored. Those of [`crate::itemsets`] also drop the canonicity test,
//! or prune more, and so find other kinds of sets.
//!
//! | Speed-up | Where |
//! |---|---|
//! | equal rows become weights, equal columns one attribute, rare ones come first | `prepare` |
//! | each concept gets a smaller table of its own (LCM) | `conditional` |
//! | rows that became equal are merged again (LCM) | `conditional::merge` |
//! | one pass meets a candidate with all columns (LCM's occurrence deliver) | `conditional::sparse`, `conditional::rows` |
//! | short rows of a narrow table are counted as bits | `conditional::narrow` |
//! | a candidate that must fail the canonicity test is not passed down (FCbO) | `prune_candidates`, `prune_and_sort_word` |
//! | an excluded attribute is dropped once it can hold no extent below | `conditional::bitset` |
//! | one machine word for each column, once 64 rows are left | `conditional::word` |
//! | subtrees run on all threads | `task`, `schedule` |

use std::ops::Range;

use super::conditional::{Database, Excluded};
use super::task::Search;
use super::visitor::{Intent, Visitor};
use crate::Result;
use crate::bits::Simd;

impl<S: Simd, V: Visitor> Search<'_, S, V> {
    /// Visits the concepts below the one that has `intent` and `database`, by way of `candidates`.
    /// `child` is a buffer for the conditional database of each child.
    #[inline(always)]
    pub(super) fn close_by_one(
        &mut self,
        database: &Database,
        intent: Intent,
        candidates: &mut Range<usize>,
        child: &mut Database,
    ) -> Result<()> {
        let (simd, max_len) = (self.simd, self.miner.max_intent_size);
        while let Some(candidate) = self.next_candidate(candidates) {
            let space = &mut self.worker.space;
            let support = database.intersect(simd, candidate, space)?;
            if support < space.min_support {
                continue;
            }
            // The canonicity test: such a closure is reached from that other attribute instead.
            if V::EXCLUDED != Excluded::Dropped
                && database.implies_earlier_attribute(simd, candidate, support, space)
            {
                continue;
            }
            space.ask_for_candidates(intent.len + 1 < max_len);
            database.close(simd, candidate, support, space, child)?;
            let len = intent.len + V::growth(self.miner, space.added());
            if len > max_len {
                continue;
            }
            let worker = &mut *self.worker;
            (worker.visitor).prune(&worker.path, database, candidate, child);
            let closure = self.report(database, candidate, child, intent, len, support)?;
            if len < max_len && child.n_candidates() > 0 {
                // This calls `close_by_one` on the child.
                self.descend(child, closure)?;
            }
        }
        Ok(())
    }
}

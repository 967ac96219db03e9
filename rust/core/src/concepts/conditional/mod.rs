//! Conditional databases: the part of the context that the search below one concept needs (Uno,
//! Kiyomi and Arimura 2004).
//!
//! The rows are the concept's objects, with equal ones merged into weights. The columns are of two
//! kinds. **Candidates** may still be added. **Excluded** attributes may not: they are kept only for
//! the canonicity test, which rejects a closure that holds one. A column that is too rare to matter
//! is dropped, so each child is smaller than its parent, and takes the representation that suits
//! its size and density:
//!
//! - [`sparse`]: each row lists its columns;
//! - [`bitset`]: each column is a long set of bits;
//! - [`word`]: each column is one machine word.
//!
//! # Order
//!
//! Candidates are sorted by support, rarest first, at the top and below each concept whose support
//! is above [`SORT_ABOVE`]; elsewhere they keep their parent's order. That rule names no
//! representation, so their choice can be tuned without changing the order of the results, which
//! unfinished result folders depend on.

mod bitset;
mod compaction;
mod maximal;
mod merge;
mod narrow;
mod rows;
mod sparse;
mod word;

pub(super) use rows::PIECE;
pub(super) use sparse::suits_bits;

use crate::bits::{BitMatrix, Simd, weigh};
use crate::{Result, SetList, memory};

const SORT_ABOVE: u32 = 64;
const WHAT: &str = "the search's working table";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Representation {
    #[default]
    Word,
    Bitset,
    Sparse,
}

/// What a database keeps of the excluded attributes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Excluded {
    /// Nothing, for a search with no canonicity test.
    Dropped,
    /// Enough to tell whether all rows of an extent have one.
    #[default]
    Common,
    /// Enough to tell how many rows of an extent have one.
    Counted,
}

/// Lets a test see which paths it has been down.
#[cfg(test)]
pub(super) struct Outline {
    pub representation: Representation,
    pub is_weighted: bool,
    pub height: usize,
    pub merged_at: usize,
}

/// It keeps the buffers of all representations, so that reusing it allocates nothing.
#[derive(Default)]
pub(crate) struct Database {
    representation: Representation,
    n_candidates: usize,
    word: word::Word,
    bitset: bitset::Bitset,
    sparse: sparse::Sparse,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Column {
    pub support: u32,
    /// The attribute, as numbered by [`super::prepare`].
    pub id: u32,
    /// Where the representation keeps its rows.
    pub slot: u32,
}

#[inline(always)]
fn sort_rarest_first(columns: &mut [Column]) {
    columns.sort_unstable_by_key(|column| u64::from(column.support) << 32 | u64::from(column.id));
}

/// One thread's buffers, and what the last [`Database::close`] found.
#[derive(Default)]
pub(crate) struct Workspace {
    excluded: Excluded,
    /// The least support of a concept.
    pub min_support: u32,
    /// The least support of a candidate of the next child.
    min_candidate_support: u32,
    /// Roughly the processor cycles spent. It is the same on every run and processor.
    pub work: u64,
    /// The attributes that the closure added, the generating one first.
    added: Vec<u32>,
    n_added: usize,
    columns: Vec<Column>,
    is_implied: Vec<bool>,
    delivery: rows::Delivery,
    sparse: sparse::Buffers,
    compaction: compaction::Compaction,
    merger: merge::Merger,
}

impl Workspace {
    pub fn new(excluded: Excluded) -> Self {
        Self {
            excluded,
            ..Self::default()
        }
    }

    /// The earlier candidates of a child, if they become its excluded attributes.
    #[inline(always)]
    fn to_exclude<'a, T>(&self, earlier: &'a [T]) -> &'a [T] {
        if self.excluded == Excluded::Dropped {
            &[]
        } else {
            earlier
        }
    }

    /// Whether the next child is to have candidates, or only its closure.
    #[inline(always)]
    pub fn ask_for_candidates(&mut self, is_wanted: bool) {
        self.min_candidate_support = if is_wanted || self.excluded == Excluded::Counted {
            self.min_support
        } else {
            u32::MAX
        };
    }

    #[inline(always)]
    pub fn added(&self) -> &[u32] {
        &self.added[..self.n_added]
    }

    #[inline(always)]
    fn start_closure(&mut self, generator: u32, most_others: usize) -> Result<()> {
        grow_to(&mut self.added, 1 + most_others)?[0] = generator;
        self.n_added = 1;
        Ok(())
    }

    #[inline(always)]
    fn add(&mut self, id: u32) {
        self.added[self.n_added] = id;
        self.n_added += 1;
    }
}

/// The first `len` entries of a buffer that only grows. They hold whatever was there.
#[inline(always)]
pub(super) fn grow_to<T: Copy + Default>(buffer: &mut Vec<T>, len: usize) -> Result<&mut [T]> {
    #[cold]
    fn grow<T: Copy + Default>(buffer: &mut Vec<T>, len: usize) -> Result<()> {
        memory::reserve(buffer, len - buffer.len(), WHAT)?;
        buffer.resize(len, T::default());
        Ok(())
    }
    if buffer.len() < len {
        grow(buffer, len)?;
    }
    Ok(&mut buffer[..len])
}

impl Database {
    /// The whole table, listed both ways. Its columns are the candidates, which are sorted.
    pub(super) fn from_lists(
        rows: SetList,
        columns: SetList,
        weights: Vec<u32>,
        candidates: Vec<Column>,
    ) -> Result<Self> {
        Ok(Self {
            representation: Representation::Sparse,
            n_candidates: candidates.len(),
            sparse: sparse::Sparse::new(rows, columns, weights, candidates)?,
            ..Self::default()
        })
    }

    /// The whole table from each row's candidates. The candidates are sorted.
    #[inline(always)]
    pub(super) fn from_bits<S: Simd>(
        simd: S,
        rows: &BitMatrix,
        weights: &[u32],
        candidates: Vec<Column>,
    ) -> Result<Self> {
        let mut table = Self::default();
        let mut merger = merge::Merger::default();
        merger.start(candidates.len(), 0, rows.n_rows(), Excluded::Dropped)?;
        for row in 0..rows.n_rows() {
            let words = merger.next_row();
            words.copy_from_slice(&rows.row(row)[..words.len()]);
            merger.add_row(weights.get(row).copied().unwrap_or(1));
        }
        merger.finish(simd, &candidates, 1, &mut table)?;
        table.bitset.link_chains();
        Ok(table)
    }

    #[inline(always)]
    pub fn n_candidates(&self) -> usize {
        self.n_candidates
    }

    #[inline(always)]
    pub fn id(&self, candidate: usize) -> u32 {
        match self.representation {
            Representation::Word => self.word.id(candidate),
            Representation::Bitset => self.bitset.id(candidate),
            Representation::Sparse => self.sparse.id(candidate),
        }
    }

    /// Drops the candidates whose ids fail `keeps`.
    #[inline(always)]
    pub fn retain(&mut self, mut keeps: impl FnMut(u32) -> bool) {
        let mut n_kept = 0;
        for candidate in 0..self.n_candidates {
            let is_kept = keeps(self.id(candidate));
            match self.representation {
                Representation::Word => {
                    self.word.candidates[n_kept] = self.word.candidates[candidate];
                    self.word.ids[n_kept] = self.word.ids[candidate];
                }
                Representation::Bitset => {
                    self.bitset.candidates[n_kept] = self.bitset.candidates[candidate];
                }
                Representation::Sparse if !is_kept => self.sparse.disable(candidate),
                Representation::Sparse => {}
            }
            n_kept += usize::from(is_kept || self.representation == Representation::Sparse);
        }
        self.n_candidates = n_kept;
        self.bitset.candidates.truncate(n_kept);
    }

    /// The ids of the later candidates whose rows all have `candidate`. Equal ones may be left out.
    #[inline(always)]
    pub fn inside(&self, candidate: usize, ids: &mut Vec<u32>) {
        ids.clear();
        // In the other representations, no later candidate is rarer.
        if self.representation == Representation::Word {
            let columns = &self.word.candidates[..self.n_candidates];
            for later in candidate + 1..columns.len() {
                if columns[later] & !columns[candidate] == 0 {
                    ids.push(self.word.ids[later]);
                }
            }
        }
    }

    #[cfg(test)]
    pub(super) fn outline(&self) -> Outline {
        Outline {
            representation: self.representation,
            is_weighted: match self.representation {
                Representation::Word => !self.word.planes.is_empty(),
                Representation::Bitset => !self.bitset.shifts.is_empty(),
                Representation::Sparse => false,
            },
            height: self.bitset.height,
            merged_at: self.bitset.merged_at,
        }
    }

    /// Intersects the extent with a candidate, for the next two steps. Returns the support.
    #[inline(always)]
    pub fn intersect<S: Simd>(
        &self,
        simd: S,
        candidate: usize,
        space: &mut Workspace,
    ) -> Result<u32> {
        space.work += 30;
        match self.representation {
            Representation::Word => Ok(weigh(self.word.candidates[candidate], &self.word.planes)),
            Representation::Bitset => Ok(self.bitset.candidates[candidate].support),
            Representation::Sparse => simd.compile(
                #[inline(always)]
                || self.sparse.deliver(simd, candidate, space),
            ),
        }
    }

    /// Whether all rows of that intersection have an excluded attribute, or an earlier candidate.
    #[inline(always)]
    pub fn implies_earlier_attribute<S: Simd>(
        &self,
        simd: S,
        candidate: usize,
        support: u32,
        space: &Workspace,
    ) -> bool {
        // As bits, no excluded attribute holds a candidate: such candidates were pruned.
        match self.representation {
            Representation::Word => {
                let columns = &self.word.candidates;
                simd.any_superset(&columns[..candidate], columns[candidate])
            }
            Representation::Bitset => self.bitset.equals_earlier_candidate(candidate),
            Representation::Sparse => self
                .sparse
                .implies_earlier_column(simd, candidate, support, space),
        }
    }

    /// Closes that intersection. It leaves the new attributes in `space`, and makes `child` the
    /// closure's conditional database.
    #[inline(always)]
    pub fn close<S: Simd>(
        &self,
        simd: S,
        candidate: usize,
        support: u32,
        space: &mut Workspace,
        child: &mut Database,
    ) -> Result<()> {
        child.n_candidates = 0;
        match self.representation {
            Representation::Word => {
                self.word
                    .close(simd, candidate..self.n_candidates, support, space, child)
            }
            Representation::Bitset => simd.compile(
                #[inline(always)]
                || self.bitset.close(simd, candidate, space, child),
            ),
            Representation::Sparse => simd.compile(
                #[inline(always)]
                || self.sparse.close(simd, candidate, space, child),
            ),
        }
    }
}

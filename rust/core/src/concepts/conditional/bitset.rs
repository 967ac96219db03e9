//! More than 64 rows of a dense table: a column is a run of vectors.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::{Column, Database, Excluded, Representation, Workspace, grow_to, sort_rarest_first};
use crate::Result;
use crate::bits::{self, BLOCK_WORDS, Block, Simd};

/// Merging a row costs about as much as visiting it in this many concepts.
const CONCEPTS_TO_REPAY_MERGING: f64 = 2000.0;

#[derive(Default)]
pub(super) struct Bitset {
    pub blocks: Vec<Block>,
    /// The blocks in one column.
    pub height: usize,
    /// The rows of a word weigh 2 to the power of its shift. Empty when every row weighs 1.
    pub shifts: Vec<Block>,
    pub candidates: Vec<Column>,
    pub excluded: Vec<Column>,
    /// The number of candidates when equal rows were last merged.
    pub merged_at: usize,
    /// See [`Bitset::link_chains`]. Empty below the top.
    supersets: Vec<Option<u32>>,
}

impl Bitset {
    pub fn id(&self, candidate: usize) -> u32 {
        self.candidates[candidate].id
    }

    #[inline(always)]
    pub fn column(&self, column: Column) -> &[Block] {
        &self.blocks[column.slot as usize * self.height..][..self.height]
    }

    #[inline(always)]
    pub fn words(&self, column: Column) -> &[u64] {
        cast_slice(self.column(column))
    }

    #[inline(always)]
    pub fn shift(&self, word: usize) -> u32 {
        cast_slice::<_, u64>(&self.shifts)
            .get(word)
            .map_or(0, |&shift| shift as u32)
    }

    /// The weight of the `rows` that have `column`.
    #[inline(always)]
    pub fn weigh_common(&self, rows: &[Block], column: Column) -> u32 {
        let mut weights = Block::EMPTY;
        for (index, (&rows, &column)) in rows.iter().zip(self.column(column)).enumerate() {
            weights = weights
                + ((rows & column).counts() << *self.shifts.get(index).unwrap_or(&Block::EMPTY));
        }
        weights.sum() as u32
    }

    /// No earlier candidate is more frequent, so only an equal one can hold this one.
    #[inline(always)]
    pub fn equals_earlier_candidate(&self, candidate: usize) -> bool {
        let column = self.candidates[candidate];
        for &sibling in self.candidates[..candidate].iter().rev() {
            if sibling.support != column.support {
                break;
            }
            if bits::is_subset(self.words(column), self.words(sibling)) {
                return true;
            }
        }
        false
    }

    #[inline(always)]
    pub fn close<S: Simd>(
        &self,
        simd: S,
        candidate: usize,
        space: &mut Workspace,
        child: &mut Database,
    ) -> Result<()> {
        let (siblings, later) = (
            space.to_exclude(&self.candidates[..candidate]),
            &self.candidates[candidate + 1..],
        );
        let generator = self.candidates[candidate];
        let support = generator.support;
        space.start_closure(generator.id, later.len())?;
        if later.is_empty() {
            return Ok(());
        }

        let span = occupied(self.column(generator));
        let (extent, height) = (&self.column(generator)[span.clone()], span.len());
        let shifts = self.shifts.get(span.clone()).unwrap_or_default();
        let below = &mut child.bitset;
        below.height = height;
        below.candidates.clear();
        below.excluded.clear();
        let mut n_slots = 0;
        let is_implied = grow_to(&mut space.is_implied, self.supersets.len())?;
        is_implied.fill(false);
        self.imply(candidate, is_implied);
        for (index, &column) in (candidate + 1..).zip(later) {
            if space.is_implied[..self.supersets.len()].get(index) == Some(&true) {
                space.add(column.id);
                self.imply(index, &mut space.is_implied);
                continue;
            }
            let out = &mut grow_to(&mut below.blocks, (n_slots + 1) * height)?[n_slots * height..];
            let rows = &self.column(column)[span.clone()];
            let weight = simd.intersect_and_weigh(extent, rows, shifts, out);
            if weight == support {
                space.add(column.id);
                self.imply(index, &mut space.is_implied);
            } else if weight >= space.min_candidate_support {
                below.candidates.push(Column {
                    support: weight,
                    id: column.id,
                    slot: n_slots as u32,
                });
                n_slots += 1;
            }
        }
        space.work += (later.len() * (10 + height)) as u64;

        if below.candidates.is_empty() {
            return Ok(());
        }

        // Every extent below holds the rows that have all candidates, so an attribute that lacks
        // one of those can reject no closure. In a dense table that leaves few.
        let core = grow_to(&mut space.compaction.blocks, height)?;
        if space.excluded == Excluded::Common {
            core.copy_from_slice(&below.blocks[..height]);
            for column in below.blocks[height..n_slots * height].chunks_exact(height) {
                bits::intersect(cast_slice_mut(core), cast_slice(column));
            }
        } else {
            core.fill(Block::EMPTY);
        }
        let filled = occupied(core);
        let core: &[u64] = cast_slice(&core[filled.clone()]);
        let is_lone = n_slots == 1 && space.excluded != Excluded::Counted;
        let mut n_met = 0;
        for &column in self.excluded.iter().chain(siblings) {
            let rows = &self.column(column)[span.clone()];
            if !bits::is_subset(core, cast_slice(&rows[filled.clone()])) {
                continue;
            }
            if is_lone {
                return Ok(());
            }
            n_met += 1;
            let out = &mut grow_to(&mut below.blocks, (n_slots + 1) * height)?[n_slots * height..];
            let weight = simd.intersect_and_weigh(extent, rows, shifts, out);
            if weight >= space.min_candidate_support {
                below.excluded.push(Column {
                    support: weight,
                    id: column.id,
                    slot: n_slots as u32,
                });
                n_slots += 1;
            }
        }
        space.work += (3 * (self.excluded.len() + siblings.len()) + n_met * (7 + height)) as u64;
        if is_lone {
            // It has no children, so nothing below reads the table.
            (child.representation, child.n_candidates) = (Representation::Bitset, 1);
            return Ok(());
        }
        below.shifts.clear();
        below.shifts.extend_from_slice(shifts);
        below.merged_at = self.merged_at;
        child.shrink_bitset(simd, cast_slice(extent), support, space)
    }

    /// Notes for each candidate one nearby that contains it. Ordinal scales make long chains of
    /// these, and a closure that holds one link then gets the rest without reading them.
    #[inline(always)]
    pub fn link_chains(&mut self) {
        const NEARBY: usize = 64;
        for (index, &candidate) in self.candidates.iter().enumerate() {
            let mut superset = None;
            for other in (index + 1..self.candidates.len()).take(NEARBY) {
                if bits::is_subset(self.words(candidate), self.words(self.candidates[other])) {
                    superset = Some(other as u32);
                    break;
                }
            }
            self.supersets.push(superset);
        }
    }

    #[inline(always)]
    fn imply(&self, candidate: usize, is_implied: &mut [bool]) {
        if let Some(&Some(superset)) = self.supersets.get(candidate) {
            is_implied[superset as usize] = true;
        }
    }

    /// A candidate inside an excluded attribute would fail here and everywhere below (FCbO).
    #[inline(always)]
    pub fn prune_candidates(&mut self, space: &mut Workspace) {
        if self.excluded.is_empty() {
            return;
        }
        space.work += 2 * (self.candidates.len() * self.excluded.len()) as u64;
        let (words, n_words): (&[u64], _) = (cast_slice(&self.blocks), self.height * BLOCK_WORDS);
        let mut n_kept = 0;
        'candidates: for candidate in 0..self.candidates.len() {
            let candidate = self.candidates[candidate];
            let rows = self.words(candidate);
            // One word nearly always settles it.
            let first = rows.iter().position(|&word| word != 0).unwrap_or(0);
            for &column in &self.excluded {
                if rows[first] & !words[column.slot as usize * n_words + first] == 0
                    && bits::is_subset(rows, self.words(column))
                {
                    continue 'candidates;
                }
            }
            self.candidates[n_kept] = candidate;
            n_kept += 1;
        }
        self.candidates.truncate(n_kept);
    }

    /// Whether enough concepts lie below to repay merging rows. The candidates are sorted.
    #[inline(always)]
    fn merging_pays(&self, support: u32, min_support: u32) -> bool {
        let n_candidates = self.candidates.len();
        // Rows become equal only as the columns that tell them apart go.
        if n_candidates < CONCEPTS_TO_REPAY_MERGING.log2() as usize
            || 4 * n_candidates > 3 * self.merged_at
            || self.height == 1
        {
            return false;
        }
        // Count the frequent sets as if all candidates were independent and like the median one.
        let share = f64::from(self.candidates[n_candidates / 2].support) / f64::from(support);
        let (mut support, mut n_sets, mut total) = (f64::from(support), 1.0, 0.0);
        for size in 0..n_candidates {
            support *= share;
            n_sets *= (n_candidates - size) as f64 / (size + 1) as f64;
            if support < f64::from(min_support) || total > CONCEPTS_TO_REPAY_MERGING {
                break;
            }
            total += n_sets;
        }
        total > CONCEPTS_TO_REPAY_MERGING
    }
}

/// From the first block that has a row to the last.
#[inline(always)]
fn occupied(column: &[Block]) -> Range<usize> {
    #[inline(always)]
    fn is_empty(block: &Block) -> bool {
        block.0.iter().fold(0, |rows, word| rows | word) == 0
    }
    let mut span = 0..column.len();
    while span.len() > 1 && is_empty(&column[span.start]) {
        span.start += 1;
    }
    while span.len() > 1 && is_empty(&column[span.end - 1]) {
        span.end -= 1;
    }
    span
}

impl Database {
    /// Finishes the bitset representation, packing it smaller if that pays. `extent` holds its rows.
    #[inline(always)]
    fn shrink_bitset<S: Simd>(
        &mut self,
        simd: S,
        extent: &[u64],
        support: u32,
        space: &mut Workspace,
    ) -> Result<()> {
        let n_rows = if self.bitset.shifts.is_empty() {
            support as usize
        } else {
            bits::count(extent)
        };
        if n_rows <= 64 {
            return simd.compile(
                #[inline(always)]
                || self.compact_to_word(simd, extent, support, space),
            );
        }
        let table = &mut self.bitset;
        table.prune_candidates(space);
        sort_rarest_first(&mut table.candidates);
        (self.representation, self.n_candidates) = (Representation::Bitset, table.candidates.len());

        // Extracting a word's rows costs what a few passes over a whole block do.
        let blocks_saved = table
            .height
            .saturating_sub(n_rows.div_ceil(64 * BLOCK_WORDS));
        let compaction_pays = blocks_saved * self.n_candidates.min(24) >= 8 * table.height;
        let merging_pays = table.merging_pays(support, space.min_candidate_support);
        if !compaction_pays && !merging_pays {
            return Ok(());
        }
        simd.compile(
            #[inline(always)]
            || {
                if compaction_pays {
                    space.work += space.compaction.apply(simd, extent, &mut self.bitset)?;
                }
                if merging_pays {
                    self.merge_bitset(simd, space)?;
                }
                Ok(())
            },
        )
    }
}

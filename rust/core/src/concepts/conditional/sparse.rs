//! A sparse table: each row lists its columns, and each candidate its rows.
//!
//! One pass over a candidate's rows meets it with every other column at once, which is LCM's
//! occurrence deliver. All later steps read only the columns that it found frequent.

use bytemuck::cast_slice_mut;

use super::maximal::any_frequent;
use super::narrow::NarrowRows;
use super::rows::{PIECE, Rows};
use super::{
    Column, Database, Excluded, Representation, WHAT, Workspace, grow_to, sort_rarest_first,
};
use crate::bits::{
    BLOCK_BITS, BLOCK_WORDS, Block, Filtered, SLACK, Simd, SupportFilter, set_planes,
};
use crate::{Result, SetList, memory};

/// The rows that are tried first, where only the canonicity test is needed.
const SAMPLE: usize = 8;

/// Whether bits are quicker than lists. Lists cost in proportion to both shares of ones.
pub(in crate::concepts) fn suits_bits(candidate_density: f64, density: f64) -> bool {
    candidate_density * density > 1.0 / 200.0
}

/// Columns are numbered by position: the excluded attributes, then the candidates in order.
#[derive(Default)]
pub(super) struct Sparse {
    rows: Rows,
    narrow: NarrowRows,
    n_excluded: usize,
    candidates: Vec<Column>,
    /// Column `j` has the rows `occurrences[starts[j]..starts[j + 1]]`.
    starts: Vec<usize>,
    occurrences: Vec<u32>,
}

/// What closing a candidate keeps between its steps.
#[derive(Default)]
pub(super) struct Buffers {
    /// With at most 64 rows: the extent, and the columns on each side of the candidate.
    extent: u64,
    earlier: Vec<u64>,
    n_earlier: usize,
    later: Vec<(u32, u64)>,
    n_later: usize,
    sorted: Vec<u64>,
    ids: Vec<u32>,
    /// With more: each column's position in the child, plus one. Between uses, all are zero.
    positions: Vec<u32>,
    n_rows: Vec<u32>,
}

impl Sparse {
    /// One table, listed both ways. Its columns are the candidates.
    pub fn new(
        rows: SetList,
        columns: SetList,
        weights: Vec<u32>,
        candidates: Vec<Column>,
    ) -> Result<Self> {
        let (starts, occurrences) = columns.into_parts();
        let (offsets, mut columns) = rows.into_parts();
        memory::reserve(&mut columns, PIECE, WHAT)?;
        columns.extend([0; PIECE]);
        let rows = Rows {
            offsets,
            columns,
            weights,
            n_columns: candidates.len(),
        };
        Ok(Self {
            rows,
            narrow: NarrowRows::default(),
            n_excluded: 0,
            candidates,
            starts,
            occurrences,
        })
    }

    #[inline(always)]
    pub fn id(&self, candidate: usize) -> u32 {
        self.candidates[candidate].id
    }

    /// Makes the search skip a candidate. The rows know it by its position, so it cannot go.
    pub fn disable(&mut self, candidate: usize) {
        self.candidates[candidate].support = 0;
    }

    #[inline(always)]
    fn rows_of(&self, candidate: usize) -> &[u32] {
        let column = self.n_excluded + candidate;
        &self.occurrences[self.starts[column]..self.starts[column + 1]]
    }

    /// Meets a frequent candidate with every column. Returns its support.
    #[inline(always)]
    pub fn deliver<S: Simd>(
        &self,
        simd: S,
        candidate: usize,
        space: &mut Workspace,
    ) -> Result<u32> {
        let (rows, support) = (self.rows_of(candidate), self.candidates[candidate].support);
        if support < space.min_support {
            return Ok(support);
        }
        let (delivery, out) = (&mut space.delivery, &mut space.sparse);
        // The last candidate has the most rows, and needs only the canonicity test. A few rows
        // nearly always show that it passes.
        let is_last = candidate + 1 == self.candidates.len() && space.excluded != Excluded::Counted;
        if is_last && rows.len() > 2 * SAMPLE {
            delivery.gather(simd, &self.rows, &rows[..SAMPLE], 0)?;
            delivery.sum_bits(self.rows.n_columns, SAMPLE as u32, false)?;
            if delivery.sums().len() == 1 {
                (out.n_earlier, out.n_later) = (0, 0);
                return Ok(support);
            }
        }
        if rows.len() > 64 {
            delivery.gather(simd, &self.rows, rows, support)?;
            space.work += 70 + 8 * delivery.n_ones as u64;
            delivery.sum_weights(self.rows.n_columns, space.min_support)?;
            return Ok(support);
        }
        let extra_weight = support - rows.len() as u32;
        let min_rows = space.min_support.saturating_sub(extra_weight).max(1);
        let generator = (self.n_excluded + candidate) as u32;
        let earlier = grow_to(&mut out.earlier, self.rows.n_columns + 1)?;
        let later = grow_to(&mut out.later, self.rows.n_columns + 1)?;
        let (mut n_earlier, mut n_later) = (0, 0);
        let mut sort_out = |column, rows| {
            (earlier[n_earlier], later[n_later]) = (rows, (column, rows));
            n_earlier += usize::from(column < generator);
            n_later += usize::from(column > generator);
        };

        // Both ways give the same columns in the same order, and so count as the same work.
        let (narrow, counts) = (&self.narrow, space.excluded == Excluded::Counted);
        if narrow.is_used()
            && narrow.deliver(simd, rows, min_rows, generator, counts, &mut sort_out)
        {
            delivery.weigh(&self.rows, rows, support)?;
        } else {
            delivery.gather(simd, &self.rows, rows, support)?;
            delivery.sum_bits(self.rows.n_columns, min_rows, narrow.is_used())?;
            (delivery.sums()).for_each(|(column, rows)| sort_out(column, rows));
        }
        let n_ones = if narrow.is_used() {
            rows.len() * narrow.row_len
        } else {
            delivery.n_ones
        };
        space.work += 70 + 8 * n_ones as u64;
        (out.n_earlier, out.n_later, out.extent) =
            (n_earlier, n_later, u64::MAX >> (64 - rows.len()));
        Ok(support)
    }

    #[inline(always)]
    pub fn implies_earlier_column<S: Simd>(
        &self,
        simd: S,
        candidate: usize,
        support: u32,
        space: &Workspace,
    ) -> bool {
        if self.rows_of(candidate).len() <= 64 {
            let Buffers {
                earlier,
                n_earlier,
                extent,
                ..
            } = &space.sparse;
            return simd.any_superset(&earlier[..*n_earlier], *extent);
        }
        let generator = (self.n_excluded + candidate) as u32;
        let implies = |(column, sum)| ((sum >> 32) as u32 == support) & (column < generator);
        space.delivery.sums().any(implies)
    }

    /// After [`Sparse::close`]: whether a column before the candidate is frequent among its rows.
    #[inline(always)]
    pub fn has_frequent_earlier_column(
        &self,
        candidate: usize,
        space: &Workspace,
        child: &Database,
    ) -> bool {
        if self.rows_of(candidate).len() <= 64 {
            let Buffers {
                earlier,
                n_earlier,
                extent,
                ..
            } = &space.sparse;
            return any_frequent(
                &earlier[..*n_earlier],
                *extent,
                &child.word.planes,
                space.min_support,
            );
        }
        child.sparse.n_excluded > 0
    }

    #[inline(always)]
    pub fn close<S: Simd>(
        &self,
        simd: S,
        candidate: usize,
        space: &mut Workspace,
        child: &mut Database,
    ) -> Result<()> {
        let Column { support, id, .. } = self.candidates[candidate];
        space.start_closure(id, self.candidates.len() + SLACK)?;
        match self.rows_of(candidate).len() {
            ..=64 => self.close_few_rows(simd, support, space, child),
            n_rows => self.close_many_rows(simd, candidate, n_rows, space, child),
        }
    }

    /// With a bit for each row, the sums are columns of one word.
    #[inline(always)]
    fn close_few_rows<S: Simd>(
        &self,
        simd: S,
        support: u32,
        space: &mut Workspace,
        child: &mut Database,
    ) -> Result<()> {
        let (table, found) = (&mut child.word, &mut space.sparse);
        set_planes(&space.delivery.weights, &mut table.planes);
        let later = &mut found.later[..found.n_later];
        if later.is_empty() {
            return Ok(());
        }
        later.sort_unstable_by_key(|&(column, _)| column);
        let sorted = grow_to(&mut found.sorted, later.len())?;
        let ids = grow_to(&mut found.ids, later.len())?;
        for (index, &(column, rows)) in later.iter().enumerate() {
            (sorted[index], ids[index]) = (rows, self.id(column as usize - self.n_excluded));
        }

        let filter = SupportFilter::new(found.extent, space.min_candidate_support, &table.planes);
        let out = Filtered {
            columns: grow_to(&mut table.candidates, later.len() + SLACK)?,
            ids: grow_to(&mut table.ids, later.len() + SLACK)?,
            full_ids: &mut space.added[1..],
        };
        let (n_candidates, n_full) = simd.filter_with_ids(sorted, ids, filter, out);
        (child.n_candidates, space.n_added) = (n_candidates, 1 + n_full);
        if n_candidates == 0 {
            return Ok(());
        }
        let excluded = space.to_exclude(&space.sparse.earlier[..space.sparse.n_earlier]);
        let kept = grow_to(&mut table.excluded, excluded.len() + SLACK)?;
        table.n_excluded = simd.filter_columns(excluded, filter, kept);
        child.prune_and_sort_word(simd, support, space)
    }

    #[inline(always)]
    fn close_many_rows<S: Simd>(
        &self,
        simd: S,
        candidate: usize,
        n_rows: usize,
        space: &mut Workspace,
        child: &mut Database,
    ) -> Result<()> {
        let (generator, support) = (
            self.n_excluded + candidate,
            self.candidates[candidate].support,
        );
        let below = &mut child.sparse;
        let (excluded, counts) = (&mut space.columns, &mut space.sparse.n_rows);
        let counts = grow_to(counts, self.rows.n_columns)?;
        below.candidates.clear();
        excluded.clear();
        let mut candidate_ones = 0;
        for (slot, sum) in space.delivery.sums() {
            let mut column = Column {
                support: (sum >> 32) as u32,
                id: 0,
                slot,
            };
            counts[slot as usize] = sum as u32;
            if (slot as usize) < generator {
                if space.excluded != Excluded::Dropped {
                    excluded.push(column);
                }
            } else if slot as usize > generator {
                column.id = self.id(slot as usize - self.n_excluded);
                if column.support == support {
                    space.added[space.n_added] = column.id;
                    space.n_added += 1;
                } else if column.support >= space.min_candidate_support {
                    below.candidates.push(column);
                    candidate_ones += sum as u32 as usize;
                }
            }
        }
        if let [only] = below.candidates[..]
            && space.excluded == Excluded::Common
        {
            // A lone candidate has no children, and no rarer attribute can hold it.
            excluded.retain(|column| column.support >= only.support);
        }
        let excluded_ones: usize = excluded
            .iter()
            .map(|column| counts[column.slot as usize] as usize)
            .sum();
        let (n_excluded, n_candidates) = (excluded.len(), below.candidates.len());
        below.n_excluded = n_excluded;
        if n_candidates == 0 {
            return Ok(());
        }
        sort_rarest_first(&mut below.candidates);

        let n_columns = n_excluded + n_candidates;
        let columns = excluded.iter().chain(&below.candidates);
        let positions = grow_to(&mut space.sparse.positions, self.rows.n_columns + 1)?;

        // Each start is written one place late, so that filling moves it to its final value.
        let (starts, mut start) = (grow_to(&mut below.starts, n_columns + 1)?, 0);
        for (position, column) in (1..).zip(columns.clone()) {
            (positions[column.slot as usize], starts[position as usize]) = (position, start);
            start += counts[column.slot as usize] as usize;
        }
        space.delivery.project(simd, positions);
        columns.for_each(|column| positions[column.slot as usize] = 0);

        let candidate_cells = n_candidates * n_rows.min(candidate_ones);
        let density = (excluded_ones + candidate_ones) as f64 / (n_columns * n_rows) as f64;
        child.n_candidates = n_candidates;
        if !suits_bits(candidate_ones as f64 / candidate_cells as f64, density) {
            child.representation = Representation::Sparse;
            return below.fill(simd, space, n_rows, n_columns);
        }
        if space.delivery.weights.is_empty() {
            child.bits_from_ones(n_rows, space)?;
        } else {
            child.bits_from_weighted_rows(simd, space)?;
            if child.representation == Representation::Word {
                return child.prune_and_sort_word(simd, support, space);
            }
        }
        child.bitset.prune_candidates(space);
        child.n_candidates = child.bitset.candidates.len();
        Ok(())
    }

    /// Takes the projected ones as its rows, and lists the rows of each column.
    #[inline(always)]
    fn fill<S: Simd>(
        &mut self,
        simd: S,
        space: &Workspace,
        n_rows: usize,
        n_columns: usize,
    ) -> Result<()> {
        let delivery = &space.delivery;
        let has_short_columns = self.candidates[self.candidates.len() / 2].support <= 64;
        (self.narrow).fill(simd, delivery, (n_rows, n_columns), has_short_columns)?;
        let columns = &delivery.columns[..delivery.n_ones + PIECE];
        grow_to(&mut self.rows.columns, columns.len())?.copy_from_slice(columns);
        self.rows.weights.clone_from(&delivery.weights);
        self.rows.n_columns = n_columns;
        delivery.write_offsets(grow_to(&mut self.rows.offsets, n_rows + 1)?);
        let (occurrences, ends) = (
            grow_to(&mut self.occurrences, delivery.n_ones)?,
            &mut self.starts[1..],
        );
        delivery.for_each(
            #[inline(always)]
            |column, row| {
                let end = ends[column];
                ends[column] = end + 1;
                occurrences[end] = row;
            },
        );
        Ok(())
    }
}

/// Two ways from the projected ones to bits. The candidates are in `self.sparse`, and the excluded
/// attributes in `space.columns`.
impl Database {
    #[inline(always)]
    fn bits_from_ones(&mut self, n_rows: usize, space: &mut Workspace) -> Result<()> {
        let (table, candidates) = (&mut self.bitset, &self.sparse.candidates);
        let (height, n_excluded) = (n_rows.div_ceil(BLOCK_BITS), space.columns.len());
        let blocks = grow_to(&mut table.blocks, (n_excluded + candidates.len()) * height)?;
        blocks.fill(Block::EMPTY);
        let words: &mut [u64] = cast_slice_mut(blocks);
        space.delivery.for_each(
            #[inline(always)]
            |column, row| {
                words[column * height * BLOCK_WORDS + row as usize / 64] |= 1 << (row % 64)
            },
        );
        let numbered = |(&column, slot): (&Column, u32)| Column { slot, ..column };
        table.excluded.clear();
        table
            .excluded
            .extend(space.columns.iter().zip(0..).map(numbered));
        table.candidates.clear();
        table
            .candidates
            .extend(candidates.iter().zip(n_excluded as u32..).map(numbered));
        table.shifts.clear();
        (table.height, table.merged_at) = (height, 2 * candidates.len());
        self.representation = Representation::Bitset;
        Ok(())
    }

    #[inline(always)]
    fn bits_from_weighted_rows<S: Simd>(&mut self, simd: S, space: &mut Workspace) -> Result<()> {
        let (n_excluded, n_candidates) = (space.columns.len(), self.n_candidates);
        let (merger, delivery) = (&mut space.merger, &space.delivery);
        merger.start(
            n_candidates,
            n_excluded,
            delivery.weights.len(),
            space.excluded,
        )?;
        let offsets = grow_to(&mut self.sparse.rows.offsets, delivery.weights.len() + 1)?;
        delivery.write_offsets(offsets);
        for (&weight, ends) in delivery.weights.iter().zip(offsets.windows(2)) {
            let words = merger.next_row();
            words.fill(0);
            for &column in &delivery.columns[ends[0]..ends[1]] {
                // The merger wants the candidates first.
                let column = column as usize;
                let bit = column.wrapping_sub(n_excluded).min(column + n_candidates);
                words[bit / 64] |= 1 << (bit % 64);
            }
            merger.add_row(weight);
        }
        space.work += merger.cost(delivery.weights.len());
        let candidates = grow_to(&mut space.columns, n_candidates)?;
        candidates.copy_from_slice(&self.sparse.candidates);
        merger.finish(simd, candidates, space.min_candidate_support, self)
    }
}

//! The rows of a sparse table with few columns, as bits.
//!
//! Delivering a row from its list costs a few cycles for each of its ones. As bits, a few vector
//! instructions count all columns at once, and only the frequent ones are then taken out.

use bytemuck::cast_slice_mut;

use super::grow_to;
use super::rows::Delivery;
use crate::Result;
use crate::bits::{self, BLOCK_BITS, BLOCK_WORDS, Block, Simd, transpose_tile};

const MOST_BLOCKS: usize = 4;
/// A block of a row costs as much as so many ones.
const ONES_PER_BLOCK: usize = 3;

#[derive(Default)]
pub(super) struct NarrowRows {
    blocks: Vec<Block>,
    /// The blocks in one row, or 0 if the table is too wide for its ones.
    width: usize,
    /// The ones in a typical row.
    pub row_len: usize,
}

impl NarrowRows {
    #[inline(always)]
    pub fn is_used(&self) -> bool {
        self.width > 0
    }

    /// Takes the projected ones as its rows, if that pays. Only columns of at most 64 rows gain.
    #[inline(always)]
    pub fn fill<S: Simd>(
        &mut self,
        simd: S,
        ones: &Delivery,
        (n_rows, n_columns): (usize, usize),
        has_short_columns: bool,
    ) -> Result<()> {
        let width = n_columns.div_ceil(BLOCK_BITS);
        self.row_len = ones.n_ones.div_ceil(n_rows);
        let pays = has_short_columns && width <= MOST_BLOCKS.min(self.row_len / ONES_PER_BLOCK);
        self.width = if pays { width } else { 0 };
        if !pays || simd.extract(0, 0).is_none() {
            return Ok(());
        }
        let blocks = grow_to(&mut self.blocks, n_rows * width)?;
        blocks.fill(Block::EMPTY);
        let words: &mut [u64] = cast_slice_mut(blocks);
        ones.for_each(
            #[inline(always)]
            |column, row| bits::insert(words, row as usize * width * BLOCK_BITS + column),
        );
        Ok(())
    }

    /// Gives `visit` each column that `min_rows` of at most 64 `rows` have, in order, with a bit
    /// for each row. Where lists are quicker, it does nothing and returns false.
    ///
    /// With no such column after `generator` there are no children. Unless the caller
    /// `counts_excluded`, it then gets only the columns that all rows have.
    #[inline(always)]
    pub fn deliver<S: Simd>(
        &self,
        simd: S,
        rows: &[u32],
        min_rows: u32,
        generator: u32,
        counts_excluded: bool,
        mut visit: impl FnMut(u32, u64),
    ) -> bool {
        if simd.extract(0, 0).is_none() {
            return false;
        }
        let (mut frequent, mut common) = ([Block::EMPTY; MOST_BLOCKS], [Block::EMPTY; MOST_BLOCKS]);
        for place in 0..self.width {
            // Entry `k` has the columns that more than `k` rows have.
            let (mut seen, mut all) = ([Block::EMPTY; 4], !Block::EMPTY);
            for &row in rows {
                let row = self.blocks[row as usize * self.width + place];
                seen[3] = seen[3] | seen[2] & row;
                seen[2] = seen[2] | seen[1] & row;
                seen[1] = seen[1] | seen[0] & row;
                (seen[0], all) = (seen[0] | row, all & row);
            }
            (frequent[place], common[place]) = (seen[min_rows.min(4) as usize - 1], all);
        }
        let words: &[u64] = bytemuck::cast_slice(&frequent[..self.width]);
        let (word, bit) = (generator as usize / 64, generator % 64);
        let later =
            (words[word + 1..].iter()).fold(words[word] >> bit >> 1, |any, word| any | word);
        if later == 0 && !counts_excluded {
            let common = bytemuck::cast_slice(&common[..self.width]);
            bits::members(common).for_each(|column| visit(column, u64::MAX >> (64 - rows.len())));
            return true;
        }
        if bits::count(words) > 64 {
            return false;
        }

        let (mut tile, mut n_taken) = ([0; 64], 0);
        for (place, masks) in frequent[..self.width].iter().enumerate() {
            let mut shifts = [0; BLOCK_WORDS];
            for (shift, mask) in shifts.iter_mut().zip(masks.0) {
                (*shift, n_taken) = (n_taken % 64, n_taken + mask.count_ones());
            }
            for (taken, &row) in tile.iter_mut().zip(rows) {
                let row = &self.blocks[row as usize * self.width + place];
                for (word, shift) in shifts.into_iter().enumerate() {
                    *taken |= simd.extract(row.0[word], masks.0[word]).unwrap_or(0) << shift;
                }
            }
        }
        transpose_tile(&mut tile);
        for (column, rows) in bits::members(words).zip(tile) {
            if rows.count_ones() >= min_rows {
                visit(column, rows);
            }
        }
        true
    }
}

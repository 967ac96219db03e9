//! Many frequent itemsets in one record: LCM's hypercube decomposition (Uno, Kiyomi and Arimura
//! 2004).
//!
//! An attribute that all objects of a set have is a *perfect extension*: adding it keeps the
//! support. So a set with `k` of them stands for `2^k` sets. They are spelled out only when they
//! are wanted, in the order of a binary counter, so that any stretch of them can be taken.

use std::ops::Range;

use super::visitor::{LANES, insert};
use crate::Result;
use crate::bits::vectorized;

/// An entry of a [`Hypercube`]. Entries sort as their attributes do.
#[inline(always)]
pub(crate) fn entry(attribute: u32, is_optional: bool) -> u32 {
    attribute << 1 | u32::from(is_optional)
}

/// The sets that have all required entries, and up to `most_chosen` of the optional ones.
#[derive(Clone, Copy)]
pub(crate) struct Hypercube<'a> {
    entries: &'a [u32],
    pub n_optional: usize,
    pub most_chosen: usize,
}

/// The subsets of `n` things with at most `most` members, or `u64::MAX` if there are more.
#[inline]
pub(crate) fn n_subsets(n: usize, most: usize) -> u64 {
    if most >= n {
        return if n < 64 { 1 << n } else { u64::MAX };
    }
    let (mut of_size, mut total) = (1u128, 1u128);
    for size in 0..most {
        of_size = of_size * (n - size) as u128 / (size + 1) as u128;
        total += of_size;
        if total > u64::MAX.into() {
            return u64::MAX;
        }
    }
    total as u64
}

impl<'a> Hypercube<'a> {
    #[inline]
    pub fn new(entries: &'a [u32], max_size: usize) -> Self {
        let n_optional = entries.iter().map(|entry| entry & 1).sum::<u32>() as usize;
        let most_chosen = n_optional.min(max_size - (entries.len() - n_optional));
        Self {
            entries,
            n_optional,
            most_chosen,
        }
    }

    #[inline]
    pub fn n_sets(self) -> u64 {
        n_subsets(self.n_optional, self.most_chosen)
    }

    /// The total size of the first `n_sets` sets.
    pub fn n_items_before(self, mut n_sets: u64) -> u64 {
        // They are the sets of some smaller cubes, each with the attributes chosen so far.
        let (mut n_items, mut size) = (0, self.entries.len() - self.n_optional);
        let mut most = self.most_chosen;
        while n_sets > 0 {
            (n_items, n_sets) = (n_items + size as u64, n_sets - 1);
            (size, most) = (size + 1, most.saturating_sub(1));
            let mut place = 0;
            while let Some(rest) = n_sets.checked_sub(n_subsets(place, most)) {
                n_items += total_size(size, place, most);
                (n_sets, place) = (rest, place + 1);
            }
        }
        n_items
    }

    /// The total size of the sets, or `u64::MAX` if that is more.
    pub fn n_items(self) -> u64 {
        let n_required = self.entries.len() - self.n_optional;
        total_size(n_required, self.n_optional, self.most_chosen)
    }
}

/// Of the sets that have `n_required` members and up to `most` of `n_optional` others.
#[inline]
fn total_size(n_required: usize, n_optional: usize, most: usize) -> u64 {
    let with_each = match most.min(n_optional) {
        0 => 0,
        most => n_subsets(n_optional - 1, most - 1),
    };
    (n_subsets(n_optional, most).saturating_mul(n_required as u64))
        .saturating_add(with_each.saturating_mul(n_optional as u64))
}

/// Buffers for spelling out hypercubes.
#[derive(Default)]
pub(super) struct Expander {
    optional: Vec<u32>,
    /// The places in `optional` of the current set's attributes, descending.
    chosen: Vec<usize>,
    /// For each `i`, the sorted set that has the first `i` of those.
    sets: Vec<u32>,
}

impl Expander {
    /// Gives `out` a range of the sets of `cube`.
    pub fn expand(
        &mut self,
        cube: Hypercube<'_>,
        range: Range<u64>,
        mut out: impl FnMut(&[u32]) -> Result<()>,
    ) -> Result<()> {
        if cube.n_optional == 0 {
            self.sets.clear();
            self.sets
                .extend(cube.entries.iter().map(|entry| entry >> 1));
            return out(&self.sets);
        }
        let Self {
            optional,
            chosen,
            sets,
        } = self;
        // A set with 64 optional attributes comes after 2^64 - 1 others.
        let n_required = cube.entries.len() - cube.n_optional;
        let depth = cube.most_chosen.min(64);
        let stride = n_required + depth + LANES + 1;
        sets.resize(sets.len().max((depth + 1) * stride + 1), 0);
        optional.resize(optional.len().max(cube.n_optional + 1), 0);
        let mut n_optional = 0;
        for (index, &entry) in cube.entries.iter().enumerate() {
            (sets[1 + index - n_optional], optional[n_optional]) = (entry >> 1, entry >> 1);
            n_optional += entry as usize & 1;
        }

        chosen.clear();
        let mut rank = range.start;
        while rank > 0 {
            rank -= 1;
            let mut place = 0;
            while let Some(rest) =
                rank.checked_sub(n_subsets(place, cube.most_chosen - chosen.len() - 1))
            {
                (rank, place) = (rest, place + 1);
            }
            chosen.push(place);
        }

        let set = |level: usize| 1 + level * stride..1 + level * stride + n_required + level;
        vectorized(
            #[inline(always)]
            || {
                let mut n_written = 0;
                for _ in range {
                    for level in n_written..chosen.len() {
                        insert(
                            sets,
                            set(level),
                            optional[chosen[level]],
                            set(level + 1).start,
                        );
                    }
                    out(&sets[set(chosen.len())])?;
                    let limit = |chosen: &[usize]| chosen.last().copied().unwrap_or(n_optional);
                    let mut next = 0;
                    while chosen.len() == cube.most_chosen || next == limit(chosen) {
                        let Some(last) = chosen.pop() else {
                            return Ok(());
                        };
                        next = last + 1;
                    }
                    n_written = chosen.len();
                    chosen.push(next);
                }
                Ok(())
            },
        )
    }
}

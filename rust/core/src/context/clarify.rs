//! Clarification: equal rows become one row, whose weight is their number. To clarify the
//! attributes, clarify the transposed context.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash};

use hashbrown::hash_table::{Entry, HashTable};

use super::{Context, Incidence, SetList, Sets, Storage};
use crate::job::check_pass;
use crate::{Result, memory};

/// Rows in classes of equal ones. The classes are numbered in order of their first rows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RowPartition {
    pub class_of_row: Vec<u32>,
    pub first_rows: Vec<u32>,
    pub sizes: Vec<u32>,
}

impl RowPartition {
    /// Groups the rows `0..n_rows` by their keys.
    pub fn by_key<K: Hash + Eq>(n_rows: usize, key: impl Fn(usize) -> K) -> Result<Self> {
        let hasher = foldhash::fast::FixedState::default();
        let mut classes = Self::default();
        const WHAT: &str = "the row classes";
        memory::reserve(&mut classes.class_of_row, n_rows, WHAT)?;
        // Half of each hash is kept, so that more of the table stays in the cache.
        let mut seen: HashTable<(u32, u32)> = HashTable::new();
        let widened = |&(hash, _): &(u32, u32)| u64::from(hash) << 32 | u64::from(hash);
        for row in 0..n_rows {
            check_pass(row)?;
            if seen.len() == seen.capacity() {
                let more = n_rows.min(100_000).max(seen.len());
                seen.try_reserve(more, widened)
                    .map_err(|_| memory::refusal(WHAT, 2 * more * size_of::<(u32, u32)>()))?;
            }
            let hash = hasher.hash_one(key(row)) as u32;
            let is_equal = |&(other, class): &(u32, u32)| {
                other == hash && key(classes.first_rows[class as usize] as usize) == key(row)
            };
            let class = match seen.entry(widened(&(hash, 0)), is_equal, widened) {
                Entry::Occupied(entry) => entry.get().1,
                Entry::Vacant(entry) => {
                    let class = classes.sizes.len() as u32;
                    entry.insert((hash, class));
                    memory::reserve(&mut classes.first_rows, 1, WHAT)?;
                    memory::reserve(&mut classes.sizes, 1, WHAT)?;
                    classes.first_rows.push(row as u32);
                    classes.sizes.push(0);
                    class
                }
            };
            classes.sizes[class as usize] += 1;
            classes.class_of_row.push(class);
        }
        Ok(classes)
    }

    /// Each row in a class of its own.
    pub fn singletons(n_rows: usize) -> Self {
        Self {
            class_of_row: (0..n_rows as u32).collect(),
            first_rows: (0..n_rows as u32).collect(),
            sizes: vec![1; n_rows],
        }
    }

    /// The rows of each class, ascending.
    pub fn members(&self) -> Result<SetList> {
        let one_each: Vec<usize> = (0..=self.class_of_row.len()).collect();
        Sets::new(&one_each, &self.class_of_row, self.sizes.len())?.transposed(self.sizes.len())
    }
}

impl Incidence {
    pub fn equal_rows(&self) -> Result<RowPartition> {
        match self.storage() {
            Storage::Bits(matrix) => RowPartition::by_key(matrix.n_rows(), |row| matrix.row(row)),
            Storage::Lists(lists) => RowPartition::by_key(lists.len(), |row| lists.get(row)),
        }
    }

    /// Whether merging the equal rows of a long table seems to keep three ones in four. Rows are
    /// sampled by their content, so that equal ones are sampled together.
    pub(crate) fn has_mostly_distinct_rows(&self) -> Result<bool> {
        const ONE_IN: usize = 16;
        let mix =
            |key: u64, part: u64| (key.rotate_left(23) ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let key = |row: usize| match self.storage() {
            Storage::Bits(matrix) => matrix.row(row).iter().copied().fold(1, mix),
            Storage::Lists(lists) => {
                let row = lists.get(row);
                let at = |place: usize| row.get(place).map_or(0, |&column| column.into());
                [at(0), at(row.len() / 2), at(row.len().wrapping_sub(1))]
                    .into_iter()
                    .fold(row.len() as u64, mix)
            }
        };
        if self.n_rows() < 256 * ONE_IN {
            return Ok(false);
        }
        let mut sample = Vec::new();
        for row in (0..self.n_rows()).filter(|&row| key(row) < u64::MAX / ONE_IN as u64) {
            memory::reserve(&mut sample, 1, "the row classes")?;
            sample.push(row as u32);
        }
        let distinct = self.equal_among(&sample)?.first_rows;
        let size = |&at: &u32| self.row(sample[at as usize] as usize).count();
        Ok(4 * ONE_IN * distinct.iter().map(size).sum::<usize>() >= 3 * self.n_ones())
    }

    /// Which of `rows` are equal. The classes refer to positions in `rows`.
    pub fn equal_among(&self, rows: &[u32]) -> Result<RowPartition> {
        match self.storage() {
            Storage::Bits(matrix) => {
                RowPartition::by_key(rows.len(), |at| matrix.row(rows[at] as usize))
            }
            Storage::Lists(lists) => {
                RowPartition::by_key(rows.len(), |at| lists.get(rows[at] as usize))
            }
        }
    }
}

impl Context {
    /// Keeps the first object of each class of equal ones. Objects with different `keys`, if there
    /// are any, stay apart. Unless the merge `pays`, each object is a class of its own.
    pub fn clarify_objects(
        &self,
        keys: &[u32],
        pays: impl FnOnce(&RowPartition) -> bool,
    ) -> Result<(RowPartition, Cow<'_, Self>)> {
        let mut objects = self.rows().equal_rows()?;
        if !keys.is_empty() {
            objects =
                RowPartition::by_key(keys.len(), |row| (objects.class_of_row[row], keys[row]))?;
        }
        if objects.sizes.len() < self.n_objects() {
            if pays(&objects) {
                let merged = self.rows().select_rows(&objects.first_rows)?;
                return Ok((objects, Cow::Owned(Self::new(merged))));
            }
            objects = RowPartition::singletons(self.n_objects());
        }
        Ok((objects, Cow::Borrowed(self)))
    }
}

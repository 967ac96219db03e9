//! The attributes that occur together with some others, and how often.

use crate::context::Storage;
use crate::{Context, Incidence, Job, Result, bits};

/// Comparing this many words takes about as long as visiting one cross.
const WORDS_PER_CROSS: usize = 4;

/// Counts for one thread.
pub(super) struct Tally<'a> {
    rows: &'a Incidence,
    columns: &'a Incidence,
    /// Zeros between calls.
    counts: Vec<u32>,
    /// The last set but for its last attribute, and its objects as bits. Sets in order share them.
    prefix: (Vec<u32>, Vec<u64>),
}

impl<'a> Tally<'a> {
    pub fn new(context: &'a Context, columns: &'a Incidence) -> Self {
        Self {
            rows: context.rows(),
            columns,
            counts: vec![0; context.n_attributes()],
            prefix: Default::default(),
        }
    }

    /// The work of comparing whole columns, in crosses visited, if they are held as bits.
    pub fn cost_by_columns(columns: &Incidence) -> usize {
        match columns.storage() {
            Storage::Bits(matrix) => matrix.words().len() / WORDS_PER_CROSS,
            Storage::Lists(_) => usize::MAX,
        }
    }

    fn extent(&mut self, set: &[u32]) -> Vec<u32> {
        let (Storage::Lists(columns), [prefix @ .., last]) = (self.columns.storage(), set) else {
            return self.columns.common(set);
        };
        let objects = columns.get(*last as usize);
        if prefix.is_empty() {
            return objects.to_vec();
        }
        if self.prefix.0 != prefix {
            let mut marks = vec![0; bits::words_for(self.rows.n_rows())];
            for object in self.columns.common(prefix) {
                bits::insert(&mut marks, object as usize);
            }
            self.prefix = (prefix.to_vec(), marks);
        }
        let has_prefix = |&object: &u32| bits::contains(&self.prefix.1, object as usize);
        objects.iter().copied().filter(has_prefix).collect()
    }

    /// Each attribute that at least `least` of the objects with `set` have, and their number. The
    /// attributes of `set` are among them, and `least` is at least 1.
    pub fn around(&mut self, set: &[u32], least: u32, job: &Job) -> Result<Vec<(u32, u32)>> {
        let mean_size = self.rows.n_ones().div_ceil(self.rows.n_rows());
        if let Storage::Bits(matrix) = self.columns.storage() {
            let found = bits::vectorized(
                #[inline(always)]
                || {
                    let mut extent = matrix.row(set[0] as usize).to_vec();
                    for &attribute in &set[1..] {
                        bits::intersect(&mut extent, matrix.row(attribute as usize));
                    }
                    if bits::count(&extent) * mean_size < Self::cost_by_columns(self.columns) {
                        return None;
                    }
                    let mut found = Vec::new();
                    for attribute in 0..matrix.n_rows() {
                        let count = bits::count_common(&extent, matrix.row(attribute)) as u32;
                        if count >= least {
                            found.push((attribute as u32, count));
                        }
                    }
                    Some(found)
                },
            );
            if let Some(found) = found {
                return job.check().map(|()| found);
            }
        }
        let mut seen = Vec::new();
        for object in self.extent(set) {
            job.check()?;
            self.rows.row(object as usize).for_each(|attribute| {
                let count = &mut self.counts[attribute as usize];
                if *count == 0 {
                    seen.push(attribute);
                }
                *count += 1;
            });
        }
        let taken = |attribute: u32| {
            (
                attribute,
                std::mem::take(&mut self.counts[attribute as usize]),
            )
        };
        Ok((seen.into_iter().map(taken))
            .filter(|&(_, count)| count >= least)
            .collect())
    }
}

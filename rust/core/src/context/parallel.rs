//! Passes over a long list of sets, on all threads of a job. Each thread takes one run of sets.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::incidence::{bits_are_smaller, check_shape};
use super::{Incidence, SetList, Sets};
use crate::bits::{self, BitMatrix};
use crate::job::check_pass;
use crate::{Job, Result, memory};

const WHAT: &str = "the table";
/// Fewer items are not worth a thread.
const LEAST_RUN: usize = 1 << 15;

impl<'a> Sets<'a> {
    /// Runs of about `least` items or more, each with the index of its first set.
    pub(crate) fn runs(self, least: usize, job: &Job) -> Vec<(usize, Sets<'a>)> {
        let n_runs = (self.n_items() / least.max(LEAST_RUN)).clamp(1, job.n_threads());
        let cut = |run: usize| self.len() * run / n_runs;
        (0..n_runs)
            .map(|run| (cut(run), self.slice(cut(run)..cut(run + 1))))
            .collect()
    }

    /// The sets with only the `kept` items below `universe`, each as its place among those. The
    /// result has room for `spare` more items.
    pub(crate) fn renumbered(
        self,
        kept: &[u32],
        universe: usize,
        spare: usize,
        job: &Job,
    ) -> Result<SetList> {
        // One too high, so that 0 drops an item.
        let mut places: Vec<u32> = memory::zeroed(universe, WHAT)?;
        (1..)
            .zip(kept)
            .for_each(|(place, &item)| places[item as usize] = place);
        let runs = self.runs(0, job);
        let count = |(_, run): &(usize, Sets<'_>)| {
            run.items()
                .iter()
                .filter(|&&item| places[item as usize] != 0)
                .count()
        };
        let sizes: Vec<usize> = runs.par_iter().map(count).collect();
        let mut items: Vec<u32> = memory::zeroed(sizes.iter().sum::<usize>() + spare, WHAT)?;
        let mut offsets: Vec<usize> = memory::zeroed(self.len() + 1, WHAT)?;

        let (mut rest, mut ends, mut start, mut tasks) =
            (&mut items[..], &mut offsets[1..], 0, Vec::new());
        for ((_, run), size) in runs.into_iter().zip(sizes) {
            let (out, run_ends);
            ((out, rest), (run_ends, ends)) =
                (rest.split_at_mut(size), ends.split_at_mut(run.len()));
            tasks.push((run, start, out, run_ends));
            start += size;
        }
        tasks
            .into_par_iter()
            .try_for_each(|(run, start, out, ends)| {
                let mut n_kept = 0;
                for (index, (set, end)) in run.iter().zip(ends).enumerate() {
                    check_pass(index)?;
                    for &item in set {
                        let place = places[item as usize];
                        if let Some(next) = out.get_mut(n_kept) {
                            *next = place.wrapping_sub(1);
                        }
                        n_kept += usize::from(place != 0);
                    }
                    *end = start + n_kept;
                }
                Ok(())
            })?;
        items.truncate(start);
        Ok(SetList::from_valid_parts(offsets, items))
    }

    /// [`Sets::transposed`], on all threads.
    pub(crate) fn par_transposed(self, universe: usize, job: &Job) -> Result<SetList> {
        let runs = self.runs(4 * universe, job);
        let count = |(_, run): &(usize, Sets<'_>)| {
            let mut counts: Vec<usize> = memory::zeroed(universe, WHAT)?;
            run.items()
                .iter()
                .for_each(|&item| counts[item as usize] += 1);
            Ok(counts)
        };
        let mut cursors: Vec<Vec<usize>> = runs.par_iter().map(count).collect::<Result<_>>()?;
        let (mut offsets, mut start) = (memory::zeroed(universe + 1, WHAT)?, 0);
        for item in 0..universe {
            for cursors in &mut cursors {
                (cursors[item], start) = (start, start + cursors[item]);
            }
            offsets[item + 1] = start;
        }
        // No two runs write one entry. The atomics only say so, and are plain stores.
        let items: Vec<AtomicU32> = memory::zeroed(start, WHAT)?;
        (runs.into_par_iter().zip(cursors)).try_for_each(|((first, run), mut cursors)| {
            for (index, set) in (first..).zip(run.iter()) {
                check_pass(index)?;
                for &item in set {
                    items[cursors[item as usize]].store(index as u32, Relaxed);
                    cursors[item as usize] += 1;
                }
            }
            Ok(())
        })?;
        let items = items.into_iter().map(AtomicU32::into_inner).collect();
        Ok(SetList::from_valid_parts(offsets, items))
    }
}

impl Incidence {
    /// [`Incidence::from_sets`] for rows that come in several runs.
    pub(crate) fn from_runs(runs: Vec<SetList>, n_columns: usize, job: &Job) -> Result<Self> {
        let n_rows = runs.iter().map(SetList::len).sum();
        check_shape(n_rows, n_columns)?;
        job.check()?;
        if bits_are_smaller(
            n_rows,
            n_columns,
            runs.iter().map(|run| run.items().len()).sum(),
        ) {
            let mut matrix = BitMatrix::zeros(n_rows, n_columns)?;
            let (row_words, mut words) = (matrix.row_words(), matrix.words_mut());
            let tasks = Vec::from_iter(
                runs.into_iter()
                    .map_while(|run| Some((words.split_off_mut(..run.len() * row_words)?, run))),
            );
            tasks.into_par_iter().for_each(|(words, run)| {
                for (row, columns) in words.chunks_mut(row_words.max(1)).zip(run.iter()) {
                    columns
                        .iter()
                        .for_each(|&column| bits::insert(row, column as usize));
                }
            });
            return Self::from_bits(matrix);
        }
        let runs: Vec<SetList> = runs.into_par_iter().map(sorted).collect::<Result<_>>()?;
        let mut runs = runs.into_iter();
        let mut rows = runs.next().unwrap_or_default();
        runs.try_for_each(|run| rows.append(run.view()))?;
        rows.shrink_to_fit();
        Ok(Self::from_sorted(rows, n_columns))
    }
}

/// Makes each set ascending, with no repeats, in place.
fn sorted(sets: SetList) -> Result<SetList> {
    let (mut offsets, mut items) = sets.into_parts();
    let (mut start, mut n_kept) = (0, 0);
    for (index, end) in offsets[1..].iter_mut().enumerate() {
        check_pass(index)?;
        if n_kept == start && items[start..*end].is_sorted_by(|a, b| a < b) {
            n_kept = *end;
        } else {
            items[start..*end].sort_unstable();
            let first = n_kept;
            for place in start..*end {
                if n_kept == first || items[n_kept - 1] != items[place] {
                    items[n_kept] = items[place];
                    n_kept += 1;
                }
            }
        }
        (start, *end) = (*end, n_kept);
    }
    items.truncate(n_kept);
    Ok(SetList::from_valid_parts(offsets, items))
}

//! For each condition, the sum of the statistics of the objects that meet it.
//!
//! As in histogram-based boosting (Ke et al. 2017), one pass over the objects fills the bins, and
//! running sums over a column's bins then give all of its thresholds.

use rayon::prelude::*;

use super::Conditions;
use super::candidates::Bands;
use super::objective::{Lanes, Objective, add, subtract};
use crate::{Job, Result, SetList, bits, memory};

const WHAT: &str = "the sums by condition";
/// The least number of objects that is worth handing to another thread.
const TASK_OBJECTS: usize = 2048;
/// The objects between two looks at whether the job is cancelled.
const CHECK_OBJECTS: usize = 256;

pub(crate) struct Histogram<'a> {
    pub conditions: &'a Conditions,
    /// The bins of each object.
    rows: SetList,
    /// For each bin, the first one of its run: the neighbours that conditions join.
    run_starts: Vec<usize>,
    job: &'a Job,
}

/// The running sums of a set of objects, bin by bin within each run, and last their total.
#[derive(Clone)]
pub(crate) struct Sums {
    lanes: Vec<Lanes>,
    width: usize,
}

impl Sums {
    pub fn total(&self) -> &[Lanes] {
        &self.lanes[self.lanes.len() - self.width..]
    }

    #[inline(always)]
    fn bin(&self, bin: usize) -> &[Lanes] {
        &self.lanes[bin * self.width..][..self.width]
    }
}

impl<'a> Histogram<'a> {
    pub fn new(conditions: &'a Conditions, job: &'a Job) -> Result<Self> {
        let mut run_starts = Vec::from_iter(0..conditions.bins().len());
        for condition in conditions.list() {
            let start = &mut run_starts[condition.bins.end - 1];
            *start = condition.bins.start.min(*start);
        }
        for bin in (1..run_starts.len()).rev() {
            run_starts[bin - 1] = run_starts[bin - 1].min(run_starts[bin]);
        }
        for bin in 0..run_starts.len() {
            run_starts[bin] = run_starts[run_starts[bin]];
        }
        Ok(Self {
            conditions,
            rows: conditions.bins().transposed(conditions.n_objects())?,
            run_starts,
            job,
        })
    }

    /// Visits each condition that some but not all of a set of objects meet, with their sum.
    #[inline(always)]
    pub fn for_each_refinement(&self, sums: &Sums, mut visit: impl FnMut(usize, &[Lanes])) {
        let mut part = sums.total().to_vec();
        for condition in 0..self.conditions.list().len() {
            self.read(sums, condition, &mut part);
            if 0.0 < part[0][1] && part[0][1] < sums.total()[0][1] {
                visit(condition, &part);
            }
        }
    }

    #[inline(always)]
    fn read(&self, sums: &Sums, condition: usize, out: &mut [Lanes]) {
        let condition = &self.conditions.list()[condition];
        out.fill(Lanes::default());
        let mut include = |first: usize, last: usize| {
            add(out, sums.bin(last));
            if self.run_starts[first] < first {
                subtract(out, sums.bin(first - 1));
            }
        };
        include(condition.bins.start, condition.bins.end - 1);
        if let Some(bin) = condition.extra_bin {
            include(bin, bin);
        }
        if condition.is_negated {
            for (lanes, total) in out.iter_mut().zip(sums.total()) {
                *lanes = std::array::from_fn(|lane| total[lane] - lanes[lane]);
            }
        }
    }

    /// The sums of each band of a column, and last of its missing cells, which the bands hold too.
    pub fn bands(&self, sums: &Sums, bands: &Bands) -> Vec<f64> {
        let mut out = vec![Lanes::default(); (bands.bins.len() + 1) * sums.width];
        let mut implicit = sums.total().to_vec();
        for (bin, out) in (bands.bins.start..).zip(out.chunks_exact_mut(sums.width)) {
            add(out, sums.bin(bin));
            if self.run_starts[bin] < bin {
                subtract(out, sums.bin(bin - 1));
            }
            if bin < bands.bins.end {
                subtract(&mut implicit, out);
            }
        }
        add(&mut out[bands.implicit * sums.width..], &implicit);
        out.into_flattened()
    }

    /// The sums of `extent`, given those of a superset. It reads the objects kept or the objects
    /// dropped, whichever are fewer.
    pub fn narrow(
        &self,
        (superset, sums): (&[u64], &Sums),
        extent: &[u64],
        objective: &impl Objective,
    ) -> Result<Sums> {
        let dropped = Vec::from_iter(superset.iter().zip(extent).map(|(all, kept)| all & !kept));
        if bits::count(extent) <= bits::count(&dropped) {
            return self.over(extent, objective);
        }
        let mut left = sums.clone();
        subtract(&mut left.lanes, &self.over(&dropped, objective)?.lanes);
        Ok(left)
    }

    pub fn over(&self, extent: &[u64], objective: &impl Objective) -> Result<Sums> {
        let objects = Vec::from_iter(bits::members(extent));
        let share = objects.len().div_ceil(self.job.n_threads());
        let parts = objects.par_chunks(share.max(TASK_OBJECTS));
        let sums = parts.map(|objects| self.over_part(objects, objective));
        let lanes = sums.try_reduce_with(|mut sums, more| {
            add(&mut sums, &more);
            Ok(sums)
        });
        Ok(Sums {
            lanes: lanes.unwrap_or_else(|| self.over_part(&[], objective))?,
            width: objective.width(),
        })
    }

    fn over_part(&self, objects: &[u32], objective: &impl Objective) -> Result<Vec<Lanes>> {
        let (statistics, width) = (objective.statistics(), objective.width());
        let mut sums = memory::zeroed((self.run_starts.len() + 1).saturating_mul(width), WHAT)?;
        for objects in objects.chunks(CHECK_OBJECTS) {
            self.job.check()?;
            bits::vectorized(
                #[inline(always)]
                || match width {
                    // With the width known, an object's statistics stay in registers.
                    1 => self.deliver(objects, statistics, &mut sums, 1),
                    2 => self.deliver(objects, statistics, &mut sums, 2),
                    3 => self.deliver(objects, statistics, &mut sums, 3),
                    4 => self.deliver(objects, statistics, &mut sums, 4),
                    5 => self.deliver(objects, statistics, &mut sums, 5),
                    width => self.deliver(objects, statistics, &mut sums, width),
                },
            );
        }
        for (bin, &start) in self.run_starts.iter().enumerate() {
            if start < bin {
                let (previous, current) = sums[(bin - 1) * width..].split_at_mut(width);
                add(current, previous);
            }
        }
        Ok(sums)
    }

    #[inline(always)]
    fn deliver(&self, objects: &[u32], statistics: &[Lanes], sums: &mut [Lanes], width: usize) {
        let (bins, total) = sums.split_at_mut(self.run_starts.len() * width);
        for &object in objects {
            let statistics = &statistics[object as usize * width..][..width];
            add(total, statistics);
            for &bin in self.rows.get(object as usize) {
                add(&mut bins[bin as usize * width..][..width], statistics);
            }
        }
    }
}

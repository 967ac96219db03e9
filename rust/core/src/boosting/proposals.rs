//! The parts that would best extend a line: a threshold, a set of categories or a trend.
//!
//! One histogram of the line's rows serves all columns. The few best lines then have each of their
//! thresholds moved to its best place, among all the bins of its column.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::charges::Charges;
use super::gain::{COUNT, OrthogonalGain};
use super::line::{Line, Part};
use super::scan::{Scan, better};
use super::stages::Settings;
use crate::cholesky::add_scaled;
use crate::conditions::histogram::{Histogram, Sums};
use crate::conditions::objective::Objective;
use crate::conditions::{BinnedTable, Candidates, Kind, Predicate, Relation};
use crate::{Result, bits};

#[derive(Clone)]
pub(super) struct Proposal {
    pub line: Line,
    /// Its gain less its charges.
    pub net: f64,
}

impl Proposal {
    /// By rounded gains, so that equal ones keep their order.
    pub fn rank(&self, other: &Self) -> Ordering {
        (self.net as f32).total_cmp(&(other.net as f32))
    }
}

/// A table, made ready for histograms.
pub(super) struct Scans<'a> {
    pub table: &'a BinnedTable,
    candidates: &'a Candidates,
    histogram: Histogram<'a>,
    /// The mean of each band of each column of numbers.
    band_means: Vec<Vec<f64>>,
}

pub(super) struct Proposer<'a> {
    scans: &'a Scans<'a>,
    gain: OrthogonalGain,
    settings: &'a Settings,
    charges: Charges<'a>,
    /// Whether the model has each column already, and what another would cost.
    is_used: Vec<bool>,
    new_column: f64,
    everything: Vec<u64>,
    root: Sums,
}

impl<'a> Scans<'a> {
    pub fn new(
        table: &'a BinnedTable,
        candidates: &'a Candidates,
        histogram: Histogram<'a>,
    ) -> Self {
        let band_means = table
            .columns
            .iter()
            .zip(&candidates.bands)
            .map(|(column, bands)| {
                let n_bands = if column.kind == Kind::Number {
                    bands.bins.len()
                } else {
                    0
                };
                let mean = |band| {
                    let bins = bands.range(band, column);
                    let (sizes, means) = (&column.sizes[bins.clone()], &column.means[bins]);
                    let total: f64 = sizes.iter().sum();
                    let filled = sizes.iter().zip(means).filter(|(size, _)| **size > 0.0);
                    let mean: f64 = filled.map(|(size, mean)| mean * (size / total)).sum();
                    if total > 0.0 {
                        mean.max(means[0]).min(means[means.len() - 1])
                    } else {
                        means[0]
                    }
                };
                (0..n_bands).map(mean).collect()
            });
        Self {
            table,
            candidates,
            histogram,
            band_means: band_means.collect(),
        }
    }
}

impl<'a> Proposer<'a> {
    pub fn new(
        scans: &'a Scans<'a>,
        gain: OrthogonalGain,
        settings: &'a Settings,
        charges: Charges<'a>,
        is_used: Vec<bool>,
    ) -> Result<Self> {
        let n_used = is_used.iter().filter(|&&is_used| is_used).count();
        let everything = bits::full(scans.table.n_rows);
        Ok(Self {
            root: scans.histogram.over(&everything, &gain)?,
            new_column: charges.of_columns(n_used + 1) - charges.of_columns(n_used),
            scans,
            gain,
            settings,
            charges,
            is_used,
            everything,
        })
    }

    /// The best lines that have one part more than `base`: a few for each column.
    pub fn extensions(&self, base: &Line) -> Result<Vec<Proposal>> {
        let histogram = &self.scans.histogram;
        let own;
        let sums = if base.len() == 0 {
            &self.root
        } else {
            let values = base.values(self.scans.table);
            let word = |values: &[f32]| {
                values
                    .iter()
                    .rev()
                    .fold(0, |word, &value| word << 1 | u64::from(value > 0.0))
            };
            let extent = Vec::from_iter(values.chunks(64).map(word));
            own = match base.trend {
                Some(_) => histogram.over(&extent, &self.gain.times(&values)?)?,
                None => histogram.narrow((&self.everything, &self.root), &extent, &self.gain)?,
            };
            &own
        };
        let columns = self
            .scans
            .candidates
            .bands
            .par_iter()
            .enumerate()
            .with_min_len(8);
        let found = columns.flat_map_iter(|(column, bands)| {
            let scan = self.scan(base, column, histogram.bands(sums, bands));
            let parts = bits::vectorized(
                #[inline(always)]
                || scan.map_or(Vec::new(), |scan| self.parts(&scan)),
            );
            parts
                .into_iter()
                .map(|(part, net)| self.proposal(base, part, net))
        });
        Ok(found.collect())
    }

    fn scan<'b>(&'b self, base: &'b Line, column: usize, sums: Vec<f64>) -> Option<Scan<'b>> {
        let signs = (
            base.sign(&self.settings.signs)?,
            self.settings.signs[column],
        );
        let (scorer, charges) = (self.gain.scorer, self.charges);
        Some(Scan {
            base,
            column,
            scorer,
            charges,
            signs,
            sums,
        })
    }

    #[inline(always)]
    fn parts(&self, scan: &Scan<'_>) -> Vec<(Part, f64)> {
        let (column, scans) = (scan.column, self.scans);
        let mut parts = Vec::new();
        if scans.table.columns[column].kind == Kind::Category {
            parts.extend(scan.sets().into_iter().flatten());
        } else {
            let cuts = scans.candidates.bands[column].cuts.iter().copied();
            parts.extend(scan.thresholds(cuts).into_iter().flatten());
        }
        let ends = &self.charges.choices.columns[column].ends;
        if self.settings.has_trends && !ends.few.is_empty() {
            parts.extend(scan.trend(&scans.band_means[column], &ends.few, &ends.few));
        }
        parts.extend(scan.missing().into_iter().flatten());
        parts
    }

    /// `net` is the gain less the charge for the part alone.
    fn proposal(&self, base: &Line, part: Part, net: f64) -> Proposal {
        let line = base.with(part);
        let mut new = Vec::from_iter(line.parts().map(|part| part.column()));
        new.retain(|&column| !self.is_used[column]);
        new.sort_unstable();
        new.dedup();
        let net = net - self.charges.of_further(base) - self.new_column * new.len() as f64;
        Proposal { line, net }
    }

    /// The line with each threshold, set and end in turn moved to its best place.
    pub fn refined(&self, line: &Line) -> Line {
        let mut line = line.clone();
        for old in Vec::from_iter(line.parts()) {
            let place = line.parts().position(|part| part == old).unwrap_or(0);
            let (base, column) = (line.without(place), &self.scans.table.columns[old.column()]);
            let is_set = column.kind == Kind::Category && base.len() > 0;
            let has_more = column.n_bins > self.scans.candidates.bands[old.column()].bins.len();
            let is_trend = matches!(old, Part::Trend(_));
            if !(is_trend || is_set || (old.direction() != 0 && (has_more || base.len() > 0))) {
                continue;
            }
            let Some(scan) = self.scan(&base, old.column(), self.bins(&base, old.column())) else {
                continue;
            };
            let best = match &old {
                Part::Trend(trend) => {
                    let ends = &self.charges.choices.columns[trend.column].ends.all;
                    let moved = scan.trend(&column.means, ends, &[trend.end]);
                    let start = match moved {
                        Some((Part::Trend(moved), _)) => moved.start,
                        _ => trend.start,
                    };
                    scan.trend(&column.means, &[start], ends)
                }
                Part::Predicate(Predicate {
                    relation: Relation::Missing | Relation::Known,
                    ..
                }) => None,
                _ if is_set => scan.sets().into_iter().flatten().reduce(better),
                _ => {
                    let [above, below] = scan.thresholds(1..column.n_bins as u16);
                    if old.direction() > 0 { above } else { below }
                }
            };
            line = best.map_or(line, |(part, _)| base.with(part));
        }
        line
    }

    /// The statistics of a line's rows in each bin of a column, and last in its missing cells.
    fn bins(&self, line: &Line, column: usize) -> Vec<f64> {
        let (table, scorer) = (self.scans.table, self.gain.scorer);
        let (width, binned) = (4 * scorer.width, &table.columns[column]);
        let mut sums = vec![0.0; (binned.n_bins + 1) * width];
        let rows = self.gain.statistics().as_flattened().chunks_exact(width);
        let (codes, values) = (table.codes(column), line.values(table));
        bits::vectorized(
            #[inline(always)]
            || {
                for ((row, &code), &value) in rows.zip(codes.iter()).zip(&values) {
                    if value > 0.0 {
                        let (sums, value) = (
                            &mut sums[code as usize * width..][..width],
                            f64::from(value),
                        );
                        add_scaled(sums, row, value);
                        if value < 1.0 {
                            sums[COUNT] += row[COUNT] * (1.0 - value);
                            for lane in scorer.quadratic_lanes() {
                                sums[lane] -= row[lane] * value * (1.0 - value);
                            }
                        }
                    }
                }
            },
        );
        let (known, missing) = sums.split_at_mut(binned.n_bins * width);
        add_scaled(&mut known[binned.typical as usize * width..], missing, 1.0);
        sums
    }
}

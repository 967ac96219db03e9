//! The parts that would best extend a line: a threshold, a set of categories or a trend.
//!
//! One histogram of the line's rows serves all columns. The few best lines then have each of their
//! thresholds moved to its best place, among all the bins of its column.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::charges::Charges;
use super::gain::{COUNT, OrthogonalGain, Scorer};
use super::line::{Line, Part, Trend, both};
use super::stages::Settings;
use super::trends::Moments;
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

/// The search of one column for a part to add to a line.
struct Scan<'a> {
    base: &'a Line,
    column: usize,
    scorer: Scorer,
    charges: Charges<'a>,
    /// The sign that the line's weight needs, and that which the column's effect does.
    signs: (i8, i8),
    /// The statistics of each bin.
    sums: Vec<f64>,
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

type Best = Option<(Part, f64)>;

fn better(first: (Part, f64), second: (Part, f64)) -> (Part, f64) {
    if second.1 > first.1 { second } else { first }
}

impl Scan<'_> {
    fn width(&self) -> usize {
        4 * self.scorer.width
    }

    /// The statistics of each bin. The rows with a missing cell are in the typical one too.
    fn bins(&self) -> std::slice::ChunksExact<'_, f64> {
        self.sums[..self.sums.len() - self.width()].chunks_exact(self.width())
    }

    #[inline(always)]
    fn total(&self) -> Vec<f64> {
        let mut total = vec![0.0; self.width()];
        self.bins()
            .for_each(|sums| add_scaled(&mut total, sums, 1.0));
        total
    }

    /// The gains of some of the line's rows, and of its other rows. `direction` is that of the first.
    #[inline(always)]
    fn gains(&self, inside: &[f64], total: &[f64], rest: &mut [f64], direction: i8) -> [f64; 2] {
        rest.copy_from_slice(total);
        add_scaled(rest, inside, -1.0);
        if inside[COUNT].min(rest[COUNT]) < 1e-9 {
            return [f64::NEG_INFINITY; 2];
        }
        [(inside, direction), (rest, -direction)].map(
            #[inline(always)]
            |(sums, direction)| match both(self.signs.0, direction * self.signs.1) {
                Some(sign) => self.scorer.gain(sums, sign, self.base.trend.is_some()),
                None => f64::NEG_INFINITY,
            },
        )
    }

    fn predicate(&self, relation: Relation, net: f64) -> Best {
        let part = Part::Predicate(Predicate {
            column: self.column,
            relation,
        });
        (net.is_finite() && self.base.admits(&part)).then_some((part, net))
    }

    /// The best "at least" and the best "below". `cuts` gives the threshold after each bin.
    #[inline(always)]
    fn thresholds(&self, cuts: impl Iterator<Item = u16>) -> [Best; 2] {
        let total = self.total();
        let (mut below, mut rest) = (vec![0.0; total.len()], total.clone());
        let mut best = [(0, f64::NEG_INFINITY); 2];
        let mut gains = [f64::NEG_INFINITY; 2];
        for (sums, cut) in self.bins().zip(cuts) {
            if sums[COUNT] > 0.0 {
                add_scaled(&mut below, sums, 1.0);
                gains = self.gains(&below, &total, &mut rest, -1);
            }
            let charge = self.charges.of_threshold(self.column, cut);
            for (best, gain) in best.iter_mut().zip(gains) {
                if gain - charge > best.1 {
                    *best = (cut, gain - charge);
                }
            }
        }
        let [below, above] = best;
        [
            self.predicate(Relation::AtLeast(above.0), above.1),
            self.predicate(Relation::Below(below.0), below.1),
        ]
    }

    #[inline(always)]
    fn missing(&self) -> [Best; 2] {
        let missing = &self.sums[self.sums.len() - self.width()..];
        if missing[COUNT] <= 0.0 {
            return [None, None];
        }
        let [inside, outside] = self.gains(missing, &self.total(), &mut missing.to_vec(), 0);
        let charge = self.charges.of_missing();
        [
            self.predicate(Relation::Missing, inside - charge),
            self.predicate(Relation::Known, outside - charge),
        ]
    }

    /// The best "in" and the best "not in". A set is one category, or those that pull an output
    /// furthest one way.
    #[inline(always)]
    fn sets(&self) -> [Best; 2] {
        let total = self.total();
        let filled = Vec::from_iter((0..).zip(self.bins()).filter(|(_, sums)| sums[COUNT] > 0.0));
        let (mut best, mut rest) = (
            [
                (Vec::new(), f64::NEG_INFINITY),
                (Vec::new(), f64::NEG_INFINITY),
            ],
            total.clone(),
        );
        let mut consider = |set: &[(u16, &[f64])], sums: &[f64]| {
            let charge = self.charges.of_set(self.column, set.len());
            for (best, gain) in best.iter_mut().zip(self.gains(sums, &total, &mut rest, 0)) {
                if gain - charge > best.1 {
                    *best = (set.iter().map(|&(bin, _)| bin).collect(), gain - charge);
                }
            }
        };
        for single in filled.chunks(1) {
            consider(single, single[0].1);
        }
        let n_orders = if filled.len() > 3 {
            self.scorer.n_outputs().min(10)
        } else {
            0
        };
        for output in 0..n_orders {
            let mut ranked = filled.clone();
            ranked.sort_by(|a, b| {
                self.scorer
                    .pull(a.1, output)
                    .total_cmp(&self.scorer.pull(b.1, output))
            });
            for _ in 0..2 {
                let mut sums = ranked[0].1.to_vec();
                for size in 2..=ranked.len() / 2 {
                    add_scaled(&mut sums, ranked[size - 1].1, 1.0);
                    consider(&ranked[..size], &sums);
                }
                ranked.reverse();
            }
        }
        best.iter_mut().for_each(|(set, _)| set.sort_unstable());
        let [inside, outside] = best;
        [
            self.predicate(Relation::In(inside.0), inside.1),
            self.predicate(Relation::NotIn(outside.0), outside.1),
        ]
    }

    /// The best trend from one of `starts` to one of `ends`. `values` are those of the bins.
    #[inline(always)]
    fn trend(&self, values: &[f64], starts: &[f64], ends: &[f64]) -> Best {
        let (column, choices) = (self.column, &self.charges.choices.columns[self.column].ends);
        let any = Trend {
            column,
            start: 0.0,
            end: 1.0,
            is_log: false,
        };
        if !self.base.admits(&Part::Trend(any)) {
            return None;
        }
        let (mut best, mut sums) = ((any, f64::NEG_INFINITY), vec![0.0; self.width()]);
        for is_log in [false, true] {
            if is_log && !choices.suit_a_logarithm() {
                break;
            }
            let known = &self.sums[..self.sums.len() - self.width()];
            let moments = Moments::new(values, known, choices, is_log, self.scorer);
            let placed = |ends: &[f64]| {
                Vec::from_iter(
                    ends.iter()
                        .filter_map(|&end| Some((end, moments.end(end)?))),
                )
            };
            let ends = placed(ends);
            for (start, from) in placed(starts) {
                // Alone, a falling trend is a rising one with the other sign.
                let is_new = |end: f64| start < end || (start > end && self.base.len() > 0);
                for &(end, to) in ends.iter().filter(|(end, _)| is_new(*end)) {
                    let direction = if start < end { 1 } else { -1 };
                    let Some(sign) = both(self.signs.0, direction * self.signs.1) else {
                        continue;
                    };
                    moments.sums(from, to, &mut sums);
                    let gain = self.scorer.gain(&sums, sign, true);
                    let trend = Trend {
                        column,
                        start,
                        end,
                        is_log,
                    };
                    if gain > best.1 {
                        let net = gain - self.charges.of_part(&Part::Trend(trend));
                        best = if net > best.1 { (trend, net) } else { best };
                    }
                }
            }
        }
        best.1.is_finite().then_some((Part::Trend(best.0), best.1))
    }
}

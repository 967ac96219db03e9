//! Where a trend may start and end, and the sums of its statistics.

use super::gain::{COUNT, Scorer};
use crate::cholesky::add_scaled;
use crate::conditions::{BinnedColumn, Kind};

/// The shares of the rows below the inner ends that are tried first.
const INNER_SHARES: [f64; 6] = [0.1, 0.25, 0.42, 0.58, 0.75, 0.9];
/// The share of the rows beyond the outermost ends, so that no outlier steers a trend.
const TAIL: f64 = 0.004;
/// A logarithm is tried if the column spans this factor.
const LOG_SPAN: f64 = 4.0;

/// The values at which a trend on one column may start or end, ascending.
#[derive(Default)]
pub(super) struct Ends {
    pub few: Vec<f64>,
    pub all: Vec<f64>,
}

impl Ends {
    /// At least `least` rows lie at or below the lowest.
    pub fn new(column: &BinnedColumn, cuts: &[u16], least: f64) -> Self {
        if column.kind != Kind::Number || column.n_bins < 3 {
            return Self::default();
        }
        let total: f64 = column.sizes[..column.n_bins].iter().sum();
        let bins = 0..column.n_bins;
        let low = outer_end(column, bins.clone(), least.max(TAIL * total), |bin| bin);
        let high = outer_end(column, bins.rev(), (TAIL * total).max(2.0), |bin| {
            bin.wrapping_sub(1)
        });
        let (Some(low), Some(high)) = (low, high) else {
            return Self::default();
        };
        if low >= high {
            return Self::default();
        }
        let ends = |cuts: &[u16]| {
            let inner = cuts
                .iter()
                .map(|&cut| column.thresholds[cut as usize - 1].value);
            let inner = inner.filter(|&value| low < value && value < high);
            [low].into_iter().chain(inner).chain([high]).collect()
        };
        Self {
            few: ends(&column.cuts_near(INNER_SHARES.into_iter().map(|share| (share, 0.06)))),
            all: ends(cuts),
        }
    }

    /// 0 for an outermost end, 1 for one of the few, and more for any other.
    pub fn inwardness(&self, end: f64) -> f64 {
        match self.few.iter().position(|&other| other == end) {
            Some(place) if place == 0 || place + 1 == self.few.len() => 0.0,
            Some(_) => 1.0,
            None => 1.7,
        }
    }

    pub fn suit_a_logarithm(&self) -> bool {
        let lowest = self.few.iter().take(2).find(|&&end| end > 0.0);
        lowest.is_some_and(|low| self.few[self.few.len() - 1] > LOG_SPAN * low)
    }
}

/// A frequent value or a round threshold with about `tail` rows at or beyond it. `bins` come from
/// the outside in, and `inner_threshold` gives the threshold on a bin's inner side.
fn outer_end(
    column: &BinnedColumn,
    bins: impl Iterator<Item = usize>,
    tail: f64,
    inner_threshold: impl Fn(usize) -> usize,
) -> Option<f64> {
    let (mut beyond, mut best) = (0.0, None::<(i16, f64)>);
    for bin in bins {
        beyond += column.sizes[bin];
        if best.is_some() && beyond > 1.6 * tail {
            break;
        }
        let value = column.only_value(bin).filter(|value| value.is_finite());
        // A value that only a row or two have is seldom round, and would give those rows away.
        let is_frequent = column.sizes[bin] >= (tail / 2.0).max(3.0);
        if beyond >= tail && is_frequent && value.is_some() && best.is_none() {
            return value;
        }
        let threshold = column.thresholds.get(inner_threshold(bin))?;
        let is_rounder = best.is_none_or(|(roundness, _)| threshold.roundness > roundness);
        if beyond >= tail && is_rounder && threshold.value.is_finite() {
            best = Some((threshold.roundness, threshold.value));
        }
    }
    best.map(|(_, value)| value)
}

/// Running sums over the bins of a column, from which those of any trend follow.
pub(super) struct Moments {
    /// Each bin's value, on the scale of the trends.
    places: Vec<f64>,
    /// For each power of that from 0 to 2, the sums over the bins before each one.
    running: [Vec<f64>; 3],
    origin: f64,
    is_log: bool,
    scorer: Scorer,
}

impl Moments {
    /// `values` and `sums` are those of ascending bins.
    pub fn new(values: &[f64], sums: &[f64], ends: &Ends, is_log: bool, scorer: Scorer) -> Self {
        let width = 4 * scorer.width;
        let low = ends
            .all
            .iter()
            .copied()
            .find(|&end| !is_log || end > 0.0)
            .unwrap_or(1.0);
        let mut moments = Self {
            places: Vec::new(),
            running: std::array::from_fn(|_| vec![0.0; sums.len() + width]),
            origin: low,
            is_log,
            scorer,
        };
        for (bin, (value, sums)) in values.iter().zip(sums.chunks_exact(width)).enumerate() {
            let place = moments.place(value.max(low).min(ends.all[ends.all.len() - 1]));
            moments.places.push(place);
            for (running, factor) in moments.running.iter_mut().zip([1.0, place, place * place]) {
                let (before, after) = running[bin * width..].split_at_mut(width);
                after[..width].copy_from_slice(before);
                add_scaled(after, sums, factor);
            }
        }
        moments
    }

    fn place(&self, value: f64) -> f64 {
        if self.is_log {
            libm::log(value / self.origin)
        } else {
            value - self.origin
        }
    }

    /// An end as [`Moments::sums`] takes it: its place, and the bins below it and up to it.
    pub fn end(&self, value: f64) -> Option<(f64, usize, usize)> {
        let place = self.place(value);
        let below = self.places.partition_point(|&other| other < place);
        let up_to = self.places.partition_point(|&other| other <= place);
        (value >= self.origin).then_some((place, below, up_to))
    }

    /// The sums of the statistics, each times the trend or its square.
    #[inline(always)]
    pub fn sums(&self, start: (f64, usize, usize), end: (f64, usize, usize), out: &mut [f64]) {
        let (width, n_bins) = (out.len(), self.places.len());
        let (slope, full) = match start.0 < end.0 {
            true => ((start.2, end.1.max(start.2)), (end.1.max(start.2), n_bins)),
            false => ((end.2.min(start.1), start.1), (0, end.2.min(start.1))),
        };
        let at = |power: usize, bin: usize| &self.running[power][bin * width..][..width];
        let (from, to) = (
            [0, 1, 2].map(|n| at(n, slope.0)),
            [0, 1, 2].map(|n| at(n, slope.1)),
        );
        let (full_from, full_to) = (at(0, full.0), at(0, full.1));
        let (origin, rate) = (start.0, 1.0 / (end.0 - start.0));
        let sum = |power: usize, lane: usize| to[power][lane] - from[power][lane];
        for lane in 0..width {
            out[lane] =
                full_to[lane] - full_from[lane] + (sum(1, lane) - origin * sum(0, lane)) * rate;
        }
        for lane in self.scorer.quadratic_lanes() {
            let square =
                sum(2, lane) - 2.0 * origin * sum(1, lane) + origin * origin * sum(0, lane);
            out[lane] = full_to[lane] - full_from[lane] + square * rate * rate;
        }
        out[COUNT] = full_to[COUNT] - full_from[COUNT] + sum(0, COUNT);
    }
}

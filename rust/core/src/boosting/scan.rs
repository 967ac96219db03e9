//! The best threshold, set of categories or trend of one column, from the sums of its bins.

use super::charges::Charges;
use super::gain::{COUNT, Scorer};
use super::line::{Line, Part, Trend, both};
use super::trends::Moments;
use crate::cholesky::add_scaled;
use crate::conditions::{Predicate, Relation};

/// The search of one column for a part to add to a line.
pub(super) struct Scan<'a> {
    pub base: &'a Line,
    pub column: usize,
    pub scorer: Scorer,
    pub charges: Charges<'a>,
    /// The sign that the line's weight needs, and that which the column's effect does.
    pub signs: (i8, i8),
    /// The statistics of each bin.
    pub sums: Vec<f64>,
}

pub(super) type Best = Option<(Part, f64)>;

pub(super) fn better(first: (Part, f64), second: (Part, f64)) -> (Part, f64) {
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
    pub fn thresholds(&self, cuts: impl Iterator<Item = u16>) -> [Best; 2] {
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
    pub fn missing(&self) -> [Best; 2] {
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
    pub fn sets(&self) -> [Best; 2] {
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
    pub fn trend(&self, values: &[f64], starts: &[f64], ends: &[f64]) -> Best {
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

//! The quality of a subgroup: `(its share of the weight)^a × (its mean − the table's mean)`
//! (Klösgen 1996).

use crate::conditions::objective::{Grid, Lanes, Objective, add};
use crate::{Error, Result, bits, memory};

/// An object's statistics are its weighted target, its weight and 1.
pub struct Quality {
    statistics: Vec<Lanes>,
    total: Lanes,
    /// `a`.
    pub(super) exponent: f64,
    /// At least the most by which an object's target is above the mean.
    pub(super) max_deviation: f64,
    /// In objects.
    pub(super) min_support: usize,
}

impl Quality {
    /// The weights must be above 0.
    pub fn new(target: &[f64], weights: &[f64], exponent: f64, min_support: usize) -> Result<Self> {
        let total_weight: f64 = weights.iter().sum();
        let weighted = || target.iter().zip(weights);
        let mean = weighted().map(|(y, weight)| y * weight).sum::<f64>() / total_weight;
        if target.len() != weights.len() || !mean.is_finite() || weights.iter().any(|&w| w <= 0.0) {
            return Err(Error::Invalid(
                "each object needs a finite target and weight".into(),
            ));
        }
        // Measured from one of its own values, a target loses no digits, and whole numbers stay whole.
        let distance = |y: &f64| (y - mean).abs();
        let origin = (target.iter().copied()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let origin = origin.unwrap_or(0.0);
        let for_target = Grid::for_total(weighted().map(|(y, w)| (y - origin).abs() * w).sum());
        let for_weights = Grid::for_total(total_weight);
        let mut statistics: Vec<Lanes> = memory::zeroed(target.len(), "the target")?;
        let mut total = [Lanes::default()];
        for (row, (y, &weight)) in statistics.iter_mut().zip(weighted()) {
            let weight = for_weights.round(weight).max(for_weights.step());
            // Rounded twice, so that a weight of 3 gives exactly three times what 1 gives.
            let value = match weight == weight as u64 as f64 {
                true => for_target.round(y - origin),
                false => y - origin,
            };
            *row = [for_target.round(value * weight), weight, 1.0, 0.0];
            add(&mut total, &[*row]);
        }
        let mut quality = Self {
            max_deviation: 0.0,
            statistics,
            total: total[0],
            exponent,
            min_support: min_support.max(1),
        };
        let deviation = |object| quality.excess(object) * quality.total[1] / quality.weight(object);
        quality.max_deviation = (0..target.len())
            .map(deviation)
            .fold(f64::MIN_POSITIVE, f64::max);
        Ok(quality)
    }

    pub(super) fn n_objects(&self) -> usize {
        self.statistics.len()
    }

    pub(super) fn total_weight(&self) -> f64 {
        self.total[1]
    }

    /// At least what an object adds to the share-weighted excess of a subgroup over the mean.
    pub(super) fn excess(&self, object: usize) -> f64 {
        let [value, weight, ..] = self.statistics[object];
        let expected = self.total[0] / self.total[1] * weight;
        (value - expected + 1e-12 * (value.abs() + expected.abs())) / self.total[1]
    }

    pub(super) fn weight(&self, object: usize) -> f64 {
        self.statistics[object][1]
    }

    pub(super) fn is_unweighted(&self) -> bool {
        self.statistics
            .iter()
            .all(|row| row[1] == self.statistics[0][1])
    }

    pub(super) fn sum_over(&self, extent: &[u64]) -> Lanes {
        let mut sums = [Lanes::default()];
        for object in bits::members(extent) {
            add(&mut sums, &self.statistics[object as usize..]);
        }
        sums[0]
    }
}

impl Objective for Quality {
    fn width(&self) -> usize {
        1
    }

    fn statistics(&self) -> &[Lanes] {
        &self.statistics
    }

    #[inline(always)]
    fn score(&self, sums: &[Lanes]) -> f64 {
        let [value, weight, count, _] = sums[0];
        if count < self.min_support as f64 {
            return f64::NEG_INFINITY;
        }
        // For whole numbers this is exact, so a subgroup at the table's mean gets exactly 0.
        let excess = value * self.total[1] - self.total[0] * weight;
        let (share, difference) = (weight / self.total[1], excess / (weight * self.total[1]));
        match self.exponent {
            1.0 => excess / (self.total[1] * self.total[1]),
            0.5 => share.sqrt() * difference,
            exponent => libm::pow(share, exponent) * difference,
        }
    }

    fn condition_cost(&self) -> f64 {
        0.0
    }
}

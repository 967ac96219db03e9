//! Factors that complement each other: each explains what the earlier ones leave unexplained.
//!
//! A concept's gain is the second-order estimate of how much splitting on its extent would improve
//! a logistic [`Model`] of the classes, as in gradient boosting (Friedman et al. 2000).
//!
//! ```text
//! repeat: take each object's gradient and Hessian from the model
//!         find a new split of high gain by beam search, and stop if that gain is noise
//!         add its concept to the model, and refit all weights
//! ```
//!
//! The constants were chosen on the tuning half of `benchmarks/tasks.py`.

mod model;

use hashbrown::HashSet;

use self::model::{Model, RIDGE};
use super::cover::Cover;
use super::{Factors, Labels, Limits};
use crate::conditions::Conditions;
use crate::conditions::beam::Beam;
use crate::conditions::histogram::Histogram;
use crate::conditions::objective::{Grid, Lanes, Objective, add};
use crate::{Context, Error, Job, Result, bits, memory};

const BEAM: Beam = Beam {
    width: 8,
    max_conditions: 4,
    n_kept: 32,
};
/// The best of `m` attributes gains about `ln m` by chance. A factor must gain the first multiple
/// of that, and each of its attributes after the first the second.
const FACTOR_COST: f64 = 0.5;
const ATTRIBUTE_COST: f64 = 1.5;
/// A small table does best with many weak factors, so their cost is halved at this sum of Hessians.
const LITTLE_INFORMATION: f64 = 200.0;
/// Under the ridge, a small table's gains fall with the square of its size. So does the cost of an
/// attribute, which is halved at this many objects.
const FEW_OBJECTS: f64 = 100.0;

const WHAT: &str = "the class residuals";
/// An object's gradients and Hessians are rounded to multiples of one over this, so that a whole
/// weight gives exactly the sums of repeated objects.
const PRECISION: f64 = (1 << 22) as f64;

/// The factors, in the order found. Each object counts as many times as its weight says.
pub fn residual_factors(
    context: &Context,
    labels: Labels<'_>,
    weights: &[f64],
    limits: Limits,
    job: &Job,
) -> Result<Factors> {
    let is_valid = |weight: &f64| weight.is_finite() && *weight > 0.0;
    if weights.len() != context.n_objects() || !weights.iter().all(is_valid) {
        return Err(Error::Invalid("each object needs a weight above 0".into()));
    }
    let mut model = Model::new(labels, weights)?;
    let conditions = Conditions::of_attributes(context.rows(), job)?;
    let histogram = Histogram::new(&conditions, job)?;
    let mut gain = SplitGain::new(labels.n_classes, weights, context.n_attributes())?;
    let mut taken = Splits::new(context.n_objects());
    let mut cover = Cover::new(context.n_objects());
    // Factors that cover every one can still leave classes unexplained.
    let is_share = limits.ones_to_cover < context.rows().n_ones() as u64;
    while cover.factors.gains.len() < limits.max_factors
        && !(is_share && cover.factors.n_covered() >= limits.ones_to_cover)
    {
        gain.read(&model);
        let Some((score, extent)) = best_new_split(&histogram, &gain, &taken, job)? else {
            break;
        };
        // However few the objects, k classes need k − 1 factors.
        if score < gain.factor_cost() && cover.factors.gains.len() + 1 >= labels.n_classes.max(2) {
            break;
        }
        taken.insert(&extent);
        let extent = Vec::from_iter(bits::members(&extent));
        cover.push(&extent, &context.intent(&extent)?)?;
        model.add(&extent, job)?;
        if model.explains_every_object() {
            break;
        }
    }
    Ok(cover.factors)
}

/// The score and the extent of the best conjunction whose split is not yet taken.
fn best_new_split(
    histogram: &Histogram<'_>,
    gain: &SplitGain<'_>,
    taken: &Splits,
    job: &Job,
) -> Result<Option<(f64, Vec<u64>)>> {
    let found = BEAM.search(histogram, gain, job)?.into_iter();
    let mut ranked = Vec::from_iter(found.map(|found| (found.score, found.conjunction)));
    // The beam keeps one threshold of a column, but its neighbours make a smooth effect smooth.
    histogram.for_each_refinement(&histogram.over(&taken.everything, gain)?, |single, part| {
        ranked.push((gain.score(part), vec![single as u32]));
    });
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (score, conjunction) in ranked {
        job.check()?;
        let extent = histogram.conditions.common_extent(&conjunction)?;
        if !taken.contains(&extent) {
            return Ok(Some((score, extent)));
        }
    }
    Ok(None)
}

/// Splits of the objects in two. An extent and its complement tell a classifier the same.
struct Splits {
    everything: Vec<u64>,
    /// Of each split, the side without object 0.
    sides: HashSet<Vec<u64>>,
}

impl Splits {
    fn new(n_objects: usize) -> Self {
        Self {
            everything: bits::full(n_objects),
            sides: HashSet::new(),
        }
    }

    fn side(&self, extent: &[u64]) -> Vec<u64> {
        if !bits::contains(extent, 0) {
            return extent.to_vec();
        }
        Vec::from_iter(self.everything.iter().zip(extent).map(|(a, b)| a ^ b))
    }

    fn insert(&mut self, extent: &[u64]) {
        self.sides.insert(self.side(extent));
    }

    fn contains(&self, extent: &[u64]) -> bool {
        self.sides.contains(&self.side(extent))
    }
}

struct SplitGain<'a> {
    /// For each object, the gradient and the Hessian of each class.
    statistics: Vec<Lanes>,
    /// The sum of those rows.
    total: Vec<Lanes>,
    n_classes: usize,
    weights: &'a [f64],
    total_weight: f64,
    /// The mean over the classes of the Hessians' sum, before the first factor.
    information: Option<f64>,
    log_attributes: f64,
    /// What the best attribute gains by chance. It falls as the model separates the classes.
    chance_gain: f64,
}

impl<'a> SplitGain<'a> {
    fn new(n_classes: usize, weights: &'a [f64], n_attributes: usize) -> Result<Self> {
        let width = n_classes.div_ceil(2);
        Ok(Self {
            statistics: memory::zeroed(weights.len().saturating_mul(width), WHAT)?,
            total: vec![Lanes::default(); width],
            n_classes,
            weights,
            total_weight: weights.iter().sum(),
            information: None,
            log_attributes: libm::log(n_attributes.max(2) as f64),
            chance_gain: 0.0,
        })
    }

    fn read(&mut self, model: &Model<'_>) {
        self.total.fill(Lanes::default());
        let grid = Grid::for_total(self.total_weight);
        let (mut squares, mut hessians) = (0.0, 0.0);
        let rows = self.statistics.chunks_exact_mut(self.total.len());
        for (object, (row, weight)) in rows.zip(self.weights).enumerate() {
            let (classes, _) = row.as_flattened_mut().as_chunks_mut::<2>();
            for (pair, &residual) in classes.iter_mut().zip(model.residuals(object)) {
                let hessian = (residual.abs() * (1.0 - residual.abs())).max(1.0 / PRECISION);
                *pair = [residual, hessian]
                    .map(|value| grid.round((value * PRECISION).round() / PRECISION * weight));
                // Never 0, so that the Hessians tell when a set of objects is empty.
                pair[1] = pair[1].max(grid.step());
                squares += pair[0] * residual;
                hessians += pair[1];
            }
            add(&mut self.total, row);
        }
        self.information
            .get_or_insert(hessians / self.n_classes as f64);
        self.chance_gain = self.log_attributes * squares / hessians;
    }

    /// A score below this is taken for noise.
    fn factor_cost(&self) -> f64 {
        let information = self.information.unwrap_or_default();
        let strictness = information / (information + LITTLE_INFORMATION);
        FACTOR_COST * self.chance_gain * strictness * ((self.n_classes - 1) as f64).sqrt()
    }
}

impl Objective for SplitGain<'_> {
    fn width(&self) -> usize {
        self.total.len()
    }

    fn statistics(&self) -> &[Lanes] {
        &self.statistics
    }

    /// About twice the log-likelihood that a split adds, given the sums over one side.
    #[inline(always)]
    fn score(&self, part: &[Lanes]) -> f64 {
        let explained = |residual: f64, variance: f64| residual * residual / (variance + RIDGE);
        let classes =
            (part.as_flattened().chunks_exact(2)).zip(self.total.as_flattened().chunks_exact(2));
        let gain: f64 = classes
            .map(|(part, all)| {
                explained(part[0], part[1]) + explained(all[0] - part[0], all[1] - part[1])
                    - explained(all[0], all[1])
            })
            .sum();
        // An object's residuals add up to 0, so one class in k says nothing new.
        gain * (self.n_classes - 1) as f64 / self.n_classes as f64
    }

    fn condition_cost(&self) -> f64 {
        let smallness = FEW_OBJECTS / self.total_weight;
        ATTRIBUTE_COST * self.chance_gain / (1.0 + smallness * smallness)
    }
}

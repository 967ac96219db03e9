//! Factors that complement each other: each explains what the earlier ones leave unexplained.
//!
//! A concept's gain is the second-order estimate of how much splitting on its extent would improve
//! a logistic [`Model`] of the classes, as in gradient boosting (Friedman et al. 2000).
//!
//! ```text
//! repeat: take each object's gradient and Hessian from the model
//!         find a concept of high gain (`subgroups/greedy.rs`), and stop if that gain is noise
//!         add it to the model, and refit all weights
//! ```
//!
//! The constants were chosen on the design tables of `benchmarks/features_trial.py`.

mod model;

use self::model::{Model, RIDGE};
use super::cover::Cover;
use super::{Factors, Labels, Limits};
use crate::conditions::Conditions;
use crate::conditions::histogram::Histogram;
use crate::conditions::objective::{Lanes, Objective, add};
use crate::subgroups::greedy::Greedy;
use crate::{Context, Job, Result, bits, memory};

/// A score below this is taken for noise. Between two classes, a split chosen blindly gains about
/// 1 or less.
const LEAST_SCORE: f64 = 1.5;
/// What each attribute after the first must gain, where the classes are noisy.
const ATTRIBUTE_COST: f64 = 2.0;
/// Under the ridge, a small table's gains fall with the square of its size. So does the cost, which
/// is halved at this many objects.
const FEW_OBJECTS: f64 = 100.0;

const WHAT: &str = "the class residuals";
/// Gradients and Hessians are rounded to multiples of one over this.
const GRID: f64 = (1 << 22) as f64;

/// The factors, in the order found.
pub fn residual_factors(
    context: &Context,
    labels: Labels<'_>,
    limits: Limits,
    job: &Job,
) -> Result<Factors> {
    let mut model = Model::new(labels)?;
    let width = labels.n_classes.div_ceil(2);
    let conditions = Conditions::of_attributes(context.rows(), job)?;
    let mut search = Greedy::new(Histogram::new(&conditions, job)?, job);
    let mut gain = SplitGain {
        statistics: memory::zeroed(context.n_objects().saturating_mul(width), WHAT)?,
        total: vec![Lanes::default(); width],
        n_classes: labels.n_classes,
        attribute_cost: ATTRIBUTE_COST,
    };
    let mut cover = Cover::new(context.n_objects());
    // Factors that cover every one can still leave classes unexplained.
    let is_share = limits.ones_to_cover < context.rows().n_ones() as u64;
    while cover.factors.gains.len() < limits.max_factors
        && !(is_share && cover.factors.n_covered() >= limits.ones_to_cover)
    {
        gain.read(&model);
        let Some(best) = search.best(&gain)? else {
            break;
        };
        // However few the objects, k classes need k − 1 factors.
        if best.score < LEAST_SCORE && cover.factors.gains.len() + 1 >= labels.n_classes.max(2) {
            break;
        }
        let extent = Vec::from_iter(bits::members(&best.extent));
        cover.push(&extent, &context.intent(&extent)?)?;
        search.take(&best.extent);
        model.add(&extent, job)?;
        if model.explains_every_object() {
            break;
        }
    }
    Ok(cover.factors)
}

struct SplitGain {
    /// For each object, the gradient and the Hessian of each class.
    statistics: Vec<Lanes>,
    /// The sum of those rows.
    total: Vec<Lanes>,
    n_classes: usize,
    /// Follows the residuals' dispersion, which is near 1 for noisy classes and falls as the model
    /// separates them.
    attribute_cost: f64,
}

impl SplitGain {
    fn read(&mut self, model: &Model<'_>) {
        self.total.fill(Lanes::default());
        let (mut squares, mut hessians) = (0.0, 0.0);
        for (object, row) in self
            .statistics
            .chunks_exact_mut(self.total.len())
            .enumerate()
        {
            let (classes, _) = row.as_flattened_mut().as_chunks_mut::<2>();
            for (pair, residual) in classes.iter_mut().zip(model.residuals(object)) {
                // Never 0, so that the hessians tell when a set of objects is empty.
                let hessian = (residual.abs() * (1.0 - residual.abs())).max(1.0 / GRID);
                *pair = [*residual, hessian].map(|value| (value * GRID).round() / GRID);
                squares += pair[0] * pair[0];
                hessians += pair[1];
            }
            add(&mut self.total, row);
        }
        let smallness = FEW_OBJECTS / (self.statistics.len() / self.total.len()) as f64;
        self.attribute_cost = ATTRIBUTE_COST * squares / hessians / (1.0 + smallness * smallness);
    }
}

impl Objective for SplitGain {
    fn width(&self) -> usize {
        self.total.len()
    }

    fn statistics(&self) -> &[Lanes] {
        &self.statistics
    }

    /// About twice the log-likelihood that a split adds, given the sums over one side.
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
        self.attribute_cost
    }
}

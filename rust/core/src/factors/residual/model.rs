//! A multinomial logistic model of the classes on the factors chosen so far.
//!
//! It is fitted by Böhning's (1992) steps, which replace the Hessian by the bound `½ FᵀWF` for the
//! table of factors `F` and the objects' weights `W`. The bound is the same for every class and step, so its Cholesky factor
//! only gains a row with each new factor.

use crate::cholesky::{Cholesky, add_scaled};
use crate::factors::Labels;
use crate::{Job, Result, SetList, memory};

const WHAT: &str = "the model of the classes";
/// The ridge penalty on a factor's weights.
pub(super) const RIDGE: f64 = 20.0;
/// Steps after each new factor. Later factors' steps carry on from them.
const STEPS: usize = 3;

pub(super) struct Model<'a> {
    labels: Labels<'a>,
    object_weights: &'a [f64],
    /// All objects, for the intercept, and then each factor's extent.
    extents: SetList,
    /// One row of class weights for each extent.
    weights: Vec<f64>,
    /// One row of class logits for each object.
    logits: Vec<f64>,
    /// For each object and class: 1 if it is the object's class, less its probability.
    residuals: Vec<f64>,
    cholesky: Cholesky,
}

impl<'a> Model<'a> {
    /// The model that knows only how common each class is.
    pub fn new(labels: Labels<'a>, object_weights: &'a [f64]) -> Result<Self> {
        let (n_objects, n_classes) = (labels.classes.len(), labels.n_classes);
        // Not quite 0, so that a class with no object has a finite logit.
        let mut sizes = vec![f64::MIN_POSITIVE; n_classes];
        for (&class, weight) in labels.classes.iter().zip(object_weights) {
            sizes[class as usize] += weight;
        }
        let mut model = Self {
            labels,
            object_weights,
            extents: SetList::default(),
            weights: sizes.iter().copied().map(libm::log).collect(),
            logits: memory::zeroed(n_objects.saturating_mul(n_classes), WHAT)?,
            residuals: memory::zeroed(n_objects.saturating_mul(n_classes), WHAT)?,
            cholesky: Cholesky::default(),
        };
        model.cholesky.push(&[sizes.iter().sum::<f64>() / 2.0])?;
        model.extents.push(&Vec::from_iter(0..n_objects as u32))?;
        for logits in model.logits.chunks_exact_mut(n_classes) {
            logits.copy_from_slice(&model.weights);
        }
        model.update_residuals();
        Ok(model)
    }

    /// The residuals of an object, one for each class.
    pub fn residuals(&self, object: usize) -> &[f64] {
        &self.residuals[object * self.labels.n_classes..][..self.labels.n_classes]
    }

    /// Whether each object's own class is more likely than all others together.
    pub fn explains_every_object(&self) -> bool {
        self.residuals.iter().all(|&residual| residual < 0.5)
    }

    /// Adds a factor and refits all weights.
    pub fn add(&mut self, extent: &[u32], job: &Job) -> Result<()> {
        self.extend_cholesky(extent)?;
        self.extents.push(extent)?;
        let n_weights = self.weights.len() + self.labels.n_classes;
        self.weights.resize(n_weights, 0.0);
        (0..STEPS).try_for_each(|_| self.step(job))
    }

    fn extend_cholesky(&mut self, extent: &[u32]) -> Result<()> {
        let mut halves: Vec<f64> = memory::zeroed(self.object_weights.len(), WHAT)?;
        for &object in extent {
            halves[object as usize] = self.object_weights[object as usize] / 2.0;
        }
        let shared = |objects: &[u32]| objects.iter().map(|&at| halves[at as usize]).sum::<f64>();
        let mut row: Vec<f64> = self.extents.iter().map(shared).collect();
        row.push(shared(extent) + RIDGE);
        self.cholesky.push(&row)
    }

    fn step(&mut self, job: &Job) -> Result<()> {
        let n_classes = self.labels.n_classes;
        let mut change: Vec<f64> = self.weights.iter().map(|weight| -RIDGE * weight).collect();
        change[..n_classes].fill(0.0);
        for (gradient, extent) in change.chunks_exact_mut(n_classes).zip(self.extents.iter()) {
            job.check()?;
            for &object in extent {
                let weight = self.object_weights[object as usize];
                add_scaled(gradient, self.residuals(object as usize), weight);
            }
        }
        self.cholesky.solve(&mut change, n_classes);
        add_scaled(&mut self.weights, &change, 1.0);
        for (change, extent) in change.chunks_exact(n_classes).zip(self.extents.iter()) {
            job.check()?;
            for &object in extent {
                add_scaled(&mut self.logits[object as usize * n_classes..], change, 1.0);
            }
        }
        self.update_residuals();
        Ok(())
    }

    fn update_residuals(&mut self) {
        let n_classes = self.labels.n_classes;
        let rows =
            (self.residuals.chunks_exact_mut(n_classes)).zip(self.logits.chunks_exact(n_classes));
        for ((residuals, logits), &class) in rows.zip(self.labels.classes) {
            let largest = logits.iter().copied().fold(f64::MIN, f64::max);
            for (odds, logit) in residuals.iter_mut().zip(logits) {
                *odds = libm::exp(logit - largest);
            }
            let total: f64 = residuals.iter().sum();
            residuals.iter_mut().for_each(|odds| *odds /= -total);
            residuals[class as usize] += 1.0;
        }
    }
}

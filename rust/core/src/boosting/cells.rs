//! The objects, grouped by the rules that they meet.
//!
//! A model gives all objects of a cell one score, so its weights are fitted on the cells. Ten rules
//! leave a few hundred, however many the objects.

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use super::cholesky::{Cholesky, add_scaled};
use super::loss::Targets;
use crate::conditions::Conditions;
use crate::{Job, Result, SetList, bits, memory};

const WHAT: &str = "the rule model";

pub(super) struct Cells {
    pub of_object: Vec<u32>,
    /// For each cell, the terms that it meets. Term 0 is the intercept, and the rest are the rules.
    pub terms: SetList,
    pub n_terms: usize,
}

impl Cells {
    pub fn of_rules(conditions: &Conditions, rules: &[Vec<u32>], job: &Job) -> Result<Self> {
        let mut cells = Self {
            of_object: memory::zeroed(conditions.n_objects(), WHAT)?,
            terms: SetList::from_parts(vec![0, 1], vec![0])?,
            n_terms: 1,
        };
        for rule in rules {
            job.check()?;
            cells = cells.split(&conditions.common_extent(rule)?)?;
        }
        Ok(cells)
    }

    /// The cells without one rule.
    pub fn without(&self, term: usize) -> Result<Self> {
        let (mut terms, mut known) = (SetList::default(), HashMap::new());
        let mut merged = Vec::with_capacity(self.terms.len());
        for met in self.terms.iter() {
            let others = met.iter().filter(|&&other| other as usize != term);
            let met = Vec::from_iter(others.map(|&other| other - u32::from(other as usize > term)));
            merged.push(match known.entry(met) {
                Entry::Occupied(cell) => *cell.get(),
                Entry::Vacant(cell) => {
                    terms.push(cell.key())?;
                    *cell.insert(terms.len() as u32 - 1)
                }
            });
        }
        Ok(Self {
            of_object: Vec::from_iter(self.of_object.iter().map(|&cell| merged[cell as usize])),
            terms,
            n_terms: self.n_terms - 1,
        })
    }

    /// The cells after one more rule.
    pub fn split(&self, extent: &[u64]) -> Result<Self> {
        let mut halves = vec![u32::MAX; 2 * self.terms.len()];
        let mut of_object = memory::zeroed(self.of_object.len(), WHAT)?;
        let (mut terms, mut met) = (SetList::default(), Vec::new());
        for (object, (new, &old)) in of_object.iter_mut().zip(&self.of_object).enumerate() {
            let is_met = bits::contains(extent, object);
            let half = &mut halves[2 * old as usize + usize::from(is_met)];
            if *half == u32::MAX {
                *half = terms.len() as u32;
                met.clear();
                met.extend(self.terms.get(old as usize));
                met.extend(is_met.then_some(self.n_terms as u32));
                terms.push(&met)?;
            }
            *new = *half;
        }
        Ok(Self {
            of_object,
            terms,
            n_terms: self.n_terms + 1,
        })
    }

    /// Each cell's total weight, and the weighted sum of its targets.
    pub fn sums(&self, targets: &Targets) -> Result<(Vec<f64>, Vec<f64>)> {
        let n_outputs = targets.n_outputs();
        let mut weights = vec![0.0; self.terms.len()];
        let mut sums = memory::zeroed(self.terms.len() * n_outputs, WHAT)?;
        for (&cell, (values, weight)) in self.of_object.iter().zip(targets.iter()) {
            weights[cell as usize] += weight;
            add_scaled(&mut sums[cell as usize * n_outputs..], values, weight);
        }
        Ok((weights, sums))
    }

    /// For each cell, the sum of the rows of its terms.
    pub fn scores(&self, by_term: &[f64]) -> Vec<f64> {
        let width = by_term.len() / self.n_terms;
        let mut scores = vec![0.0; self.terms.len() * width];
        for (score, terms) in scores.chunks_exact_mut(width).zip(self.terms.iter()) {
            for &term in terms {
                add_scaled(score, &by_term[term as usize * width..][..width], 1.0);
            }
        }
        scores
    }

    /// For each term, the sum of the rows of its cells.
    pub fn totals(&self, by_cell: &[f64]) -> Vec<f64> {
        let width = by_cell.len() / self.terms.len();
        let mut totals = vec![0.0; self.n_terms * width];
        for (row, terms) in by_cell.chunks_exact(width).zip(self.terms.iter()) {
            for &term in terms {
                add_scaled(&mut totals[term as usize * width..], row, 1.0);
            }
        }
        totals
    }

    /// Whether the last term is no linear combination of the others.
    pub fn last_is_independent(&self) -> Result<bool> {
        Ok(self
            .hessian(std::iter::repeat(1.0), |_| 0.0)?
            .last_residual()
            > 1e-6)
    }

    /// The Hessian of one output's weights, given each cell's curvature and each term's ridge.
    pub fn hessian(
        &self,
        curvatures: impl Iterator<Item = f64>,
        ridge: impl Fn(usize) -> f64,
    ) -> Result<Cholesky> {
        let mut matrix: Vec<f64> = memory::zeroed(self.n_terms * self.n_terms, WHAT)?;
        for (curvature, terms) in curvatures.zip(self.terms.iter()) {
            for (place, &row) in terms.iter().enumerate() {
                for &column in &terms[..=place] {
                    matrix[row as usize * self.n_terms + column as usize] += curvature;
                }
            }
        }
        let mut factor = Cholesky::default();
        for (term, row) in matrix.chunks_exact_mut(self.n_terms).enumerate() {
            row[term] += ridge(term);
            factor.push(&row[..=term])?;
        }
        Ok(factor)
    }
}

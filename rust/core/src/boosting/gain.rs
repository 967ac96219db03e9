//! What a new rule would add to a model whose weights are then all refitted: the orthogonal
//! objective of Yang, Le Bodic, Kamp and Boley (2024).
//!
//! With gradients `g`, Hessian `H` and the present rules `Z`, the rule `q` gains
//!
//! ```text
//! (gᵀq)² / (qᵀHq − qᵀHZ (ZᵀHZ + λ)⁻¹ ZᵀHq + λ) / 2
//! ```
//!
//! Each object carries its row of `HZ L⁻ᵀ`, for the Cholesky factor `L` of the middle matrix. The
//! part that the present rules explain is then a sum of squares of sums over `q`. Several classes
//! share that part, as a share of their mean Hessian.

use super::cells::Cells;
use super::loss::{Loss, Targets};
use super::newton::{Fit, ridge_of};
use crate::conditions::objective::{Grid, Lanes, Objective};
use crate::{Result, memory};

const WHAT: &str = "the gradients";

/// An object's statistics are its mean Hessian, its weight, each output's gradient, with several
/// outputs each one's Hessian, and then one number for each present rule.
pub(super) struct OrthogonalGain {
    statistics: Vec<Lanes>,
    width: usize,
    n_outputs: usize,
    total_hessian: f64,
    total_weight: f64,
    /// The factor by which the numbers for the present rules were raised, to suit the grid.
    magnified: f64,
    prices: Prices,
}

#[derive(Clone, Copy)]
pub(super) struct Prices {
    pub ridge: f64,
    /// The least weight on each side of a rule.
    pub min_support: f64,
    /// In units of the loss.
    pub condition_cost: f64,
}

impl OrthogonalGain {
    pub fn new(cells: &Cells, fit: &Fit, targets: &Targets, prices: Prices) -> Result<Self> {
        let (n_outputs, loss) = (targets.n_outputs(), targets.loss);
        let first_rule = 2 + n_outputs * (1 + usize::from(loss == Loss::Multinomial));
        let width = (first_rule + cells.n_terms - 1).div_ceil(4);
        let (sizes, _) = cells.sums(targets)?;
        let means = fit.means.chunks_exact(n_outputs);
        let mean_curvature = |means: &[f64]| {
            means.iter().map(|&mean| loss.curvature(mean)).sum::<f64>() / n_outputs as f64
        };
        let curvatures = Vec::from_iter(means.clone().map(mean_curvature));
        let hessians = curvatures
            .iter()
            .zip(&sizes)
            .map(|(curvature, size)| curvature * size);
        let factor = cells.hessian(hessians.clone(), |term| ridge_of(term, prices.ridge))?;
        let total_weight = targets.total_weight();
        let magnified = total_weight.sqrt();

        let mut by_cell: Vec<Lanes> = memory::zeroed(sizes.len() * width, WHAT)?;
        // Far coarser than the sums need, so that the last bits of a fit decide no tie.
        let coarse = Grid::for_total((1u64 << 20) as f64);
        let mut explained = vec![0.0; cells.n_terms];
        for (cell, (row, means)) in by_cell.chunks_exact_mut(width).zip(means).enumerate() {
            let row = row.as_flattened_mut();
            explained.fill(0.0);
            for &term in cells.terms.get(cell) {
                explained[term as usize] = curvatures[cell] * magnified;
            }
            factor.solve_lower(&mut explained, 1);
            // The intercept's number follows from the Hessian.
            row[first_rule..][..cells.n_terms - 1].copy_from_slice(&explained[1..]);
            (row[0], row[1]) = (curvatures[cell], 1.0);
            for (output, &mean) in means.iter().enumerate() {
                row[2 + output] = -mean;
                if loss == Loss::Multinomial {
                    row[2 + n_outputs + output] = loss.curvature(mean);
                }
            }
            row.iter_mut()
                .for_each(|value| *value = coarse.round(*value));
        }

        let grid = Grid::for_total(4.0 * total_weight);
        let mut statistics: Vec<Lanes> = memory::zeroed(targets.weights.len() * width, WHAT)?;
        let objects = cells.of_object.iter().zip(targets.iter());
        for (row, (&cell, (values, weight))) in statistics.chunks_exact_mut(width).zip(objects) {
            row.copy_from_slice(&by_cell[cell as usize * width..][..width]);
            let row = row.as_flattened_mut();
            for (gradient, &value) in row[2..].iter_mut().zip(values) {
                *gradient += coarse.round(value);
            }
            row.iter_mut()
                .for_each(|value| *value = grid.round(*value * weight));
            row[1] = row[1].max(grid.step());
        }
        Ok(Self {
            statistics,
            width,
            n_outputs,
            total_hessian: coarse.round(hessians.sum()) + ridge_of(0, 0.0),
            total_weight,
            magnified,
            prices,
        })
    }
}

impl Objective for OrthogonalGain {
    fn width(&self) -> usize {
        self.width
    }

    fn statistics(&self) -> &[Lanes] {
        &self.statistics
    }

    #[inline(always)]
    fn score(&self, sums: &[Lanes]) -> f64 {
        let (sums, n_outputs) = (sums.as_flattened(), self.n_outputs);
        let (hessian, weight) = (sums[0], sums[1]);
        if weight.min(self.total_weight - weight) < self.prices.min_support {
            return f64::NEG_INFINITY;
        }
        let (gradients, rest) = sums[2..].split_at(n_outputs);
        let (hessians, rules) = match n_outputs {
            1 => (&sums[..1], rest),
            _ => rest.split_at(n_outputs),
        };
        let squares: f64 = rules.iter().map(|sum| sum * sum).sum();
        let explained =
            hessian * hessian / self.total_hessian + squares / (self.magnified * self.magnified);
        let unexplained = (1.0 - explained / hessian).max(0.0);
        let gain: f64 = (gradients.iter().zip(hessians))
            .map(|(gradient, hessian)| {
                gradient * gradient / (hessian * unexplained + self.prices.ridge)
            })
            .sum();
        // The gradients of k classes add up to 0, so one of them says nothing new.
        gain / 2.0 * (n_outputs - 1).max(1) as f64 / n_outputs as f64
    }

    fn condition_cost(&self) -> f64 {
        self.prices.condition_cost
    }
}

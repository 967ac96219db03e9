//! A Cholesky factor that grows a row at a time.

use crate::{Result, memory};

/// `L`, where `L Lᵀ` is a symmetric positive definite matrix.
#[derive(Default)]
pub(crate) struct Cholesky {
    /// The lower triangle, row by row.
    entries: Vec<f64>,
    len: usize,
}

impl Cholesky {
    /// Extends the matrix by a row, which ends on the diagonal.
    pub fn push(&mut self, row: &[f64]) -> Result<()> {
        let mut row = row.to_vec();
        self.solve_lower(&mut row, 1);
        let explained: f64 = row[..self.len].iter().map(|entry| entry * entry).sum();
        // Rounding can take a nearly singular matrix below 0.
        let least = row[self.len] * f64::EPSILON;
        row[self.len] = (row[self.len] - explained).max(least).sqrt();
        memory::reserve(&mut self.entries, row.len(), "the model's Hessian")?;
        self.entries.extend(row);
        self.len += 1;
        Ok(())
    }

    /// The part of the last diagonal entry that the earlier rows do not explain.
    pub fn last_residual(&self) -> f64 {
        self.entries.last().map_or(0.0, |pivot| pivot * pivot)
    }

    fn row(&self, index: usize) -> &[f64] {
        &self.entries[index * (index + 1) / 2..][..=index]
    }

    /// `values ← L⁻¹ values`, for rows of `width` values.
    #[inline(always)]
    pub fn solve_lower(&self, values: &mut [f64], width: usize) {
        for index in 0..self.len {
            let row = self.row(index);
            let (solved, rest) = values.split_at_mut(index * width);
            for (earlier, entry) in solved.chunks_exact(width).zip(row) {
                add_scaled(rest, earlier, -entry);
            }
            (rest[..width].iter_mut()).for_each(|value| *value /= row[index]);
        }
    }

    /// `values ← (L Lᵀ)⁻¹ values`, for rows of `width` values.
    #[inline(always)]
    pub fn solve(&self, values: &mut [f64], width: usize) {
        self.solve_lower(values, width);
        for index in (0..self.len).rev() {
            let row = self.row(index);
            let (unsolved, rest) = values.split_at_mut(index * width);
            (rest[..width].iter_mut()).for_each(|value| *value /= row[index]);
            for (earlier, entry) in unsolved.chunks_exact_mut(width).zip(row) {
                add_scaled(earlier, &rest[..width], -entry);
            }
        }
    }
}

/// Adds `scale · values` to the start of `target`.
#[inline(always)]
pub(crate) fn add_scaled(target: &mut [f64], values: &[f64], scale: f64) {
    let target = &mut target[..values.len()];
    for index in 0..values.len() {
        target[index] += scale * values[index];
    }
}

//! What the listed subgroups explain, and whether another adds to it.

use super::sample::Sample;
use super::significance::Test;
use crate::{Result, bits, memory};

/// The parts into which the listed subgroups, and a treatment's arms, cut the rows.
pub(super) struct Cells {
    of_row: Vec<u32>,
    weights: Vec<f64>,
}

impl Cells {
    pub fn new(sample: &Sample<'_>) -> Result<Self> {
        let mut cells = Self {
            of_row: memory::zeroed(sample.values.len(), "the subgroups' rows")?,
            weights: vec![0.0],
        };
        cells.split_by(
            |row| sample.has_treatment && sample.levels[row] == 1,
            sample,
        );
        Ok(cells)
    }

    pub fn split(&mut self, extent: &[u64], sample: &Sample<'_>) {
        self.split_by(|row| bits::contains(extent, row), sample);
    }

    fn split_by(&mut self, is_inside: impl Fn(usize) -> bool, sample: &Sample<'_>) {
        let mut parts = vec![u32::MAX; 2 * self.weights.len()];
        self.weights.clear();
        for (row, cell) in self.of_row.iter_mut().enumerate() {
            let part = &mut parts[2 * *cell as usize + usize::from(is_inside(row))];
            if *part == u32::MAX {
                *part = self.weights.len() as u32;
                self.weights.push(0.0);
            }
            *cell = *part;
            self.weights[*part as usize] += sample.test_weights[row];
        }
    }

    /// What the tests compare, less its mean in each row's cell.
    pub fn residuals(&self, sample: &Sample<'_>) -> Result<Vec<f64>> {
        let value = |row: usize| match sample.has_treatment {
            true => sample.values[row],
            false => f64::from(sample.levels[row]),
        };
        let mut sums = vec![0.0; self.weights.len()];
        for (row, &cell) in self.of_row.iter().enumerate() {
            sums[cell as usize] += sample.test_weights[row] * value(row);
        }
        let mut residuals: Vec<f64> = memory::zeroed(self.of_row.len(), "the target")?;
        for (row, &cell) in self.of_row.iter().enumerate() {
            residuals[row] = value(row) - sums[cell as usize] / self.weights[cell as usize];
        }
        Ok(residuals)
    }

    /// Compares an extent with the other rows of the same cells. Each side is weighted by the
    /// other's share of its cell, which gives both the same mix of cells (Li, Morgan and Zaslavsky
    /// 2018).
    pub fn log_p(&self, extent: &[u64], test: &Test<'_>, sample: &Sample<'_>, sign: f64) -> f64 {
        let mut inside = vec![0.0; self.weights.len()];
        for row in bits::members(extent) {
            inside[self.of_row[row as usize] as usize] += sample.test_weights[row as usize];
        }
        let shares = inside
            .iter()
            .zip(&self.weights)
            .map(|(inside, all)| inside / all);
        let factors = Vec::from_iter(shares.map(|share| [share, 1.0 - share]));
        let mut sides = [test.empty(), test.empty()];
        for (row, &cell) in self.of_row.iter().enumerate() {
            let side = usize::from(bits::contains(extent, row));
            test.add(&mut sides[side], row, factors[cell as usize][side]);
        }
        test.log_p(&sides[1], &sides[0], sign)
    }
}

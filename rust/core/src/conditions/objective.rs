//! What a search for conjunctions maximises.

/// Four statistics: one 256-bit vector.
pub(crate) type Lanes = [f64; 4];

/// A score of a set of objects that depends only on the sums of their statistics.
///
/// The statistics lie on a grid on which their sums are exact. They can then be added in any order,
/// on any number of threads, and equal sets tie exactly.
pub(crate) trait Objective: Sync {
    /// The vectors of one object, and of one sum.
    fn width(&self) -> usize;

    /// One row for each object. Its second number is a weight above 0, so sums tell nested sets apart.
    fn statistics(&self) -> &[Lanes];

    fn score(&self, sums: &[Lanes]) -> f64;

    /// What each condition of a conjunction after the first must add to the score.
    fn condition_cost(&self) -> f64 {
        0.0
    }
}

#[inline(always)]
pub(crate) fn add(sums: &mut [Lanes], statistics: &[Lanes]) {
    for (sum, lanes) in sums.iter_mut().zip(statistics) {
        let ([a, b, c, d], [e, f, g, h]) = (*sum, *lanes);
        *sum = [a + e, b + f, c + g, d + h];
    }
}

#[inline(always)]
pub(crate) fn subtract(sums: &mut [Lanes], statistics: &[Lanes]) {
    for (sum, lanes) in sums.iter_mut().zip(statistics) {
        let ([a, b, c, d], [e, f, g, h]) = (*sum, *lanes);
        *sum = [a - e, b - f, c - g, d - h];
    }
}

/// Rounds numbers so that their sums are exact.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    step: f64,
}

impl Grid {
    /// The finest grid for numbers whose absolute values add up to at most `total`.
    pub fn for_total(total: f64) -> Self {
        // A float holds 53 bits. The rest is room for rounding, and for running sums over bins.
        let power_of_two = f64::from_bits(total.max(1e-200).to_bits() & 0x7ff << 52);
        Self {
            step: power_of_two / (1u64 << 46) as f64,
        }
    }

    pub fn step(self) -> f64 {
        self.step
    }

    #[inline(always)]
    pub fn round(self, value: f64) -> f64 {
        // Adding this leaves no bit below the step. Unlike `f64::round`, it needs no call.
        let large = self.step * (3u64 << 51) as f64;
        value + large - large
    }
}

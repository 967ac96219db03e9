//! The exponential and the logarithm in plain arithmetic. Unlike a library's, they vectorise, and
//! give the same bits on every processor.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// Adding this leaves a whole number in the lowest bits.
const SHIFT: f64 = (3u64 << 51) as f64;

/// For a power from -700 to 700, beyond which it stays.
#[inline(always)]
pub(super) fn exp(power: f64) -> f64 {
    let power = power.clamp(-700.0, 700.0);
    let shifted = power * LOG2_E + SHIFT;
    let rest = power - (shifted - SHIFT) * LN_2;
    let mut series = 1.0;
    for term in (1..=11).rev() {
        series = 1.0 + series * (rest * (1.0 / f64::from(term)));
    }
    series * f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52)
}

/// For a normal number above 0.
#[inline(always)]
pub(super) fn ln(number: f64) -> f64 {
    let exponent = number.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i64 >> 52;
    let near_one = f64::from_bits(number.to_bits().wrapping_sub((exponent << 52) as u64));
    let ratio = (near_one - 1.0) / (near_one + 1.0);
    let mut series = 0.0;
    for term in (0..9).rev() {
        series = series * (ratio * ratio) + 1.0 / f64::from(2 * term + 1);
    }
    2.0 * ratio * series + f64::from(exponent as i32) * LN_2
}

#[cfg(test)]
mod tests {
    #[test]
    fn they_agree_with_the_library() {
        for step in -6000..=6000 {
            let power = f64::from(step) * 0.1013;
            assert!((super::exp(power) / power.exp() - 1.0).abs() < 1e-12);
            assert!((super::ln(power.exp()) - power).abs() < 1e-12);
        }
    }
}

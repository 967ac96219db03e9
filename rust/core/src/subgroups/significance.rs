//! Whether some rows differ from some others by more than chance.
//!
//! The p-values must hold far in the tail, near 1e-10, where a normal approximation of a rare class
//! or a skewed number is wrong by many orders of magnitude.
//!
//! - **A mean** gets the permutation test of the sum of the rows' levels, by Skovgaard's double
//!   saddlepoint approximation (1987). For a class, that is Fisher's exact test.
//! - **An effect** gets Welch's test of a difference between two differences, in which no variance
//!   is taken to be below that of all the rows compared. Ranks would not do, since an effect that is
//!   the same everywhere is not so in ranks.

use libm::{erfc, exp, log, log1p, sinh};

use super::sample::Sample;
use crate::conditions::objective::{Lanes, add, subtract};
use crate::{Job, Result, bits};

/// Sums over some rows. For each level, `[Σw, Σw², Σ1, Σ1²]`, where a row's 1 is scaled as its
/// weight is. With a treatment there follows, for each arm, `[Σwy, Σw²y, Σw²y², Σwy²]`.
#[derive(Clone)]
pub(super) struct Tally(Vec<Lanes>);

impl Tally {
    pub fn without(&self, part: &Self) -> Self {
        let mut rest = self.clone();
        subtract(&mut rest.0, &part.0);
        rest
    }
}

pub(super) struct Test<'a> {
    sample: Sample<'a>,
    width: usize,
    /// The mean, from which values are measured so that their squares lose no digits.
    origin: f64,
    /// The effective size of all rows, for each row.
    efficiency: f64,
    is_unweighted: bool,
}

impl<'a> Test<'a> {
    pub fn new(sample: Sample<'a>) -> Self {
        let weights = sample.test_weights;
        let sample = Sample { weights, ..sample };
        let n_levels = 1 + sample.levels.iter().copied().max().unwrap_or(0) as usize;
        Self {
            sample,
            width: if sample.has_treatment { 4 } else { n_levels },
            origin: sample.mean(),
            efficiency: sample.effective_size() / sample.counts.iter().sum::<f64>(),
            is_unweighted: (weights.iter().chain(sample.counts)).all(|&weight| weight == 1.0),
        }
    }

    pub fn empty(&self) -> Tally {
        Tally(vec![Lanes::default(); self.width])
    }

    /// Adds a row, with its weight scaled by `factor`.
    #[inline(always)]
    pub fn add(&self, tally: &mut Tally, row: usize, factor: f64) {
        let (level, count) = (self.sample.levels[row] as usize, self.sample.counts[row]);
        let weight = factor * self.sample.weights[row];
        let square = weight * weight / count;
        let sizes = [weight, square, factor * count, factor * factor * count];
        add(&mut tally.0[level..], &[sizes]);
        if self.sample.has_treatment {
            let y = self.sample.values[row] - self.origin;
            let moments = [weight * y, square * y, square * y * y, weight * y * y];
            add(&mut tally.0[2 + level..], &[moments]);
        }
    }

    pub fn tally(&self, extent: &[u64]) -> Tally {
        let rows = bits::members(extent).map(|row| row as usize);
        if self.is_unweighted && !self.sample.has_treatment {
            // Four counters take turns, so that a run of one level does not wait on itself.
            let mut counts = [[0u32; 4]; 256];
            rows.for_each(|row| counts[self.sample.levels[row] as usize][row % 4] += 1);
            let lanes = |counts: &[u32; 4]| [f64::from(counts.iter().sum::<u32>()); 4];
            return Tally(counts[..self.width].iter().map(lanes).collect());
        }
        let mut tally = self.empty();
        rows.for_each(|row| self.add(&mut tally, row, 1.0));
        tally
    }

    /// The logarithm of the one-sided p-value for `inside` being above `outside`. With a treatment,
    /// a `sign` of -1 asks whether it is below.
    pub fn log_p(&self, inside: &Tally, outside: &Tally, sign: f64) -> f64 {
        let z = match self.sample.has_treatment {
            true => self.effect_z(inside, outside).map(|z| sign * z),
            false => self.mean_z(inside, outside),
        };
        z.filter(|z| !z.is_nan()).map_or(0.0, log_normal_tail)
    }

    /// The mean among the treated less that among the others.
    pub fn effect(&self, tally: &Tally) -> f64 {
        tally.0[3][0] / tally.0[1][0] - tally.0[2][0] / tally.0[0][0]
    }

    /// Whether a number varies clearly more in some rows than in all.
    pub fn is_wider(&self, part: &Tally, all: &Tally) -> bool {
        const CLEARLY: f64 = 1.3;
        let variance = |of: &Tally| moments(&Vec::from_iter(of.0.iter().map(|level| level[0]))).1;
        !self.sample.has_treatment && self.width > 2 && variance(part) > CLEARLY * variance(all)
    }

    /// The effective number of some rows. A small group may lack the heavy rows by luck, so it is
    /// taken to be no more efficient than the whole table.
    fn size(&self, [weight, square, count, count_square]: Lanes) -> Option<f64> {
        let size = (weight * weight / square).min(count * count / count_square * self.efficiency);
        (count > 1e-6 && weight > 0.0 && square > 0.0).then_some(size)
    }

    fn mean_z(&self, inside: &Tally, outside: &Tally) -> Option<f64> {
        let [inside, outside] = [inside, outside].map(|tally| {
            let mut total = [Lanes::default()];
            tally.0.iter().for_each(|&level| add(&mut total, &[level]));
            let size = self.size(total[0])?;
            let counted = |level: &Lanes| match level[2] > 1e-6 {
                true => level[0].max(0.0) * size / total[0][0],
                false => 0.0,
            };
            let counts = Vec::from_iter(tally.0.iter().map(counted));
            let (mean, _) = moments(&counts);
            let spread = |(at, level): (usize, &Lanes)| level[1] * (at as f64 - mean).powi(2);
            let variance = tally.0.iter().enumerate().map(spread).sum::<f64>() / total[0][1];
            Some((counts, size, variance))
        });
        let ((inside, n_in, variance_in), (outside, n_out, variance_out)) = (inside?, outside?);
        let all = Vec::from_iter(inside.iter().zip(&outside).map(|(a, b)| a + b));
        let (z, fitted) = saddlepoint(&inside, &all)?;
        // A group that varies more than a shift explains, or whose sum rests on a few heavy rows,
        // is less certain than the permutations say. Two levels leave no freedom to vary.
        let rest = Vec::from_iter(all.iter().zip(&fitted).map(|(all, fitted)| all - fitted));
        let (expected_in, expected_out) = match all.iter().filter(|&&n| n > 0.0).count() {
            2 => (moments(&inside).1, moments(&outside).1),
            _ => (moments(&fitted).1, moments(&rest).1),
        };
        let dispersion = (variance_in / n_in + variance_out / n_out)
            / (expected_in / n_in + expected_out / n_out);
        let by_chance = 1.0 + (2.0 / n_in.min(n_out)).sqrt();
        Some(z / (dispersion / by_chance).max(1.0).sqrt())
    }

    fn effect_z(&self, inside: &Tally, outside: &Tally) -> Option<f64> {
        // So many rows' worth of a side's overall variance keep a small, even arm from seeming sure.
        const PULL: f64 = 4.0;
        let arm = |tally: &Tally, arm: usize| {
            let ([weight, square, ..], [sum, linear, quadratic, _]) =
                (tally.0[arm], tally.0[2 + arm]);
            let (size, mean) = (self.size(tally.0[arm]).filter(|&n| n > 1.5)?, sum / weight);
            let variance = ((quadratic - 2.0 * mean * linear) / square + mean * mean).max(0.0);
            Some((size, variance * size / (size - 1.0)))
        };
        let sides = [inside, outside].map(|tally| Some([arm(tally, 0)?, arm(tally, 1)?]));
        let sides = [sides[0]?, sides[1]?];
        let (mut variance, mut freedom) = (0.0, f64::INFINITY);
        for (tally, arms) in [inside, outside].into_iter().zip(sides) {
            let weight = tally.0[0][0] + tally.0[1][0];
            let mean = (tally.0[2][0] + tally.0[3][0]) / weight;
            let overall = (tally.0[2][3] + tally.0[3][3]) / weight - mean * mean;
            for (index, (size, own)) in arms.into_iter().enumerate() {
                let [(n_a, a), (n_b, b)] = sides.map(|arms| arms[index]);
                let pooled = (n_a * a + n_b * b) / (n_a + n_b);
                let pulled = (size * own + PULL * overall) / (size + PULL);
                variance += own.max(pulled).max(pooled) / size;
            }
            freedom = freedom.min(arms[0].0 + arms[1].0 - 2.0);
        }
        let t = (self.effect(inside) - self.effect(outside)) / variance.sqrt();
        // From Student's t to a normal deviate (Wallace 1959).
        let z = ((freedom - 0.5) * log1p(t * t / freedom))
            .sqrt()
            .copysign(t);
        z.is_finite().then_some(z)
    }
}

/// For sets of rows that were chosen without a look at the target, the logarithm of each one's
/// one-sided p-value against all other rows.
pub fn log_p_values(
    members: &[Vec<u64>],
    signs: &[f64],
    sample: Sample<'_>,
    job: &Job,
) -> Result<Vec<f64>> {
    sample.check(sample.values.len(), true)?;
    let test = Test::new(sample);
    let all = test.tally(&bits::full(sample.values.len()));
    let log_p = |(extent, &sign): (&Vec<u64>, &f64)| {
        job.check()?;
        let inside = test.tally(extent);
        Ok(test.log_p(&inside, &all.without(&inside), sign))
    };
    members.iter().zip(signs).map(log_p).collect()
}

/// The mean and the variance of the levels.
fn moments(counts: &[f64]) -> (f64, f64) {
    let total: f64 = counts.iter().sum();
    let by_level = || {
        counts
            .iter()
            .enumerate()
            .map(|(at, n)| (at as f64, n / total))
    };
    let mean: f64 = by_level().map(|(level, share)| level * share).sum();
    let spread = by_level().map(|(level, share)| share * (level - mean).powi(2));
    (mean, spread.sum())
}

/// The normal deviate of the chance that as many rows drawn from `all` have levels that add up to
/// as much as those `inside`, and the counts that a draw tilted to that sum would have.
fn saddlepoint(inside: &[f64], all: &[f64]) -> Option<(f64, Vec<f64>)> {
    let filled = Vec::from_iter((0..all.len()).filter(|&level| all[level] > 0.0));
    let gap = filled
        .windows(2)
        .map(|pair| pair[1] - pair[0])
        .reduce(gcd)? as f64;
    let (n, total) = (inside.iter().sum::<f64>(), all.iter().sum::<f64>());
    let centre = moments(all).0;
    let place = |level: usize| (level as f64 - centre) / gap;
    // Half a step less, since the sums lie on a lattice.
    let sum = filled.iter().map(|&at| inside[at] * place(at)).sum::<f64>() - 0.5;
    if sum <= 0.0 {
        return None;
    }
    // The log-likelihood of a logistic regression of membership on the level, with its gradient
    // and its information.
    let fit = |[a, b]: [f64; 2]| {
        let (mut likelihood, mut gradient, mut information) = (a * n + b * sum, [n, sum], [0.0; 3]);
        for &level in &filled {
            let (x, count) = (place(level), all[level]);
            let (odds, small) = (a + b * x, exp(-(a + b * x).abs()));
            let chance = if odds > 0.0 { 1.0 } else { small } / (1.0 + small);
            let spread = count * small / (1.0 + small).powi(2);
            likelihood -= count * (odds.max(0.0) + log1p(small));
            gradient = [
                gradient[0] - count * chance,
                gradient[1] - count * chance * x,
            ];
            let [aa, ab, bb] = information;
            information = [aa + spread, ab + spread * x, bb + spread * x * x];
        }
        (likelihood, gradient, information)
    };
    let mut point = [log(n / (total - n)), 0.0];
    let (null, mut reach) = (fit(point), 1.0);
    let mut best = null;
    for _ in 0..200 {
        let (likelihood, [da, db], [aa, ab, bb]) = best;
        let step = [bb * da - ab * db, aa * db - ab * da].map(|x| x / (aa * bb - ab * ab));
        if step[0] * da + step[1] * db < 1e-7 {
            break;
        }
        // A long step can land where the likelihood is flat, so none changes the log odds by much.
        let change = |&level: &usize| (step[0] + step[1] * place(level)).abs();
        let length = reach * (8.0 / filled.iter().map(change).fold(0.0, f64::max)).min(1.0);
        let next = [point[0] + length * step[0], point[1] + length * step[1]];
        match fit(next) {
            better if better.0 > likelihood => (point, best, reach) = (next, better, 1.0),
            _ if reach > 1e-4 => reach /= 2.0,
            _ => break,
        }
    }
    let root = (2.0 * (best.0 - null.0)).sqrt();
    let [aa, ab, bb] = best.2;
    let wald = 2.0 * sinh(point[1] / 2.0) * ((aa * bb - ab * ab) / null.2[0]).sqrt();
    // Near the centre the correction is 0 / 0, and does not matter.
    let correction = if root > 0.3 {
        log(wald / root) / root
    } else {
        0.0
    };
    let chance = |level: usize| 1.0 / (1.0 + exp(-point[0] - point[1] * place(level)));
    let fitted = (0..all.len()).map(|level| all[level] * chance(level));
    let correction = if correction.is_finite() {
        correction
    } else {
        0.0
    };
    Some((root + correction, fitted.collect()))
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}

fn log_normal_tail(z: f64) -> f64 {
    match z < 30.0 {
        true => log(erfc(z / std::f64::consts::SQRT_2) / 2.0),
        false => -z * z / 2.0 - log(z * std::f64::consts::TAU.sqrt()),
    }
}

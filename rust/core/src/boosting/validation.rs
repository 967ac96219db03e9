//! Whether a table's weak rules are signal or noise.
//!
//! Real targets mostly have many faint causes, and a rule that chance could also explain still helps
//! to rank new objects. Where the target has none, such rules only mislead the reader. So the greedy
//! search is cross-validated, with and without them.

use hashbrown::HashMap;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use rayon::prelude::*;

use super::loss::Targets;
use super::newton;
use super::search::{Charges, Model, Search};
use crate::Result;
use crate::conditions::beam::Beam;
use crate::conditions::histogram::Histogram;

const N_FOLDS: usize = 3;
const BEAM_WIDTH: usize = 2;
/// Equal objects beyond this many are dealt to the folds in bundles.
const MAX_DRAWS: f64 = 1000.0;

/// The held-out log-likelihood that is lost by going on after the last rule that pays `strict`.
pub(super) fn harm_of_weak_rules(
    search: Search<'_>,
    histogram: &Histogram<'_>,
    strict: Charges,
    max_rules: usize,
) -> Result<f64> {
    let shares = fold_shares(histogram, search.targets);
    let harms = (0..N_FOLDS).into_par_iter().map(|fold| {
        let part = |share: fn(f64) -> f64| {
            let weights =
                (search.targets.weights.iter().zip(&shares)).map(|(w, s)| w * share(s[fold]));
            search.targets.reweighted(weights.collect())
        };
        let (training, held_out) = (part(|share| 1.0 - share), part(|share| share));
        if training.total_weight() == 0.0 || held_out.total_weight() == 0.0 {
            return Ok(0.0);
        }
        let search = Search {
            targets: &training,
            beam: Beam {
                width: BEAM_WIDTH,
                ..search.beam
            },
            ..search
        };
        let misfit = |model: &Model| newton::loss(&model.cells, &held_out, &model.fit.weights);
        let mut model = search.fitted(Vec::new(), Vec::new())?;
        let strict = Search {
            charges: strict,
            ..search
        };
        let (mut least_cost, mut strict_misfit) = (strict.cost(&model), misfit(&model)?);
        while model.rules.len() < max_rules {
            let Some(larger) = search.grown(histogram, &model)? else {
                break;
            };
            model = larger;
            if strict.cost(&model) < least_cost {
                (least_cost, strict_misfit) = (strict.cost(&model), misfit(&model)?);
            }
        }
        Ok(held_out.misfit(misfit(&model)?) - held_out.misfit(strict_misfit))
    });
    Ok(harms.collect::<Result<Vec<f64>>>()?.iter().sum())
}

/// The share of each object's weight in each fold. Each unit of weight is dealt by a generator that
/// the object's contents seed, so neither the objects' order nor merging equal ones changes a fold.
fn fold_shares(histogram: &Histogram<'_>, targets: &Targets) -> Vec<[f64; N_FOLDS]> {
    // Written out, because a library's hash may differ between platforms and versions.
    let mix =
        |hash: u64, word: u64| (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let key = |(object, (values, _)): (usize, (&[f64], f64))| {
        // Rounded, since the last bits of a standardised target depend on the order of a sum.
        let values = values
            .iter()
            .map(|value| (value * 1000.0).round() as i64 as u64);
        let bins = histogram.bins_of(object).iter().map(|&bin| u64::from(bin));
        bins.chain(values).fold(1, mix)
    };
    let keys = Vec::from_iter(targets.iter().enumerate().map(key));
    let mut totals = HashMap::<u64, f64>::new();
    for (&key, weight) in keys.iter().zip(&targets.weights) {
        *totals.entry(key).or_default() += weight;
    }
    let dealt = totals.into_iter().map(|(key, total)| {
        let (mut random, n_draws) = (
            Pcg32::seed_from_u64(key),
            total.round().clamp(1.0, MAX_DRAWS),
        );
        let mut counts = [0.0; N_FOLDS];
        (0..n_draws as u32)
            .for_each(|_| counts[random.random_range(0..N_FOLDS as u32) as usize] += 1.0);
        (key, counts.map(|count| count / n_draws))
    });
    let shares: HashMap<u64, [f64; N_FOLDS]> = dealt.collect();
    Vec::from_iter(keys.iter().map(|key| shares[key]))
}

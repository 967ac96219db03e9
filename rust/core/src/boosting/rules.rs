//! A model of a few short rules: fully corrective boosting, with replacement.
//!
//! ```text
//! while there is room and it pays: add the best new rule
//! if some rules are weak, and cross-validation finds no help in them: raise the charges
//! ROUNDS times: take each rule out, and put the best one in
//! while it pays: drop a condition or a rule
//! ```
//!
//! `search.rs` has the moves. A large table is searched on a sample, and the last step and the
//! weights then use all of it. The constants were chosen on the tuning half of
//! `benchmarks/tasks.py`.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::loss::{Loss, Targets};
use super::newton::dot;
use super::search::{Charges, Model, Search};
use super::validation::harm_of_weak_rules;
use crate::conditions::Conditions;
use crate::conditions::beam::Beam;
use crate::conditions::histogram::Histogram;
use crate::{Error, Job, Result, bits};

const BEAM_WIDTH: usize = 8;
const ROUNDS: usize = 2;
/// The ridge at the start, and the most that it may be for each object of a small table.
const RIDGE: f64 = 10.0;
const RIDGE_PER_OBJECT: f64 = 1.0 / 30.0;
/// A search inflates the weights that it finds, so the ridge is this many times what they suggest.
const CAUTION: f64 = 3.0;
/// A rule's first condition is chosen among fewer, so it is charged only this share.
const FIRST_CHARGE: f64 = 0.53;
/// The held-out log-likelihood that the weak rules must add, if they are to stay.
const LEAST_HELP: f64 = 3.0;
/// A table is searched on this many objects, and an eighth of all.
const LEAST_SAMPLE: f64 = 10_000.0;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub max_rules: usize,
    pub max_conditions: usize,
    /// The least weight on each side of a rule.
    pub min_support: f64,
    /// The log-likelihood that each condition after a rule's first must add.
    pub condition_cost: f64,
}

#[derive(Debug, PartialEq)]
pub struct RuleModel {
    /// The conditions of each rule, ascending. The rule that moves the scores most is first.
    pub rules: Vec<Vec<u32>>,
    /// The number of objects that meet each rule.
    pub supports: Vec<usize>,
    /// A row of outputs for the intercept, and then one for each rule.
    pub weights: Vec<f64>,
}

pub fn fit_rules(
    conditions: &Conditions,
    targets: &Targets,
    settings: Settings,
    job: &Job,
) -> Result<RuleModel> {
    if targets.weights.len() != conditions.n_objects() {
        return Err(Error::Invalid(
            "the target needs one value for each object".into(),
        ));
    }
    let mut search = Search {
        conditions,
        targets,
        beam: Beam {
            width: BEAM_WIDTH,
            max_conditions: settings.max_conditions,
            n_kept: BEAM_WIDTH,
        },
        min_support: settings.min_support,
        ridge: RIDGE.min(targets.total_weight() * RIDGE_PER_OBJECT),
        charges: Charges {
            first: settings.condition_cost * FIRST_CHARGE,
            further: settings.condition_cost,
        },
        job,
    };
    let model = match sample(targets, settings.min_support > 0.0) {
        None => find_rules(&mut search, settings)?,
        Some(objects) => {
            let (conditions, targets) =
                (conditions.select(&objects, job)?, targets.select(&objects));
            let mut on_sample = Search {
                conditions: &conditions,
                targets: &targets,
                min_support: search.min_support * targets.total_weight()
                    / search.targets.total_weight(),
                ..search
            };
            let found = find_rules(&mut on_sample, settings)?;
            (search.ridge, search.charges) = (on_sample.ridge, on_sample.charges);
            let mut rules = Vec::new();
            for rule in found.rules {
                if search.has_support(&rule)? {
                    rules.push(rule);
                }
            }
            search.fitted(rules, Vec::new())?
        }
    };
    by_influence(&search, &search.simplified(model)?)
}

/// It leaves in `search` the ridge and the charges that suit the table.
fn find_rules(search: &mut Search<'_>, settings: Settings) -> Result<Model> {
    let histogram = Histogram::new(search.conditions, search.job)?;
    // About what the best of this many conditions gains by chance.
    let by_chance = 1.3 + 0.43 * libm::log(search.conditions.list().len().max(1) as f64);
    let charge = settings.condition_cost * by_chance;
    let strict = Charges {
        first: charge,
        further: charge,
    };
    let (mut model, most_ridge) = (search.fitted(Vec::new(), Vec::new())?, search.ridge);
    for round in 0..=ROUNDS {
        let before = model.rules.clone();
        for _ in 0..before.len() {
            model = search.replace_first(&histogram, &model)?;
        }
        let mut has_weak_rules = false;
        while model.rules.len() < settings.max_rules {
            let Some(larger) = search.grown(&histogram, &model)? else {
                break;
            };
            has_weak_rules |= !Search {
                charges: strict,
                ..*search
            }
            .beats(&larger, &model);
            model = larger;
        }
        if round == 0
            && has_weak_rules
            && harm_of_weak_rules(*search, &histogram, strict, settings.max_rules)? > -LEAST_HELP
        {
            search.charges = strict;
        }
        model = with_fitting_ridge(search, model, most_ridge)?;
        if model.rules == before {
            break;
        }
    }
    Ok(model)
}

/// Where the rules explain nearly everything, a fixed ridge would keep the model too timid.
fn with_fitting_ridge(search: &mut Search<'_>, mut model: Model, most: f64) -> Result<Model> {
    // Without a floor, the log-odds of separate classes would grow for ever.
    let least = most
        * if search.targets.loss == Loss::Squared {
            1e-5
        } else {
            0.01
        };
    if !model.rules.is_empty() {
        // The ridge and the weights depend on each other, and settle within a few turns.
        for _ in 0..3 {
            search.ridge = (CAUTION * search.fitting_ridge(&model)).clamp(least, most);
            model = search.fitted_on(model.cells, model.rules, model.fit.weights)?;
        }
    }
    Ok(model)
}

/// The objects to search on, unless that is all of them. Classes get equal parts where they can,
/// which in a logistic model shifts only the intercept.
fn sample(targets: &Targets, is_uniform: bool) -> Option<Vec<u32>> {
    let n_objects = targets.weights.len() as f64;
    let size = LEAST_SAMPLE + n_objects / 8.0;
    if n_objects <= size {
        return None;
    }
    let class_of = |values: &[f64]| match targets.loss {
        Loss::Logistic if !is_uniform => usize::from(values[0] > 0.5),
        Loss::Multinomial if !is_uniform => {
            values.iter().position(|&value| value > 0.5).unwrap_or(0)
        }
        _ => 0,
    };
    let mut counts = vec![0.0; targets.n_outputs() + 1];
    targets
        .iter()
        .for_each(|(values, _)| counts[class_of(values)] += 1.0);
    let mut rising = counts.clone();
    rising.sort_by(f64::total_cmp);
    let (mut left, mut quota) = (size, 0.0);
    for (place, count) in rising.iter().enumerate() {
        quota = left / (rising.len() - place) as f64;
        left -= quota.min(*count);
    }
    let mut random = Pcg32::seed_from_u64(0);
    let mut is_drawn = |values| random.random::<f64>() * counts[class_of(values)] < quota;
    let drawn = (0..)
        .zip(targets.iter())
        .filter(|(_, (values, _))| is_drawn(values));
    Some(Vec::from_iter(drawn.map(|(object, _)| object)))
}

fn by_influence(search: &Search<'_>, model: &Model) -> Result<RuleModel> {
    let mut rows = model.fit.weights.chunks_exact(search.targets.n_outputs());
    let mut weights = rows.next().unwrap_or_default().to_vec();
    let mut ranked = Vec::new();
    for (rule, row) in model.rules.iter().zip(rows) {
        let extent = search.conditions.common_extent(rule)?;
        let share = search.targets.weight_of(&extent) / search.targets.total_weight();
        // Rounded, so that equally influential rules keep one order.
        let variance = (dot(row, row) * share * (1.0 - share)) as f32;
        ranked.push((variance, rule.clone(), bits::count(&extent), row));
    }
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    weights.extend(ranked.iter().flat_map(|(.., row)| *row));
    let (rules, supports) = ranked
        .into_iter()
        .map(|(_, rule, support, _)| (rule, support))
        .unzip();
    Ok(RuleModel {
        rules,
        supports,
        weights,
    })
}

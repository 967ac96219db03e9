//! The rules that recommend best: from each attribute to its strongest companions.
//!
//! A rule's weight is the root of its confidence, with three changes. A basket counts inversely to
//! its size, since a large one says little about any pair. A rare premise is trusted less. And a
//! popular conclusion is damped, since it will get votes from the rest of a basket too.

use rayon::prelude::*;

use super::{Rules, WHAT};
use crate::{Context, Job, Result, memory};

const RULES_PER_PREMISE: usize = 50;
/// One object is no pattern, and its rules would spell it out.
const MIN_SUPPORT: u64 = 2;
/// A premise of this support keeps half of its confidence.
const SHRINKAGE: f64 = 10.0;
const PREMISES_PER_THREAD: usize = 256;

/// A conclusion, the rule's support, and its weight.
type Companion = (u32, u64, f64);

/// Rules with a lift above 1, by premise and then by falling weight, and their weights.
pub fn recommender_rules(context: &Context, job: &Job) -> Result<(Rules, Vec<f64>)> {
    let (rows, columns) = (context.rows(), context.columns()?);
    let (sizes, supports, n) = (rows.row_sizes(), columns.row_sizes(), rows.n_rows() as u64);
    let companions = |sums: &mut Vec<(u64, f64)>, premise: u32| -> Result<Vec<Companion>> {
        let (mut seen, mut total) = (Vec::new(), 0.0);
        for object in columns.row(premise as usize) {
            job.check()?;
            let share = f64::from(sizes[object as usize]).recip();
            total += share;
            rows.row(object as usize).for_each(|attribute| {
                let (count, sum) = &mut sums[attribute as usize];
                if *count == 0 {
                    seen.push(attribute);
                }
                (*count, *sum) = (*count + 1, *sum + share);
            });
        }
        let support = supports[premise as usize];
        let scale = total * (1.0 + SHRINKAGE / f64::from(support));
        let mut found = Vec::from_iter(seen.into_iter().filter_map(|conclusion| {
            let (both, sum) = std::mem::take(&mut sums[conclusion as usize]);
            let popularity = supports[conclusion as usize];
            let is_lifted = both * n > u64::from(support) * u64::from(popularity);
            (conclusion != premise && both >= MIN_SUPPORT && is_lifted).then(|| {
                let damping = f64::from(popularity).sqrt().sqrt();
                (conclusion, both, (sum / scale / damping).sqrt())
            })
        }));
        let order = |a: &Companion, b: &Companion| b.2.total_cmp(&a.2).then(a.0.cmp(&b.0));
        if found.len() > RULES_PER_PREMISE {
            found.select_nth_unstable_by(RULES_PER_PREMISE, order);
            found = found[..RULES_PER_PREMISE].to_vec();
        }
        found.sort_unstable_by(order);
        job.advance(1);
        Ok(found)
    };
    let (mut rules, mut weights) = (Rules::default(), Vec::new());
    let premises = Vec::from_iter(
        (0..supports.len() as u32).filter(|&a| u64::from(supports[a as usize]) >= MIN_SUPPORT),
    );
    // Each task clears sums for all attributes, so a wave grows with their number.
    for wave in premises.chunks(PREMISES_PER_THREAD.max(supports.len() / 64) * job.n_threads()) {
        let sums = || vec![(0, 0.0); supports.len()];
        let found: Result<Vec<_>> = wave
            .par_iter()
            .copied()
            .map_init(sums, companions)
            .collect();
        for (&premise, found) in wave.iter().zip(found?) {
            memory::reserve(&mut weights, found.len(), WHAT)?;
            for (conclusion, both, weight) in found {
                let support = |attribute: u32| supports[attribute as usize].into();
                rules.push(
                    &[premise],
                    &[conclusion],
                    [support(premise), both, support(conclusion)],
                )?;
                weights.push(weight);
            }
        }
    }
    Ok((rules, weights))
}

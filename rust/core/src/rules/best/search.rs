//! The candidates above a floor, a size at a time. One pass over a premise's objects counts all of
//! its conclusions.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::{Candidate, MIN_SUPPORT, Problem};
use crate::rules::fisher::cells;
use crate::rules::tally::Tally;
use crate::{Job, Result, memory};

const WHAT: &str = "the search for the best rules";
/// Premises of one attribute are all tried. Those of each further size get this much work, in
/// crosses visited, or as much as the first if that is more. The most frequent go first.
const MIN_BUDGET: usize = 1 << 29;
/// Weighing one conclusion is about as much work as visiting this many crosses.
const COST_OF_A_CONCLUSION: usize = 8;
const PREMISES_PER_THREAD: usize = 256;

struct Premise {
    items: Vec<u32>,
    support: u32,
    /// No rule of it has more support.
    bound: u32,
    cost: usize,
}

#[derive(Default)]
struct Visit {
    candidates: Vec<Candidate>,
    /// The highest support of its rules.
    reach: u32,
    /// The later attributes that could be added to it, each with the support that would be left.
    additions: Vec<(u32, u32)>,
    /// The mean number of attributes of its objects.
    mean_size: usize,
}

impl Problem<'_> {
    /// The rules with an excess of at least `floor` that may pass the tests.
    pub(super) fn candidates(&self, floor: f64, job: &Job) -> Result<Vec<Candidate>> {
        let least = (floor.ceil() as u32).max(MIN_SUPPORT);
        let mut level = Vec::from_iter(
            (0..)
                .zip(&self.supports)
                .filter(|&(_, &support)| support >= least && u64::from(support) < self.n_objects())
                .map(|(attribute, &support)| Premise {
                    items: vec![attribute],
                    support,
                    bound: support,
                    cost: 0,
                }),
        );
        // Backwards, so that the reach of each later attribute is known when it is added.
        level.reverse();
        let (mut candidates, mut reaches) = (Vec::new(), vec![0; self.supports.len()]);
        let mut first_cost = 0;
        while !level.is_empty() {
            let (mut next, mut kept) = (Vec::new(), 0);
            for wave in level.chunks(PREMISES_PER_THREAD * job.n_threads()) {
                let tally = || Tally::new(self.context, self.columns);
                let visit =
                    |tally: &mut Tally<'_>, premise| self.visit(premise, floor, least, tally, job);
                let visits: Result<Vec<_>> = wave.par_iter().map_init(tally, visit).collect();
                for (premise, visit) in wave.iter().zip(visits?) {
                    if let [attribute] = premise.items[..] {
                        reaches[attribute as usize] = visit.reach;
                        first_cost += self.cost(premise.support, visit.mean_size);
                    }
                    memory::reserve(&mut next, visit.additions.len(), WHAT)?;
                    for &(attribute, support) in &visit.additions {
                        let bound = support.min(visit.reach).min(reaches[attribute as usize]);
                        if bound >= least {
                            next.push(Premise {
                                items: [&premise.items[..], &[attribute]].concat(),
                                support,
                                bound,
                                cost: self.cost(support, visit.mean_size)
                                    + self.supports[attribute as usize] as usize / 8,
                            });
                        }
                    }
                    memory::reserve(&mut candidates, visit.candidates.len(), WHAT)?;
                    candidates.extend(visit.candidates);
                    // Only to bound memory: the budget can still grow, so more is kept.
                    if next.len() > 2 * kept + (1 << 20) {
                        kept = keep_within(&mut next, 4 * first_cost.max(MIN_BUDGET));
                    }
                }
            }
            keep_within(&mut next, first_cost.max(MIN_BUDGET));
            next.sort_unstable_by(|a, b| a.items.cmp(&b.items));
            level = next;
        }
        Ok(candidates)
    }

    fn cost(&self, support: u32, mean_size: usize) -> usize {
        let crosses = support as usize * mean_size;
        crosses.min(Tally::cost_by_columns(self.columns))
            + COST_OF_A_CONCLUSION * crosses.min(self.supports.len())
    }

    fn visit(
        &self,
        premise: &Premise,
        floor: f64,
        least: u32,
        tally: &mut Tally<'_>,
        job: &Job,
    ) -> Result<Visit> {
        let (n, size) = (self.n_objects(), premise.items.len() + 1);
        let ln_level = self.significance.ln_level(size);
        let modelled = self.significance.sizes.premise(&[], &premise.items);
        let (mut visit, mut n_crosses) = (Visit::default(), 0);
        for (attribute, both) in tally.around(&premise.items, 1, job)? {
            n_crosses += both as usize;
            if both < least || premise.items.contains(&attribute) {
                continue;
            }
            // An attribute that the premise implies would be idle in every longer one.
            if size < self.request.max_size
                && attribute > premise.items[size - 2]
                && both < premise.support
            {
                visit.additions.push((attribute, both));
            }
            if !self.may_conclude[attribute as usize] {
                continue;
            }
            visit.reach = visit.reach.max(both);
            let counts = [premise.support, both, self.supports[attribute as usize]].map(u64::from);
            let excess = (counts[1] * n).saturating_sub(counts[0] * counts[2]) as f64 / n as f64;
            if excess > 0.0
                && excess >= floor
                && (self.significance).may_pass(cells(counts, n), &modelled, attribute, ln_level)
            {
                visit.candidates.push(Candidate {
                    items: [&premise.items[..], &[attribute]].concat().into(),
                    counts,
                    excess,
                });
            }
        }
        visit.mean_size = n_crosses.div_ceil(premise.support as usize);
        job.advance(1);
        Ok(visit)
    }
}

/// Keeps the most promising premises that `budget` pays for, and returns their number.
fn keep_within(premises: &mut Vec<Premise>, budget: usize) -> usize {
    premises.sort_by_key(|premise| Reverse(premise.bound));
    let mut spent = 0;
    premises.retain(|premise| {
        spent += premise.cost;
        spent <= budget
    });
    premises.len()
}

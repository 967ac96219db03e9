//! Beam search for good conjunctions (Clark and Niblett 1989).
//!
//! ```text
//! beam ← the empty conjunction
//! max_conditions times: refine each conjunction of the beam by each condition
//!                       beam ← the `width` best refinements
//! ```
//!
//! One [`Histogram`] scores all refinements of a conjunction. Only the best threshold on each side
//! of a column is kept, or the beam would fill with one idea at neighbouring thresholds.

use hashbrown::HashSet;
use rayon::prelude::*;

use super::histogram::{Histogram, Sums};
use super::objective::Objective;
use crate::{Job, Result, bits};

#[derive(Clone, Copy)]
pub(crate) struct Beam {
    pub width: usize,
    pub max_conditions: usize,
    /// How many conjunctions of each length are returned. At least `width`.
    pub n_kept: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Scored {
    /// Ascending.
    pub conjunction: Vec<u32>,
    /// Less the cost of each condition after the first.
    pub score: f64,
    pub weight: f64,
}

struct Node {
    conjunction: Vec<u32>,
    extent: Vec<u64>,
    sums: Sums,
}

#[derive(Clone, Copy)]
struct Refinement {
    parent: usize,
    condition: usize,
    score: f64,
    /// With the score, it tells extents apart without building them.
    weight: f64,
}

impl Beam {
    /// The best conjunctions found, best first.
    pub fn search(
        self,
        histogram: &Histogram<'_>,
        objective: &impl Objective,
        job: &Job,
    ) -> Result<Vec<Scored>> {
        let everything = histogram.conditions.common_extent(&[])?;
        let root = Node {
            conjunction: Vec::new(),
            sums: histogram.over(&everything, objective)?,
            extent: everything,
        };
        let (mut beam, mut found, mut seen) = (Vec::<Node>::new(), Vec::new(), HashSet::new());
        for length in 1..=self.max_conditions {
            job.check()?;
            let parents = if length == 1 {
                std::slice::from_ref(&root)
            } else {
                &beam
            };
            let mut refinements: Vec<Refinement> = (parents.par_iter().enumerate())
                .flat_map_iter(|(parent, node)| refine(histogram, objective, parent, &node.sums))
                .collect();
            refinements.sort_by(|a, b| b.score.total_cmp(&a.score));
            let is_new =
                |new: &&Refinement| seen.insert((new.score.to_bits(), new.weight.to_bits()));
            let cost = objective.condition_cost() * (length - 1) as f64;
            let mut next: Vec<(&Node, Vec<u32>)> = Vec::new();
            for refinement in refinements.iter().filter(is_new).take(self.n_kept) {
                let parent = &parents[refinement.parent];
                let mut conjunction = parent.conjunction.clone();
                conjunction.push(refinement.condition as u32);
                conjunction.sort_unstable();
                if next.len() < self.width {
                    next.push((parent, conjunction.clone()));
                }
                let score = refinement.score - cost;
                found.push(Scored {
                    conjunction,
                    score,
                    weight: refinement.weight,
                });
            }
            if length == self.max_conditions || next.is_empty() {
                break;
            }
            let children = next.into_par_iter().map(|(parent, conjunction)| {
                let extent = histogram.conditions.common_extent(&conjunction)?;
                Ok(Node {
                    sums: histogram.narrow((&parent.extent, &parent.sums), &extent, objective)?,
                    conjunction,
                    extent,
                })
            });
            beam = children.collect::<Result<_>>()?;
        }
        found.sort_by(|a, b| b.score.total_cmp(&a.score));
        Ok(found)
    }
}

/// The best refinement of a conjunction from each side of each column.
fn refine(
    histogram: &Histogram<'_>,
    objective: &impl Objective,
    parent: usize,
    sums: &Sums,
) -> Vec<Refinement> {
    let (mut best, mut last) = (Vec::<Refinement>::new(), None);
    bits::vectorized(
        #[inline(always)]
        || {
            histogram.for_each_refinement(
                sums,
                #[inline(always)]
                |condition, part| {
                    let new = Refinement {
                        parent,
                        condition,
                        score: objective.score(part),
                        weight: part[0][1],
                    };
                    let chain = Some(histogram.conditions.list()[condition].chain);
                    match best.last_mut() {
                        _ if new.score == f64::NEG_INFINITY => return,
                        Some(old) if chain == last && new.score > old.score => *old = new,
                        Some(_) if chain == last => {}
                        _ => best.push(new),
                    }
                    last = chain;
                },
            );
        },
    );
    best
}

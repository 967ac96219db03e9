//! Lists of rules, and the Luxenburger basis.

mod association;
mod best;
mod closed_set;
mod duquenne_guigues;
mod fisher;
mod logic;
mod recommend;
mod recommender;
mod supports;
mod tally;

pub use association::{RuleBounds, RuleSearch};
pub use best::{BestRequest, best_rules};
pub use duquenne_guigues::implication_basis;
pub use fisher::ln_p_values;
pub use logic::Implications;
pub use recommend::{Recommendations, RuleIndex};
pub use recommender::recommender_rules;

use rayon::prelude::*;

use crate::context::Sets;
use crate::lattice::{Edge, Lattice, SetMap, check_edges, reserve_entries};
use crate::{Context, Job, Result, SetList, memory};

const WHAT: &str = "the rules";

/// Rules as flat arrays. A conclusion holds no attribute of its premise.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    pub premises: SetList,
    pub conclusions: SetList,
    /// The numbers of objects that have the premise, both sides, and the conclusion.
    pub counts: Vec<[u64; 3]>,
}

impl Rules {
    fn push(&mut self, premise: &[u32], conclusion: &[u32], counts: [u64; 3]) -> Result<()> {
        memory::reserve(&mut self.counts, 1, WHAT)?;
        self.counts.push(counts);
        self.premises.push(premise)?;
        self.conclusions.push(conclusion)
    }

    /// Fills in each rule's last count, once for each distinct conclusion: most are shared by many.
    fn count_conclusions(&mut self, context: &Context, job: &Job) -> Result<()> {
        // Each distinct conclusion, with its support.
        let mut distinct: Vec<(&[u32], u64)> = Vec::new();
        let mut index_of = SetMap::default();
        for (conclusion, counts) in self.conclusions.iter().zip(&mut self.counts) {
            job.check()?;
            reserve_entries(&mut index_of, 1, WHAT)?;
            memory::reserve(&mut distinct, 1, WHAT)?;
            counts[2] = *index_of.entry(conclusion).or_insert_with(|| {
                distinct.push((conclusion, 0));
                distinct.len() as u64 - 1
            });
        }
        let columns = context.columns()?;
        distinct
            .par_iter_mut()
            .try_for_each(|(conclusion, support)| {
                *support = columns.common(conclusion).len() as u64;
                job.check()
            })?;
        for counts in &mut self.counts {
            counts[2] = distinct[counts[2] as usize].1;
        }
        Ok(())
    }
}

/// The counts that any rules have in `context`.
pub fn count_rules(
    context: &Context,
    [premises, conclusions]: [Sets<'_>; 2],
    job: &Job,
) -> Result<Vec<[u64; 3]>> {
    let columns = context.columns()?;
    let supports = columns.row_sizes();
    let support = |set: &[u32]| match *set {
        [attribute] => supports[attribute as usize].into(),
        _ => columns.common(set).len() as u64,
    };
    let mut counts: Vec<[u64; 3]> = memory::zeroed(premises.len(), WHAT)?;
    (counts.par_iter_mut().enumerate()).try_for_each(|(rule, counts)| {
        let (premise, conclusion) = (premises.get(rule), conclusions.get(rule));
        *counts = [premise, &[premise, conclusion].concat(), conclusion].map(support);
        job.check()
    })?;
    Ok(counts)
}

/// The Luxenburger basis: for each edge that is confident enough, the rule from the upper intent to
/// what the lower one adds.
pub fn association_basis(
    lattice: Lattice<'_>,
    edges: &[Edge],
    min_confidence: f64,
    job: &Job,
) -> Result<Rules> {
    check_edges(edges, lattice.len())?;
    let mut rules = Rules::default();
    let mut added = Vec::new();
    for edge in edges {
        job.check()?;
        let supports = edge.map(|concept| lattice.supports[concept as usize]);
        if supports[1] as f64 / supports[0] as f64 >= min_confidence {
            let [upper, lower] = edge.map(|concept| lattice.intents.get(concept as usize));
            let mut shared = upper.iter().peekable();
            added.clear();
            added.extend(
                lower
                    .iter()
                    .filter(|attribute| shared.next_if_eq(attribute).is_none()),
            );
            rules.push(upper, &added, [supports[0], supports[1], 0])?;
        }
    }
    rules.count_conclusions(lattice.context, job)?;
    Ok(rules)
}

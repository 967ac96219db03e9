//! For each basket, the best attributes that it lacks, by the rules whose premises it holds.
//!
//! Sorted premises are a trie with no pointers: those with one prefix are a range. A basket walks
//! only the branches that it holds, so its cost follows the rules that apply, not all rules.

use rayon::prelude::*;

use crate::context::Sets;
use crate::{Job, Result, SetList, memory};

const WHAT: &str = "the recommendations";
const BASKETS_PER_TASK: usize = 256;
/// Rules for one attribute partly repeat each other, so each counts this share of the one before.
const DECAY: f64 = 0.6;

#[derive(Debug, Default)]
pub struct Recommendations {
    /// Each basket's attributes, the best first.
    pub attributes: SetList,
    /// The rule behind each of them, end to end.
    pub rules: Vec<usize>,
}

/// A rule, whose premise and then conclusion begin at `start` among the index's items.
struct Entry {
    start: usize,
    premise_len: u32,
    conclusion_len: u32,
    rule: usize,
}

/// Rules, ready to serve any number of baskets.
pub struct RuleIndex {
    /// In the order of the premises.
    entries: Vec<Entry>,
    items: Vec<u32>,
    weights: Option<Vec<f64>>,
    n_attributes: usize,
}

/// What one basket's rules say of an attribute.
#[derive(Clone, Copy)]
struct Standing {
    best_rule: usize,
    score: f64,
    /// The share of its weight that the next rule adds.
    share: f64,
}

const UNSEEN: Standing = Standing {
    best_rule: usize::MAX,
    score: 0.0,
    share: 1.0,
};

impl RuleIndex {
    /// The rules come best first, and their sides are ascending. An attribute is ranked by its best
    /// rule, or with `weights` by the sum of its rules' weights, each counting less than the last.
    pub fn new(
        [premises, conclusions]: [Sets<'_>; 2],
        weights: Option<Vec<f64>>,
        job: &Job,
    ) -> Result<Self> {
        let (mut order, mut entries, mut items) = (Vec::new(), Vec::new(), Vec::new());
        memory::reserve(&mut order, premises.len(), WHAT)?;
        order.extend(premises.iter().zip(0..));
        order.par_sort_unstable();
        job.check()?;
        memory::reserve(&mut entries, order.len(), WHAT)?;
        memory::reserve(&mut items, premises.n_items() + conclusions.n_items(), WHAT)?;
        for (premise, rule) in order {
            let conclusion = conclusions.get(rule);
            entries.push(Entry {
                start: items.len(),
                premise_len: premise.len() as u32,
                conclusion_len: conclusion.len() as u32,
                rule,
            });
            items.extend(premise.iter().chain(conclusion));
        }
        let last = conclusions.items().iter().max();
        Ok(Self {
            entries,
            items,
            weights,
            n_attributes: last.map_or(0, |&last| last as usize + 1),
        })
    }

    /// Up to `k` attributes for each basket. The baskets are ascending.
    pub fn recommend(&self, baskets: Sets<'_>, k: usize, job: &Job) -> Result<Recommendations> {
        let serve = |standings: &mut Vec<Standing>, &first: &usize| {
            let mut found = Recommendations::default();
            for basket in baskets
                .slice(first..baskets.len().min(first + BASKETS_PER_TASK))
                .iter()
            {
                self.serve(basket, k, standings, &mut found, job)?;
                job.advance(1);
            }
            Ok(found)
        };
        let mut all = Recommendations::default();
        let firsts = Vec::from_iter((0..baskets.len()).step_by(BASKETS_PER_TASK));
        // Waves keep what waits to be joined small.
        for wave in firsts.chunks(16 * job.n_threads()) {
            let standings = || vec![UNSEEN; self.n_attributes];
            let found: Result<Vec<_>> = wave.par_iter().map_init(standings, serve).collect();
            for found in found? {
                all.attributes.append(found.attributes.view())?;
                memory::reserve(&mut all.rules, found.rules.len(), WHAT)?;
                all.rules.extend(found.rules);
            }
        }
        Ok(all)
    }

    fn serve(
        &self,
        basket: &[u32],
        k: usize,
        standings: &mut [Standing],
        found: &mut Recommendations,
        job: &Job,
    ) -> Result<()> {
        let (mut offered, mut votes) = (Vec::new(), Vec::new());
        self.for_each_conclusion(basket, job, |rule, attribute| {
            let best = &mut standings[attribute as usize].best_rule;
            if *best == UNSEEN.best_rule {
                offered.push(attribute);
            }
            *best = rule.min(*best);
            if self.weights.is_some() {
                votes.push((rule, attribute));
            }
        })?;
        if let Some(weights) = &self.weights {
            votes.sort_unstable();
            for (rule, attribute) in votes {
                let standing = &mut standings[attribute as usize];
                standing.score += standing.share * weights[rule];
                standing.share *= DECAY;
            }
        }
        let taken = |attribute: u32| {
            (
                std::mem::replace(&mut standings[attribute as usize], UNSEEN),
                attribute,
            )
        };
        let mut offers = Vec::from_iter(offered.into_iter().map(taken));
        offers.retain(|(_, attribute)| basket.binary_search(attribute).is_err());
        let order = |(a, i): &(Standing, u32), (b, j): &(Standing, u32)| {
            (b.score.total_cmp(&a.score)).then((a.best_rule, i).cmp(&(b.best_rule, j)))
        };
        if k < offers.len() {
            offers.select_nth_unstable_by(k, order);
            offers.truncate(k);
        }
        offers.sort_unstable_by(order);
        memory::reserve(&mut found.rules, offers.len(), WHAT)?;
        (found.rules).extend(offers.iter().map(|(standing, _)| standing.best_rule));
        (found.attributes).push(&Vec::from_iter(
            offers.iter().map(|&(_, attribute)| attribute),
        ))
    }

    /// Gives `visit` each rule whose premise is in `basket`, with each attribute that it concludes.
    fn for_each_conclusion(
        &self,
        basket: &[u32],
        job: &Job,
        mut visit: impl FnMut(usize, u32),
    ) -> Result<()> {
        let mut stack = vec![(&self.entries[..], 0, basket)];
        while let Some((mut range, depth, unused)) = stack.pop() {
            job.check()?;
            while let [entry, rest @ ..] = range
                && entry.premise_len as usize == depth
            {
                for &attribute in
                    &self.items[entry.start + depth..][..entry.conclusion_len as usize]
                {
                    visit(entry.rule, attribute);
                }
                range = rest;
            }
            let next = |entry: &Entry| self.items[entry.start + depth];
            for (place, &attribute) in unused.iter().enumerate() {
                range = &range[range.partition_point(|entry| next(entry) < attribute)..];
                let Some(first) = range.first() else { break };
                if next(first) == attribute {
                    let end = range.partition_point(|entry| next(entry) == attribute);
                    stack.push((&range[..end], depth + 1, &unused[place + 1..]));
                }
            }
        }
        Ok(())
    }
}

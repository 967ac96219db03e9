//! A varied list from the candidates.
//!
//! A rule scores its excess, divided by one more than the number of listed rules of its family. Two
//! rules are of one family if they share an attribute, or if an attribute of one correlates with
//! an attribute of the other nearly as well as with its own rule. Scores only fall, so a rule is
//! scored again only when it comes to the top.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::{HashMap, HashMapExt};

use super::{Candidate, MIN_SUPPORT, Problem};
use crate::rules::tally::Tally;
use crate::rules::{Rules, WHAT};
use crate::{Job, Result, memory};

const MAX_RULES_PER_ATTRIBUTE: usize = 3;
/// The share of a rule's own correlation that puts another rule in its family.
const KINSHIP: f64 = 2.0 / 3.0;

struct Listed<'a> {
    rules: Vec<&'a Candidate>,
    /// For each attribute, the listed rules that have it.
    uses: HashMap<u32, Vec<usize>>,
    /// For each attribute, listed rules with its correlation with one of their attributes.
    links: HashMap<u32, Vec<(usize, f64)>>,
}

impl Problem<'_> {
    /// The rules that score at least `floor`, with the logarithms of their p-values.
    pub(super) fn select(
        &self,
        candidates: &[Candidate],
        floor: f64,
        job: &Job,
    ) -> Result<(Rules, Vec<f64>)> {
        // Positive floats are in the order of their bits. Of a pair's two rules, the more confident wins.
        let entry = |score: f64, index: usize| {
            let Candidate { items, counts, .. } = &candidates[index];
            let confidence = counts[1] as f64 / counts[0] as f64;
            (
                score.to_bits(),
                Reverse(items.len()),
                confidence.to_bits(),
                Reverse(items),
                index,
            )
        };
        let mut queue = Vec::new();
        memory::reserve(&mut queue, candidates.len(), WHAT)?;
        queue.extend((0..candidates.len()).map(|index| entry(candidates[index].excess, index)));
        let mut queue = BinaryHeap::from(queue);

        let mut supports = HashMap::<Vec<u32>, u64>::new();
        let mut support = |set: &[u32]| match *set {
            [attribute] => self.supports[attribute as usize].into(),
            _ => *(supports.entry(set.to_vec()))
                .or_insert_with(|| self.columns.common(set).len() as u64),
        };
        let mut tally = Tally::new(self.context, self.columns);
        let mut listed = Listed {
            rules: Vec::new(),
            uses: HashMap::new(),
            links: HashMap::new(),
        };
        let (mut rules, mut ln_p_values) = (Rules::default(), Vec::new());
        while listed.rules.len() < self.request.k
            && let Some((old_score, .., index)) = queue.pop()
        {
            job.check()?;
            let rule = &candidates[index];
            let Some(score) = self.score(rule, &listed).filter(|&score| score >= floor) else {
                continue;
            };
            if score.to_bits() < old_score {
                queue.push(entry(score, index));
            } else if let Some(ln_p) = self.significance.test(rule, self.n_objects(), &mut support)
            {
                let (premise, conclusion) = rule.sides();
                rules.push(premise, &[conclusion], rule.counts)?;
                ln_p_values.push(ln_p);
                self.list(rule, &mut listed, &mut tally, job)?;
            }
        }
        Ok((rules, ln_p_values))
    }

    /// The attributes that count towards a family. A conclusion that was asked for does not.
    fn members<'a>(&self, rule: &'a Candidate) -> &'a [u32] {
        match self.request.conclusion {
            Some(_) => rule.sides().0,
            None => &rule.items,
        }
    }

    /// None if the rule may not join the list.
    fn score(&self, rule: &Candidate, listed: &Listed<'_>) -> Option<f64> {
        let uses = |attribute| listed.uses.get(attribute).into_iter().flatten();
        let members = self.members(rule);
        // A mirror image of a listed rule, or a part of one, says nothing new.
        let repeats = |&other: &usize| {
            let other = listed.rules[other];
            rule.items.contains(&other.sides().1)
                && rule.items.iter().all(|item| other.items.contains(item))
        };
        if members
            .iter()
            .any(|member| uses(member).count() >= MAX_RULES_PER_ATTRIBUTE)
            || rule.items.iter().flat_map(uses).any(repeats)
        {
            return None;
        }
        let close = KINSHIP * self.correlation(rule.counts);
        let mut family = Vec::from_iter(
            (members
                .iter()
                .filter_map(|member| listed.links.get(member))
                .flatten())
            .filter(|&&(_, correlation)| correlation >= close)
            .map(|&(other, _)| other),
        );
        family.sort_unstable();
        family.dedup();
        Some(rule.excess / (1 + family.len()) as f64)
    }

    fn list<'a>(
        &self,
        rule: &'a Candidate,
        listed: &mut Listed<'a>,
        tally: &mut Tally<'_>,
        job: &Job,
    ) -> Result<()> {
        let index = listed.rules.len();
        listed.rules.push(rule);
        for &member in self.members(rule) {
            listed.uses.entry(member).or_default().push(index);
            for (other, both) in tally.around(&[member], MIN_SUPPORT, job)? {
                let counts = [
                    self.supports[member as usize],
                    both,
                    self.supports[other as usize],
                ];
                let links = listed.links.entry(other).or_default();
                memory::reserve(links, 1, WHAT)?;
                links.push((index, self.correlation(counts.map(u64::from))));
            }
        }
        Ok(())
    }

    /// Pearson's correlation of two sides.
    fn correlation(&self, counts: [u64; 3]) -> f64 {
        let ([premise, both, conclusion], n) =
            (counts.map(|count| count as f64), self.n_objects() as f64);
        (both * n - premise * conclusion)
            / (premise * (n - premise) * conclusion * (n - conclusion)).sqrt()
    }
}

//! All association rules (Agrawal and Srikant 1994).
//!
//! ```text
//! for each frequent itemset S:
//!     grow conclusions C inside S, one attribute at a time:
//!         stop if support(S) / support(S - C) is too low: a larger C is no more confident
//!         report S - C → C
//! ```
//!
//! | Speed-up | Where |
//! |---|---|
//! | only objects and attributes that a rule can have are mined | `frequent_sets` |
//! | a subset's hash follows from its superset's by one subtraction | `Supports` |
//! | no two itemsets have one hash, so a look-up compares no sets | `Supports` |
//! | a side is a bit for each place in the itemset, until the rule is stored | `Splitter` |
//! | itemsets are shared among threads, a wave at a time | `RuleSearch::next_wave` |

use std::iter::successors;
use std::ops::Range;

use rayon::prelude::*;

use super::supports::Supports;
use super::{Rules, WHAT};
use crate::bits::members;
use crate::concepts::hypercube::n_subsets;
use crate::concepts::{Bounds, Concepts, with_commas};
use crate::context::check_indices;
use crate::itemsets::{self, Columns, Kind};
use crate::{Context, Error, Incidence, Job, Result, SetList, memory};

/// One thread tries about this many rules at a time.
const RULES_PER_TASK: u64 = 1 << 14;
const TASKS_PER_THREAD: usize = 8;

/// Which rules to find. Neither side of a rule is empty.
#[derive(Clone, Debug, Default)]
pub struct RuleBounds {
    /// The support and the size of both sides together.
    pub itemset: Bounds,
    pub min_confidence: f64,
    pub min_lift: f64,
    pub max_conclusion_size: usize,
    /// The attributes allowed on each side, unless all are.
    pub premise: Option<Vec<u32>>,
    pub conclusion: Option<Vec<u32>>,
    /// Drops a rule if one with its conclusion, and a part of its premise, is as confident.
    pub drops_redundant: bool,
}

/// The sides that an attribute may be on.
const PREMISE: u8 = 1;
const CONCLUSION: u8 = 2;

/// The frequent itemsets, and how far their rules have been listed.
pub struct RuleSearch {
    bounds: RuleBounds,
    sides: Vec<u8>,
    n_objects: u64,
    supports: Supports,
    n_done: usize,
}

impl RuleSearch {
    pub fn new(context: &Context, bounds: RuleBounds, job: &Job) -> Result<Self> {
        let mut sides = vec![0; context.n_attributes()];
        for (allowed, side) in [(&bounds.premise, PREMISE), (&bounds.conclusion, CONCLUSION)] {
            match allowed {
                Some(allowed) => {
                    check_indices(allowed, sides.len())?;
                    allowed
                        .iter()
                        .for_each(|&attribute| sides[attribute as usize] |= side);
                }
                None => sides.iter_mut().for_each(|sides| *sides |= side),
            }
        }
        let supports = frequent_sets(context, &sides, bounds.itemset, job)
            .and_then(|sets| Supports::new(sets, sides.len(), job))
            .map_err(|error| match error {
                Error::Memory(_) => Error::Memory(
                    "the frequent itemsets behind these rules would not fit in memory; \
                     raise min_support, set max_size, or name the conclusion"
                        .into(),
                ),
                other => other,
            })?;
        Ok(Self {
            bounds,
            sides,
            n_objects: context.n_objects() as u64,
            supports,
            n_done: 0,
        })
    }

    /// The next rules: at least `n_rules` of them, unless no more are left.
    pub fn next(&mut self, n_rules: usize, job: &Job) -> Result<Rules> {
        let mut rules = Rules::default();
        let mut buffers = vec![Rules::default(); TASKS_PER_THREAD * job.n_threads()];
        while rules.counts.len() < n_rules && self.n_done < self.supports.sets.len() {
            self.next_wave(&mut rules, &mut buffers, job)
                .map_err(|error| match error {
                    Error::Memory(_) => Error::Memory(format!(
                        "more than {} rules would not fit in memory; raise min_support or \
                     min_confidence, or use iter_association_rules()",
                        with_commas(rules.counts.len() as u64)
                    )),
                    other => other,
                })?;
        }
        Ok(rules)
    }

    /// Runs a task for each of the empty `buffers`, and moves their rules to `rules`.
    fn next_wave(&mut self, rules: &mut Rules, buffers: &mut [Rules], job: &Job) -> Result<()> {
        let sets = &self.supports.sets.intents;
        let mut tasks: Vec<Range<usize>> = Vec::new();
        while tasks.len() < buffers.len() && self.n_done < sets.len() {
            let (start, mut n_tried) = (self.n_done, 0u64);
            while n_tried < RULES_PER_TASK && self.n_done < sets.len() {
                n_tried += n_subsets(sets.get(self.n_done).len(), self.bounds.max_conclusion_size);
                self.n_done += 1;
            }
            tasks.push(start..self.n_done);
        }
        (tasks.into_par_iter().zip(&mut *buffers)).try_for_each(|(mut itemsets, found)| {
            itemsets.try_for_each(|index| Splitter::new(self, index, job).split(found))
        })?;
        for found in buffers {
            memory::reserve(&mut rules.counts, found.counts.len(), WHAT)?;
            rules.premises.append(found.premises.view())?;
            rules.conclusions.append(found.conclusions.view())?;
            rules.counts.append(&mut found.counts);
            found.premises.clear();
            found.conclusions.clear();
        }
        Ok(())
    }
}

/// Each frequent set that can be both sides of a rule, and all subsets of those.
fn frequent_sets(context: &Context, sides: &[u8], bounds: Bounds, job: &Job) -> Result<Concepts> {
    let mine = |context| itemsets::miner(context, Kind::Frequent, bounds, job)?.collect(job);
    if sides.iter().all(|&sides| sides == PREMISE | CONCLUSION) {
        return mine(context);
    }
    let has_both_sides = |set: &[u32]| {
        set.iter()
            .fold(0, |all, &attribute| all | sides[attribute as usize])
            == PREMISE | CONCLUSION
    };
    let (mut rows, mut row) = (SetList::default(), Vec::new());
    for object in 0..context.n_objects() {
        job.check()?;
        row.clear();
        row.extend(
            context
                .rows()
                .row(object)
                .filter(|&attribute| sides[attribute as usize] != 0),
        );
        if has_both_sides(&row) {
            rows.push(&row)?;
        }
    }
    let narrowed = Context::new(Incidence::from_sets(rows.view(), sides.len())?);
    let mut sets = mine(&narrowed)?;

    // The objects left out may have a set that has only one side, so those are counted again.
    let supports = context.columns()?.row_sizes();
    let mut rarest_first = Vec::from_iter(
        sets.intents
            .iter()
            .filter(|set| set.len() == 1)
            .map(|set| set[0]),
    );
    rarest_first.sort_by_key(|&attribute| supports[attribute as usize]);
    let columns = Columns::new(context, &rarest_first, job)?;
    let mut ids = vec![0; sides.len()];
    for (id, &attribute) in (0..).zip(&rarest_first) {
        ids[attribute as usize] = id;
    }
    let recount = |numbered: &mut Vec<u32>, (index, support): (usize, &mut u64)| {
        let set = sets.intents.get(index);
        if !set.is_empty() && !has_both_sides(set) {
            numbered.clear();
            numbered.extend(set.iter().map(|&attribute| ids[attribute as usize]));
            numbered.sort_unstable();
            *support = columns.support(numbered);
        }
        job.check()
    };
    (sets.supports.par_iter_mut().enumerate()).try_for_each_init(Vec::new, recount)?;
    Ok(sets)
}

/// Splits one itemset into a premise and a conclusion.
///
/// A part of the itemset has a bit for each place. All subsets of an itemset are in memory, so it
/// has fewer than 64.
struct Splitter<'a> {
    search: &'a RuleSearch,
    job: &'a Job,
    itemset: &'a [u32],
    support: u64,
    hash: u64,
    /// All places, and those that may be on each side.
    all: u64,
    may_be_premise: u64,
    may_be_conclusion: u64,
}

#[derive(Clone, Copy)]
struct Premise {
    places: u64,
    hash: u64,
    support: u64,
}

impl<'a> Splitter<'a> {
    fn new(search: &'a RuleSearch, index: usize, job: &'a Job) -> Self {
        let sets = &search.supports.sets;
        let itemset = sets.intents.get(index);
        let places_for = |side: u8| {
            let allows = |&attribute: &u32| search.sides[attribute as usize] & side != 0;
            (itemset.iter().rev()).fold(0, |places, one| places << 1 | u64::from(allows(one)))
        };
        Self {
            search,
            job,
            itemset,
            support: sets.supports[index],
            hash: search.supports.hash(itemset.iter().copied()),
            all: (1 << itemset.len()) - 1,
            may_be_premise: places_for(PREMISE),
            may_be_conclusion: places_for(CONCLUSION),
        }
    }

    fn split(&self, rules: &mut Rules) -> Result<()> {
        if self.itemset.len() < 2 || self.search.bounds.max_conclusion_size == 0 {
            return Ok(());
        }
        self.grow_conclusion(self.all, self.hash, self.all, rules)
    }

    /// Tries moving each of the `movable` places of a premise to the conclusion.
    fn grow_conclusion(
        &self,
        places: u64,
        hash: u64,
        mut movable: u64,
        rules: &mut Rules,
    ) -> Result<()> {
        self.job.check()?;
        let RuleSearch {
            bounds, supports, ..
        } = self.search;
        // A place that is passed over stays in the premise, so none after one that may not is tried.
        let barred = movable & !self.may_be_premise;
        let tried = movable & self.may_be_conclusion & (barred ^ barred.wrapping_sub(1));
        let has_room = places.count_ones() > 2
            && ((self.all ^ places).count_ones() as usize) + 1 < bounds.max_conclusion_size;

        // All look-ups come first, so that their waits for memory overlap.
        let hash_without = |place: u32| supports.without(hash, self.itemset[place as usize]);
        let mut with_premise = [0u32; 64];
        for place in members(&[tried]) {
            with_premise[place as usize] = supports.get(hash_without(place)) as u32;
        }
        for place in members(&[tried]) {
            let premise = Premise {
                places: places ^ 1 << place,
                hash: hash_without(place),
                support: with_premise[place as usize].into(),
            };
            if self.support as f64 / premise.support as f64 >= bounds.min_confidence {
                self.report(premise, rules)?;
                movable &= u64::MAX << place << 1;
                if has_room && movable != 0 {
                    self.grow_conclusion(premise.places, premise.hash, movable, rules)?;
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn report(&self, premise: Premise, rules: &mut Rules) -> Result<()> {
        let RuleSearch {
            bounds,
            supports,
            n_objects,
            ..
        } = self.search;
        if premise.places & !self.may_be_premise != 0 {
            return Ok(());
        }
        let with_conclusion = supports.get(self.hash.wrapping_sub(premise.hash));
        let lift = (self.support * n_objects) as f64 / (premise.support * with_conclusion) as f64;
        if lift < bounds.min_lift || bounds.drops_redundant && self.is_redundant(premise)? {
            return Ok(());
        }
        memory::reserve(&mut rules.counts, 1, WHAT)?;
        (rules.counts).push([premise.support, self.support, with_conclusion]);
        rules.premises.push_part(self.itemset, premise.places)?;
        (rules.conclusions).push_part(self.itemset, self.all ^ premise.places)
    }

    /// Whether a part of the premise gives the conclusion with as much confidence.
    fn is_redundant(&self, premise: Premise) -> Result<bool> {
        let (supports, whole) = (&self.search.supports, [premise.places]);
        // Leaving out one attribute most often does it.
        let singles = members(&whole).map(|place| 1 << place);
        let subsets = successors(Some(premise.places), |set| {
            Some((set - 1) & premise.places).filter(|&next| next != 0)
        });
        let left_outs = singles.chain(subsets.filter(|set| !set.is_power_of_two()));
        for left_out in left_outs.filter(|&set| set != premise.places) {
            self.job.check()?;
            let left_out =
                supports.hash(members(&[left_out]).map(|place| self.itemset[place as usize]));
            let [part, both] =
                [premise.hash, self.hash].map(|hash| supports.get(hash.wrapping_sub(left_out)));
            if both * premise.support >= self.support * part {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

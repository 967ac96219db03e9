//! How strongly items go together just because some baskets are large.
//!
//! A wholesaler's order holds a bit of everything, so in a real shop nearly any two items fail a
//! test of independence, even after all order lines are shuffled. This is a model of such a
//! shuffle, which keeps the size of each basket and the support of each item. An item's odds in a
//! basket are a factor of the item times a factor of the basket's size (Rasch 1960).

use std::collections::BTreeMap;

use crate::{Context, Job, Result};

/// With fewer common items than this, a basket's size is mostly the rule's own items.
const MIN_EFFECTIVE_ITEMS: f64 = 8.0;
/// The model only approximates a shuffle, so its log odds ratios are taken this much larger.
const MARGIN: f64 = 1.25;
const N_FITTING_STEPS: usize = 30;

/// Baskets of about one size.
struct Stratum {
    n_baskets: f64,
    /// The variance that their size would have if the items were drawn independently.
    variance: f64,
}

#[derive(Default)]
pub(super) struct SizeModel {
    strata: Vec<Stratum>,
    /// Items of equal support form one group.
    groups: Vec<u32>,
    /// For each group, the chance of one of its items in each stratum.
    chances: Vec<Vec<f64>>,
}

/// Some baskets or items: how many, and the mean of their sizes or supports.
type Margin = (f64, f64);

impl SizeModel {
    pub fn new(context: &Context, supports: &[u32], job: &Job) -> Result<Self> {
        let n = context.n_objects() as f64;
        let variances =
            (supports.iter()).map(|&support| f64::from(support) * (n - f64::from(support)));
        let (sum, squares) = variances.fold((0.0, 0.0), |(s, q), v| (s + v, q + v * v));
        if sum * sum <= MIN_EFFECTIVE_ITEMS * squares {
            return Ok(Self::default());
        }
        // Sizes that share their three leading bits differ by less than a quarter.
        let rounded = |size: u32| size & (u32::MAX << (size | 4).ilog2().saturating_sub(2));
        let (strata, _) = grouped(&context.rows().row_sizes(), rounded);
        let (items, keys) = grouped(supports, |support| support);
        let mut basket_odds = Vec::from_iter(strata.iter().map(|&(_, size)| size));
        let n_ones = context.rows().n_ones() as f64;
        let mut item_odds = Vec::from_iter(items.iter().map(|&(_, support)| support / n_ones));
        for _ in 0..N_FITTING_STEPS {
            job.check()?;
            fit(&mut basket_odds, &strata, &item_odds, &items);
            fit(&mut item_odds, &items, &basket_odds, &strata);
        }
        let in_each_stratum =
            |&item: &f64| Vec::from_iter(basket_odds.iter().map(|b| chance(b * item)));
        let chances = Vec::from_iter(item_odds.iter().map(in_each_stratum));
        let stratum = |(index, &(n_baskets, _)): (usize, &Margin)| Stratum {
            n_baskets,
            variance: (chances.iter().zip(&items))
                .map(|(chances, (n_items, _))| n_items * chances[index] * (1.0 - chances[index]))
                .sum::<f64>()
                .max(f64::EPSILON),
        };
        let group = |support| keys.partition_point(|key| key < support) as u32;
        Ok(Self {
            strata: strata.iter().enumerate().map(stratum).collect(),
            groups: supports.iter().map(group).collect(),
            chances,
        })
    }

    fn chances(&self, item: u32) -> &[f64] {
        (self.groups.get(item as usize)).map_or(&[], |&group| &self.chances[group as usize])
    }

    /// The premise `items`, among the baskets that have `given`.
    pub fn premise(&self, given: &[u32], items: &[u32]) -> Premise<'_> {
        let in_stratum = |(index, stratum): (usize, &Stratum)| {
            let narrowed = |baskets: Baskets, &item: &u32| {
                let chance = self.chances(item)[index];
                Baskets {
                    count: baskets.with(chance),
                    crowding: baskets.crowding + (1.0 - chance) / stratum.variance,
                }
            };
            let all = Baskets {
                count: stratum.n_baskets,
                crowding: 0.0,
            };
            let with_given = given.iter().fold(all, narrowed);
            [with_given, items.iter().fold(with_given, narrowed)]
        };
        Premise {
            model: self,
            strata: self.strata.iter().enumerate().map(in_stratum).collect(),
        }
    }
}

/// The baskets of one stratum that have some items.
#[derive(Clone, Copy)]
struct Baskets {
    count: f64,
    /// Those items take places that another could have had (Hájek 1964).
    crowding: f64,
}

impl Baskets {
    /// How many also have an item whose chance in the stratum is `chance`.
    #[inline]
    fn with(self, chance: f64) -> f64 {
        self.count * chance * (1.0 - (1.0 - chance) * self.crowding).max(0.0)
    }
}

pub(super) struct Premise<'a> {
    model: &'a SizeModel,
    /// In each stratum, the baskets that are given, and those of them with the premise.
    strata: Vec<[Baskets; 2]>,
}

impl Premise<'_> {
    /// The odds ratio with `conclusion` that sizes alone would give, or 1 if that is more.
    pub fn odds_ratio(&self, conclusion: u32) -> f64 {
        let [mut all, mut premise, mut concluded, mut both] = [0.0; 4];
        for ([given, with_premise], &chance) in
            self.strata.iter().zip(self.model.chances(conclusion))
        {
            all += given.count;
            premise += with_premise.count;
            concluded += given.with(chance);
            both += with_premise.with(chance);
        }
        let ratio =
            both * (all - premise - concluded + both) / ((premise - both) * (concluded - both));
        if ratio.is_finite() && ratio > 1.0 {
            libm::pow(ratio, MARGIN)
        } else {
            1.0
        }
    }
}

fn chance(odds: f64) -> f64 {
    odds / (1.0 + odds)
}

/// The counts that have each key, and those keys, ascending.
fn grouped(counts: &[u32], key: impl Fn(u32) -> u32) -> (Vec<Margin>, Vec<u32>) {
    let mut groups = BTreeMap::<u32, (f64, f64)>::new();
    for &count in counts {
        let (n, sum) = groups.entry(key(count)).or_default();
        (*n, *sum) = (*n + 1.0, *sum + f64::from(count));
    }
    (groups.into_iter())
        .map(|(key, (n, sum))| ((n, sum / n), key))
        .unzip()
}

/// One step of Newton's method for each factor of one side, towards its margin.
fn fit(odds: &mut [f64], margins: &[Margin], other_odds: &[f64], others: &[Margin]) {
    for (odds, &(_, target)) in odds.iter_mut().zip(margins) {
        let (mut mean, mut variance) = (0.0, f64::EPSILON);
        for (other, (count, _)) in other_odds.iter().zip(others) {
            let chance = chance(*odds * other);
            mean += count * chance;
            variance += count * chance * (1.0 - chance);
        }
        *odds *= libm::exp(((target - mean) / variance).clamp(-1.0, 1.0));
    }
}

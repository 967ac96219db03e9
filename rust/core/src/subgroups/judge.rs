//! From a proposal to a finding: thresholds at their best, and only the conditions that matter.

use std::cmp::Ordering;
use std::sync::{Arc, Mutex, PoisonError};

use hashbrown::HashMap;

use super::discovery::{Request, Subgroup};
use super::sample::Sample;
use super::search::Score;
use super::significance::{Tally, Test};
use super::space::Space;
use crate::conditions::objective::{Lanes, Objective, add};
use crate::conditions::{Predicate, Relation};
use crate::{Result, bits};

/// Moving thresholds cannot save a proposal with less than this share of the evidence it needs.
const HOPELESS: f64 = 0.4;
/// Up to this length every shorter part of a description is tested against it.
const ALL_PARTS: usize = 4;
/// The level for a condition without which nothing would be significant, so that it pads nothing.
const NEEDED_LEVEL: f64 = 0.01;

/// A subgroup that is significant, and whose conditions are productive.
pub(super) struct Finding {
    pub subgroup: Subgroup,
    pub weight: f64,
    /// -1 where a treatment's effect is lower.
    pub sign: f64,
    /// With a treatment, whether it is the duller half of a split: the one nearer to no effect.
    pub is_dull_half: bool,
    /// Its score on what the list leaves unexplained: now, and when it was found.
    pub score: f64,
    pub first_score: f64,
}

impl Finding {
    /// The stated order: higher quality, more weight, fewer conditions, then earlier columns.
    pub fn order(&self, other: &Self) -> Ordering {
        let (a, b) = (&self.subgroup, &other.subgroup);
        (b.quality.total_cmp(&a.quality))
            .then(other.weight.total_cmp(&self.weight))
            .then(a.conjunction.len().cmp(&b.conjunction.len()))
            .then_with(|| a.conjunction.cmp(&b.conjunction))
    }
}

pub(super) struct Judge<'a> {
    pub space: &'a Space,
    pub request: &'a Request,
    pub quality: Score,
    pub test: Test<'a>,
    all: Tally,
    pub log_alpha: f64,
    tallies: Mutex<HashMap<Vec<Predicate>, Arc<Tally>>>,
}

impl<'a> Judge<'a> {
    pub fn new(
        space: &'a Space,
        sample: Sample<'a>,
        request: &'a Request,
        alpha: f64,
    ) -> Result<Self> {
        let test = Test::new(sample);
        Ok(Self {
            space,
            request,
            quality: Score::new(sample, request.shape())?,
            all: test.tally(&bits::full(space.n_rows())),
            test,
            log_alpha: libm::log(alpha),
            tallies: Mutex::default(),
        })
    }

    /// What is real in a conjunction that a search for the `guide` proposed.
    pub fn findings_from(
        &self,
        mut proposal: Vec<Predicate>,
        guide: &Score,
    ) -> Result<Vec<Finding>> {
        proposal.sort();
        let evidence = guide.evidence(&guide.sum_over(&self.space.extent(&proposal)?));
        if evidence < HOPELESS * (self.request.cost(self.space, &proposal) - self.log_alpha - 3.0) {
            return Ok(Vec::new());
        }
        let mut found = Vec::from_iter(self.simplest(proposal.clone(), Some(guide))?);
        // Thresholds move to where they are most significant, which suits only the default quality.
        if self.space.table().is_some() && (found.is_empty() || self.request.exponent != 0.5) {
            found.extend(self.simplest(proposal, None)?);
        }
        for finding in &mut found {
            finding.score = guide.score(&guide.sum_over(&finding.subgroup.extent));
            finding.first_score = finding.score;
        }
        Ok(found)
    }

    /// Drops the weakest condition until what is left is a finding.
    fn simplest(
        &self,
        mut conjunction: Vec<Predicate>,
        guide: Option<&Score>,
    ) -> Result<Option<Finding>> {
        while !conjunction.is_empty() {
            if let Some(guide) = guide {
                self.move_thresholds(&mut conjunction, guide)?;
            }
            let inside = self.tally(&conjunction)?;
            let is_lower = self.request.is_two_sided
                && self.test.effect(&inside) < self.test.effect(&self.all);
            let sign = if is_lower { -1.0 } else { 1.0 };
            let mut weakest = (0, f64::MIN);
            for place in (0..conjunction.len()).filter(|_| conjunction.len() > 1) {
                let margin = self.shortfall(&conjunction, 1 << place, sign)?;
                weakest = if margin > weakest.1 {
                    (place, margin)
                } else {
                    weakest
                };
            }
            if weakest.1 <= 0.0
                && let Some(finding) = self.finding(&conjunction, sign)?
            {
                return Ok(Some(finding));
            }
            conjunction.remove(weakest.0);
        }
        Ok(None)
    }

    /// The finding, if a conjunction whose single conditions are productive is one.
    fn finding(&self, conjunction: &[Predicate], sign: f64) -> Result<Option<Finding>> {
        let log_p = self.log_p(conjunction, sign)?;
        if log_p > self.log_alpha {
            return Ok(None);
        }
        let n_parts = if conjunction.len() <= ALL_PARTS {
            1u64 << conjunction.len()
        } else {
            1
        };
        for removed in (1..n_parts - 1).filter(|removed| removed.count_ones() > 1) {
            if self.shortfall(conjunction, removed, sign)? > 0.0 {
                return Ok(None);
            }
        }
        let extent = self.space.extent(conjunction)?;
        let sums = self.quality.sum_over(&extent);
        let quality = self.quality.score(&sums);
        let is_dull_half = self.request.is_two_sided && {
            let inside = self.tally(conjunction)?;
            let rest = self.all.without(&inside);
            3 * bits::count(&extent) > self.space.n_rows()
                && self.test.effect(&inside).abs() < self.test.effect(&rest).abs()
        };
        Ok((quality > 0.0).then(|| Finding {
            subgroup: Subgroup {
                conjunction: conjunction.to_vec(),
                extent,
                quality,
                cost: self.request.cost(self.space, conjunction),
                log_p,
            },
            weight: sums[0][1],
            sign,
            is_dull_half,
            score: 0.0,
            first_score: 0.0,
        }))
    }

    fn tally(&self, conjunction: &[Predicate]) -> Result<Arc<Tally>> {
        let cache = || self.tallies.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(tally) = cache().get(conjunction) {
            return Ok(tally.clone());
        }
        let tally = Arc::new(self.test.tally(&self.space.extent(conjunction)?));
        cache().insert(conjunction.to_vec(), tally.clone());
        Ok(tally)
    }

    /// Against all other rows, allowing for the search.
    fn log_p(&self, conjunction: &[Predicate], sign: f64) -> Result<f64> {
        let inside = self.tally(conjunction)?;
        let log_p = self.test.log_p(&inside, &self.all.without(&inside), sign);
        Ok((log_p + self.request.cost(self.space, conjunction)).min(0.0))
    }

    /// Above 0 unless the conditions at the bits of `removed` are productive: the group must differ
    /// from the other rows that meet the rest, allowing for all that could have been added to it.
    fn shortfall(&self, conjunction: &[Predicate], removed: u64, sign: f64) -> Result<f64> {
        let part = |is_removed: bool| {
            let places = (0..).zip(conjunction);
            places.filter_map(move |(at, each)| {
                ((removed >> at & 1 == 1) == is_removed).then_some(each)
            })
        };
        let parent = Vec::from_iter(part(false).cloned());
        let inside = self.tally(conjunction)?;
        let rest = self.tally(&parent)?.without(&inside);
        let log_p = self.test.log_p(&inside, &rest, sign);
        let strict = log_p + self.space.prior.cost_of_set(part(true)) - self.log_alpha;
        let lenient = log_p - self.log_alpha.min(libm::log(NEEDED_LEVEL));
        // Leniency trusts the test against all rows, which a part of a wide parent passes by chance.
        let is_needed = (strict > 0.0 && lenient <= 0.0 && !self.test.is_wider(&rest, &self.all))
            && self.log_p(&parent, sign)? > self.log_alpha;
        Ok(if is_needed { lenient } else { strict })
    }

    /// Moves each threshold in turn to where the evidence less its cost is highest.
    fn move_thresholds(&self, conjunction: &mut Vec<Predicate>, guide: &Score) -> Result<()> {
        let Some(table) = self.space.table() else {
            return Ok(());
        };
        let (width, length) = (guide.width(), conjunction.len());
        // The rarest condition moves first, so that the order of the columns decides nothing.
        conjunction.sort_by_cached_key(|each| {
            self.space
                .extent([each])
                .map_or(0, |rows| bits::count(&rows))
        });
        let mut n_settled = 0;
        for place in (0..length).cycle().take(3 * length) {
            if n_settled == length {
                break;
            }
            n_settled += 1;
            let column = conjunction[place].column;
            let (relation, start): (fn(u16) -> Relation, _) = match conjunction[place].relation {
                Relation::AtLeast(bin) => (Relation::AtLeast, bin),
                Relation::Below(bin) => (Relation::Below, bin),
                _ => continue,
            };
            let costs = self.space.prior.thresholds(column);
            if costs.len() == 1 {
                continue;
            }
            let others = conjunction[..place].iter().chain(&conjunction[place + 1..]);
            let (codes, statistics) = (table.codes(column), guide.statistics());
            let mut bins = vec![Lanes::default(); (costs.len() + 2) * width];
            for row in bits::members(&self.space.extent(others)?) {
                let bin = &mut bins[codes[row as usize] as usize * width..][..width];
                add(bin, &statistics[row as usize * width..]);
            }
            let is_below = relation(start) == Relation::Below(start);
            let (mut sums, mut evidence) = (vec![Lanes::default(); width], f64::NEG_INFINITY);
            let mut best = (start, f64::NEG_INFINITY);
            for step in 0..costs.len() {
                let cut = if is_below {
                    step + 1
                } else {
                    costs.len() - step
                };
                let bin = &bins[(cut - usize::from(is_below)) * width..][..width];
                if bin[0][1] > 0.0 {
                    add(&mut sums, bin);
                    evidence = guide.evidence(&sums);
                }
                let gain = evidence - costs[cut - 1];
                if gain > best.1 || (gain == best.1 && cut as u16 == start) {
                    best = (cut as u16, gain);
                }
            }
            if best.0 != start {
                (conjunction[place].relation, n_settled) = (relation(best.0), 1);
            }
        }
        conjunction.sort();
        conjunction.dedup();
        Ok(())
    }
}

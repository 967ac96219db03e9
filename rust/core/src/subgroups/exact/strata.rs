//! Groups of objects with similar targets, which turn counts of bits into bounds on quality.
//!
//! A set with `c[s]` objects in stratum `s` has an excess over the mean of at most `Σ c[s] excess[s]`,
//! and a share of at least `Σ c[s] share[s]`. No subset of it beats its best prefix of strata, which
//! is the tight optimistic estimate of Grosskreutz, Rüping and Wrobel (2008), taken by strata.
//! Two classes make two strata, for which both sums are exact.

use crate::subgroups::quality::Quality;
use crate::{Job, Result};

pub(super) const MAX_STRATA: usize = 16;

/// What is known of every object of a group.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    pub max_excess: f64,
    pub min_share: f64,
}

impl Bounds {
    pub fn of(objects: &[u32], quality: &Quality) -> Self {
        let (mut max_excess, mut min_weight) = (f64::MIN, f64::MAX);
        for &object in objects {
            max_excess = max_excess.max(quality.excess(object as usize));
            min_weight = min_weight.min(quality.weight(object as usize));
        }
        Self {
            max_excess,
            min_share: min_weight / quality.total_weight(),
        }
    }
}

pub(super) struct Strata {
    /// By falling excess for each unit of weight. Within a stratum, the objects' excess falls.
    pub objects: Vec<Vec<u32>>,
    pub bounds: Vec<Bounds>,
    /// The first strata are those with objects above the mean.
    pub n_positive: usize,
}

impl Strata {
    /// Splits the stratum with the loosest bounds, again and again.
    pub fn new(quality: &Quality, job: &Job) -> Result<Self> {
        let excess = |object: &u32| quality.excess(*object as usize);
        let all = 0..quality.n_objects() as u32;
        let typical = all.clone().map(|object| excess(&object).abs()).sum::<f64>();
        let (above, below): (Vec<u32>, Vec<u32>) = all.partition(|object| excess(object) > 0.0);
        let measured = |objects| Stratum::new(objects, quality, typical);
        let mut strata = Vec::from_iter([above, below].into_iter().filter_map(measured));
        // Each stratum starts a new word, so many small ones waste more than their bounds save.
        let wanted = (quality.n_objects() / 40)
            .min(8)
            .max(quality.n_objects() / 256);
        while strata.len() < wanted.min(MAX_STRATA) {
            job.check()?;
            strata.sort_by(|a, b| a.slack().total_cmp(&b.slack()));
            let Some(loosest) = strata.pop_if(|last| last.slack() > 1e-6 * typical) else {
                break;
            };
            strata.extend(loosest.halves(quality).into_iter().filter_map(measured));
        }
        let slope = |stratum: &Stratum| stratum.bounds.max_excess / stratum.bounds.min_share;
        strata.sort_by(|a, b| slope(b).total_cmp(&slope(a)));
        for stratum in strata.iter_mut().filter(|stratum| stratum.slack() > 0.0) {
            job.check()?;
            let mut keyed = Vec::from_iter(stratum.objects.iter().map(|o| (excess(o), *o)));
            keyed.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
            stratum.objects = Vec::from_iter(keyed.into_iter().map(|(_, object)| object));
        }
        Ok(Self {
            n_positive: strata.partition_point(|stratum| slope(stratum) > 0.0),
            bounds: Vec::from_iter(strata.iter().map(|stratum| stratum.bounds)),
            objects: Vec::from_iter(strata.into_iter().map(|stratum| stratum.objects)),
        })
    }
}

struct Stratum {
    objects: Vec<u32>,
    bounds: Bounds,
    /// How far the bounds are from the objects' own numbers, in all.
    excess_slack: f64,
    share_slack: f64,
    /// The excess that a unit of share is worth.
    typical: f64,
}

impl Stratum {
    fn new(objects: Vec<u32>, quality: &Quality, typical: f64) -> Option<Self> {
        let bounds = Bounds::of(&objects, quality);
        let (mut excess_slack, mut share_slack) = (0.0, 0.0);
        for &object in &objects {
            excess_slack += bounds.max_excess - quality.excess(object as usize);
            share_slack +=
                quality.weight(object as usize) / quality.total_weight() - bounds.min_share;
        }
        (!objects.is_empty()).then_some(Self {
            objects,
            bounds,
            excess_slack,
            share_slack,
            typical,
        })
    }

    fn slack(&self) -> f64 {
        self.excess_slack + self.share_slack * self.typical / 2.0
    }

    /// Cut at the mean of the looser number. Its extreme object lies on one side, and not all do.
    fn halves(self, quality: &Quality) -> [Vec<u32>; 2] {
        let (size, by_excess) = (
            self.objects.len() as f64,
            2.0 * self.excess_slack > self.slack(),
        );
        let is_near_bound = |object: &&u32| match by_excess {
            true => {
                self.bounds.max_excess - quality.excess(**object as usize)
                    < self.excess_slack / size
            }
            false => {
                let share = quality.weight(**object as usize) / quality.total_weight();
                share - self.bounds.min_share < self.share_slack / size
            }
        };
        let (near, far) = self.objects.iter().partition(is_near_bound);
        [near, far]
    }
}

/// A test that every set of at least some quality passes, and that needs no root or power.
#[derive(Clone, Copy)]
pub(super) struct Screen {
    /// The least `excess²`, as a polynomial in the share.
    coefficients: [f64; 3],
    pub min_support: f64,
    /// The most excess that any object has for each unit of its share.
    max_slope: f64,
}

impl Screen {
    /// A smaller exponent never gives a lower quality, so it is rounded down to 1, ½ or 0.
    pub fn new(quality: &Quality, threshold: f64) -> Self {
        let mut coefficients = [0.0; 3];
        let degree =
            usize::from(quality.shape.exponent < 1.0) + usize::from(quality.shape.exponent < 0.5);
        coefficients[degree] = threshold * threshold * (1.0 - 1e-9);
        Self {
            coefficients,
            min_support: quality.min_objects as f64,
            max_slope: quality.max_deviation,
        }
    }

    /// Whether a set may pass whose objects above the mean have this excess in all.
    pub fn may_pass_with(&self, excess: f64) -> bool {
        self.margin(excess, excess / self.max_slope) > 0.0
    }

    /// Above 0 for a set that passes.
    #[inline(always)]
    pub fn margin(&self, excess: f64, share: f64) -> f64 {
        let [constant, linear, square] = self.coefficients;
        excess * excess.abs() - (constant + share * (linear + share * square))
    }
}

//! The rules most worth reading, with no threshold of support or confidence.
//!
//! ```text
//! floor = a high guess
//! loop:
//!     candidates = the rules with an excess of at least floor         search.rs
//!     take the highest scoring in turn, if they pass the tests        selection.rs, significance.rs
//!     stop once k score at least floor, or the floor is 0; otherwise lower it
//! ```
//!
//! A rule's excess is the number of objects with both sides, less what independent sides would
//! give: its leverage, as a count. It is at most the support, so the floor bounds the search.

mod search;
mod selection;
mod significance;
mod sizes;

use super::Rules;
use crate::context::check_indices;
use crate::{Context, Incidence, Job, Result};
use significance::Significance;

/// A rule about fewer objects could give one of them away.
const MIN_SUPPORT: u32 = 5;

#[derive(Clone, Debug)]
pub struct BestRequest {
    pub k: usize,
    /// The most attributes on both sides together.
    pub max_size: usize,
    /// The attributes allowed as conclusion, unless all are.
    pub conclusion: Option<Vec<u32>>,
    /// The most that the chance of listing any rule by chance may be.
    pub alpha: f64,
}

/// A rule that is not yet tested.
struct Candidate {
    /// The premise, ascending, and then the one attribute of the conclusion.
    items: Box<[u32]>,
    /// As in [`Rules`].
    counts: [u64; 3],
    excess: f64,
}

impl Candidate {
    fn sides(&self) -> (&[u32], u32) {
        let (&conclusion, premise) = self.items.split_last().expect("a rule has a conclusion");
        (premise, conclusion)
    }
}

/// What the steps of one search share.
struct Problem<'a> {
    context: &'a Context,
    columns: &'a Incidence,
    supports: Vec<u32>,
    may_conclude: Vec<bool>,
    request: &'a BestRequest,
    significance: Significance,
}

/// Up to `k` rules, the best first, with the logarithms of their corrected p-values.
pub fn best_rules(
    context: &Context,
    request: &BestRequest,
    job: &Job,
) -> Result<(Rules, Vec<f64>)> {
    let columns = context.columns()?;
    let supports = columns.row_sizes();
    let mut may_conclude = vec![request.conclusion.is_none(); supports.len()];
    if let Some(allowed) = &request.conclusion {
        check_indices(allowed, supports.len())?;
        for &attribute in allowed {
            may_conclude[attribute as usize] = true;
        }
    }
    let problem = Problem {
        significance: Significance::new(context, &supports, &may_conclude, request, job)?,
        context,
        columns,
        supports,
        may_conclude,
        request,
    };
    let mut floor = problem.first_floor();
    loop {
        if floor < f64::from(2 * MIN_SUPPORT) {
            floor = 0.0;
        }
        let candidates = problem.candidates(floor, job)?;
        let (rules, ln_p_values) = problem.select(&candidates, floor, job)?;
        if floor == 0.0 || ln_p_values.len() == request.k {
            return Ok((rules, ln_p_values));
        }
        // The fewer were found, the further the floor has to fall.
        floor /= (request.k as f64 / ln_p_values.len() as f64).clamp(2.0, 16.0);
    }
}

impl Problem<'_> {
    fn n_objects(&self) -> u64 {
        self.context.n_objects() as u64
    }

    /// A share of the most excess that the k-th best attribute allows. It decides only the speed.
    fn first_floor(&self) -> f64 {
        let n = self.n_objects() as f64;
        let most = |&support: &u32| f64::from(support) * (1.0 - f64::from(support) / n);
        let mut bounds = Vec::from_iter(self.supports.iter().map(most));
        bounds.sort_unstable_by(|a, b| b.total_cmp(a));
        bounds.get(self.request.k).map_or(0.0, |bound| bound / 8.0)
    }
}

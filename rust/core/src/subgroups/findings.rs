//! The subgroups that chance does not explain.
//!
//! ```text
//! until there are k, or nothing is left:
//!     search what the list leaves unexplained, for the best conjunctions of each length
//!     for each: move its thresholds to their best round values
//!               drop its weakest condition, until it is significant and each condition productive
//!     of all so far that add something to the list, take the best on what is unexplained
//! sort the list by quality
//! ```
//!
//! Taken by their own quality, blends of a listed cause with a new one would come before that one.
//!
//! The searches only propose. A p-value allows for every description (`prior.rs`), so it holds
//! however many searches there were, and costs no shuffles.

use rayon::prelude::*;

use super::cells::Cells;
use super::discovery::{Found, Method, Request, Subgroup};
use super::judge::{Finding, Judge};
use super::quality::Shape;
use super::sample::Sample;
use super::search::{BUDGET, Score, Search};
use super::selection::{Candidate, Selection};
use super::space::Space;
use crate::conditions::Predicate;
use crate::conditions::histogram::Histogram;
use crate::conditions::objective::Objective;
use crate::{Job, Result, bits};

/// The conjunctions of each length that a search proposes, and how many times as many it collects
/// to choose different ones from.
const FIRST_PROPOSALS: usize = 10;
const LATER_PROPOSALS: usize = 4;
const SPARE: usize = 8;
const FIRST_BEAM_WIDTH: usize = 32;
const LATER_BEAM_WIDTH: usize = 12;
/// While the best that waits has kept this share of its score, no new search is needed.
const UNTOUCHED: f64 = 0.8;

/// At most `k` subgroups. The chance that noise gives any is at most `alpha`.
pub fn findings(
    space: &Space,
    sample: Sample<'_>,
    request: &Request,
    alpha: f64,
    job: &Job,
) -> Result<Found> {
    sample.check(space.n_rows(), true)?;
    let judge = Judge::new(space, sample, request, alpha)?;
    let mut proposer = Proposer {
        histogram: None,
        is_exact: None,
    };
    let (mut list, mut waiting) = (List::new(&judge, sample)?, Vec::<Finding>::new());
    // The user's exponent ranks, but if it finds nothing more, that of significance has a try.
    let (mut exponent, mut is_thorough) = (request.exponent, false);
    while list.findings.len() < request.k {
        let shape = Shape {
            exponent,
            is_cautious: true,
            ..request.shape()
        };
        let (values, weights) = (&list.cells.residuals(&sample)?[..], sample.test_weights);
        let guide = Score::new(
            Sample {
                values,
                weights,
                ..sample
            },
            shape,
        )?;
        (waiting.par_iter_mut())
            .for_each(|each| each.score = guide.score(&guide.sum_over(&each.subgroup.extent)));
        let best = waiting.iter().max_by(|a, b| a.score.total_cmp(&b.score));
        let mut was_thorough = false;
        if best.is_none_or(|best| best.score < UNTOUCHED * best.first_score) {
            let search = Search {
                space,
                score: &guide,
                request,
                job,
            };
            let proposals;
            (proposals, was_thorough) = proposer.propose(&search, is_thorough)?;
            let judged = proposals.into_par_iter().map(|proposal| {
                job.check()?;
                judge.findings_from(proposal, &guide)
            });
            waiting.extend(judged.collect::<Result<Vec<_>>>()?.into_iter().flatten());
            drop_dull_halves(&mut waiting, space.n_rows());
        }
        let is_first = list.findings.is_empty();
        let key = |each: &Finding| {
            if is_first {
                each.subgroup.quality
            } else {
                each.score
            }
        };
        waiting.sort_by(|a, b| key(a).total_cmp(&key(b)).then_with(|| b.order(a)));
        waiting.dedup_by(|a, b| a.subgroup.conjunction == b.subgroup.conjunction);
        let mut has_grown = false;
        while !has_grown && let Some(finding) = waiting.pop() {
            job.check()?;
            has_grown = (is_first || finding.score > 0.0) && list.offer(finding)?;
        }
        if !has_grown && was_thorough && exponent == 0.5 {
            break;
        }
        exponent = if has_grown { request.exponent } else { 0.5 };
        is_thorough = !has_grown;
    }
    let mut chosen = list.findings;
    if !chosen.is_sorted_by(|a, b| a.order(b).is_le()) {
        chosen.sort_by(Finding::order);
        let mut sorted = List::new(&judge, sample)?;
        for finding in chosen {
            job.check()?;
            sorted.offer(finding)?;
        }
        chosen = sorted.findings;
    }
    Ok(Found {
        subgroups: chosen.into_iter().map(|each| each.subgroup).collect(),
        is_exact: proposer.is_exact == Some(true),
    })
}

/// Of two halves of like size, the one in which a treatment acts is the news.
fn drop_dull_halves(findings: &mut Vec<Finding>, n_rows: usize) {
    let are_halves = |a: &Finding, b: &Finding| {
        let (a, b) = (&a.subgroup.extent, &b.subgroup.extent);
        bits::count_common(a, b) == 0 && bits::count(a) + bits::count(b) == n_rows
    };
    for place in (0..findings.len()).rev() {
        let half = &findings[place];
        if half.is_dull_half && findings.iter().any(|other| are_halves(half, other)) {
            findings.remove(place);
        }
    }
}

/// Findings, each of which adds something to those before it.
struct List<'a> {
    judge: &'a Judge<'a>,
    sample: Sample<'a>,
    findings: Vec<Finding>,
    selection: Selection<'a>,
    cells: Cells,
}

impl<'a> List<'a> {
    fn new(judge: &'a Judge<'a>, sample: Sample<'a>) -> Result<Self> {
        Ok(Self {
            judge,
            sample,
            findings: Vec::new(),
            selection: Selection::new(judge.space, &judge.quality, judge.request.max_overlap),
            cells: Cells::new(&sample)?,
        })
    }

    /// Whether the finding was taken.
    fn offer(&mut self, finding: Finding) -> Result<bool> {
        let Subgroup {
            extent,
            quality,
            cost,
            ..
        } = &finding.subgroup;
        let log_p = || (self.cells).log_p(extent, &self.judge.test, &self.sample, finding.sign);
        let adds = || self.findings.is_empty() || log_p() + cost <= self.judge.log_alpha;
        if self.selection.repeats(extent, finding.weight) || !adds() {
            return Ok(false);
        }
        let candidate = Candidate {
            attributes: Vec::new(),
            quality: *quality,
            weight: finding.weight,
        };
        self.selection.push(candidate, extent.clone())?;
        self.cells.split(extent, &self.sample);
        self.findings.push(finding);
        Ok(true)
    }
}

struct Proposer<'a> {
    histogram: Option<Histogram<'a>>,
    /// Whether the first search was exact, once it has run.
    is_exact: Option<bool>,
}

impl<'a> Proposer<'a> {
    /// Different conjunctions of each length, and whether no better search is left to try. After
    /// the first search, a beam serves while it finds something, unless an exact search is cheaper.
    fn propose(
        &mut self,
        search: &Search<'a, '_>,
        is_thorough: bool,
    ) -> Result<(Vec<Vec<Predicate>>, bool)> {
        let (space, request, job) = (search.space, search.request, search.job);
        let steps = search.exact_steps(request.max_conditions);
        let is_affordable = request.method == Method::Exact || steps <= BUDGET / 4.0;
        let may_be_exact = self.is_exact != Some(false) && is_affordable;
        let is_cheap = steps <= search.beam_steps(LATER_BEAM_WIDTH);
        let count = if self.is_exact.is_none() {
            FIRST_PROPOSALS
        } else {
            LATER_PROPOSALS
        };
        let exact = match self.is_exact.is_none() || (may_be_exact && (is_thorough || is_cheap)) {
            true => search.if_exact(|meter| search.best_by_length(count * SPARE, meter))?,
            false => None,
        };
        let (is_first, was_exact) = (self.is_exact.is_none(), exact.is_some());
        self.is_exact.get_or_insert(was_exact);
        let mut candidates = match exact {
            Some(candidates) => candidates,
            None => {
                let histogram = match self.histogram.take() {
                    Some(histogram) => histogram,
                    None => Histogram::new(space.conditions(job)?, job)?,
                };
                let width = if is_first {
                    FIRST_BEAM_WIDTH
                } else {
                    LATER_BEAM_WIDTH
                };
                search.by_beam(self.histogram.insert(histogram), width, count * SPARE)?
            }
        };
        candidates.sort_by_key(|candidate| candidate.attributes.len());
        let mut proposals = Vec::new();
        for layer in candidates.chunk_by(|a, b| a.attributes.len() == b.attributes.len()) {
            let mut different = Selection::new(space, search.score, request.max_overlap.max(0.5));
            different.extend(layer.to_vec(), count, job)?;
            let named = |each: &Candidate| space.named(&each.attributes).cloned().collect();
            proposals.extend(different.subgroups.iter().map(named));
        }
        Ok((proposals, was_exact || is_thorough || !may_be_exact))
    }
}

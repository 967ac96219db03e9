//! What is asked of a search and what it returns, and the plain list of the best by quality.

use super::quality::Shape;
use super::sample::Sample;
use super::search::{Score, Search};
use super::selection::Selection;
use super::space::Space;
use crate::conditions::Predicate;
use crate::conditions::histogram::Histogram;
use crate::{Job, Result};

const LEAST_BEAM_WIDTH: usize = 32;
/// For each subgroup that is wanted, the conjunctions of each length that a beam offers.
const BEAM_CANDIDATES: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Exact within a budget of steps, and otherwise a beam.
    Auto,
    Exact,
    Beam,
}

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub k: usize,
    pub max_conditions: usize,
    /// The power of a subgroup's share in its quality.
    pub exponent: f64,
    /// The fewest rows that a subgroup holds, and the fewest that it leaves out.
    pub min_support: f64,
    pub min_rest: f64,
    /// The largest Jaccard overlap of two listed subgroups.
    pub max_overlap: f64,
    /// Subgroups below this are not wanted, which speeds the exact search.
    pub min_quality: f64,
    /// Whether a treatment's effect may differ either way.
    pub is_two_sided: bool,
    pub method: Method,
}

impl Request {
    pub(super) fn shape(&self) -> Shape {
        Shape {
            exponent: self.exponent,
            min_support: self.min_support,
            min_rest: self.min_rest,
            is_two_sided: self.is_two_sided,
            is_cautious: false,
        }
    }

    /// Minus the logarithm of a description's share of the chance of a false finding.
    pub(super) fn cost(&self, space: &Space, conjunction: &[Predicate]) -> f64 {
        let n_lengths = self.max_conditions.min(space.predicates.len());
        let n_layers = n_lengths * (1 + usize::from(self.is_two_sided));
        space.prior.cost_of_set(conjunction) + libm::log(n_layers as f64)
    }
}

#[derive(Clone, Debug)]
pub struct Subgroup {
    /// Ascending.
    pub conjunction: Vec<Predicate>,
    /// Its rows, as bits.
    pub extent: Vec<u64>,
    pub quality: f64,
    /// The logarithm of what allowing for the search multiplies its p-value by.
    pub cost: f64,
    /// The logarithm of its p-value, allowing for the search. NaN if it was not tested.
    pub log_p: f64,
}

pub struct Found {
    /// Best first.
    pub subgroups: Vec<Subgroup>,
    pub is_exact: bool,
}

/// At most `k` subgroups of quality above 0.
pub fn best(space: &Space, sample: Sample<'_>, request: &Request, job: &Job) -> Result<Found> {
    sample.check(space.n_rows(), false)?;
    let score = Score::new(sample, request.shape())?;
    let search = Search {
        space,
        score: &score,
        request,
        job,
    };
    let empty = || Selection::new(space, &score, request.max_overlap);
    let exact = search.if_exact(|meter| {
        let mut selection = empty();
        search.select_exactly(&mut selection, meter)?;
        Ok(selection)
    })?;
    let is_exact = exact.is_some();
    let selection = match exact {
        Some(selection) => selection,
        None => {
            let (mut selection, width) = (empty(), LEAST_BEAM_WIDTH.max(request.k));
            let histogram = Histogram::new(space.conditions(job)?, job)?;
            let candidates = search.by_beam(&histogram, width, request.k * BEAM_CANDIDATES)?;
            selection.extend(candidates, request.k, job)?;
            selection
        }
    };
    let listed = selection.subgroups.iter().zip(selection.extents);
    let subgroups = listed.map(|(candidate, extent)| {
        let mut conjunction = Vec::from_iter(space.named(&candidate.attributes).cloned());
        // In a beam, a later condition can make an earlier one idle.
        for place in (0..conjunction.len()).rev().filter(|_| !is_exact) {
            let removed = conjunction.remove(place);
            if space.extent(&conjunction)? != extent {
                conjunction.insert(place, removed);
            }
        }
        conjunction.sort();
        Ok(Subgroup {
            cost: request.cost(space, &conjunction),
            conjunction,
            extent,
            quality: candidate.quality,
            log_p: f64::NAN,
        })
    });
    Ok(Found {
        subgroups: subgroups.collect::<Result<_>>()?,
        is_exact,
    })
}

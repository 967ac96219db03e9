//! The best subgroups of a context, by an exact search or by a beam.

use super::exact;
use super::quality::Quality;
use super::selection::{Selection, Subgroup};
use crate::conditions::Conditions;
use crate::conditions::beam::Beam;
use crate::conditions::histogram::Histogram;
use crate::{Context, Error, Job, Result};

const LEAST_BEAM_WIDTH: usize = 32;
/// For each subgroup that is wanted, the conjunctions of each length that a beam offers.
const BEAM_CANDIDATES: usize = 100;

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub k: usize,
    pub max_conditions: usize,
    /// The largest Jaccard overlap of two listed subgroups.
    pub max_overlap: f64,
    /// Subgroups below this are not wanted, which speeds the exact search.
    pub min_quality: f64,
    pub is_exact: bool,
}

/// At most `k` subgroups of quality above 0, best first.
pub fn discover(
    context: &Context,
    quality: &Quality,
    request: Request,
    job: &Job,
) -> Result<Vec<Subgroup>> {
    if quality.n_objects() != context.n_objects() {
        return Err(Error::Invalid(
            "the target needs one value for each object".into(),
        ));
    }
    let mut selection = Selection::new(context, quality, request.max_overlap);
    if request.is_exact {
        exact::select(&mut selection, request, job)?;
    } else {
        let candidates = by_beam(&selection, request, job)?;
        selection.extend(candidates, request.k, job)?;
    }
    Ok(selection.subgroups)
}

fn by_beam(selection: &Selection<'_>, request: Request, job: &Job) -> Result<Vec<Subgroup>> {
    let conditions = Conditions::of_attributes(selection.context.rows(), job)?;
    let width = LEAST_BEAM_WIDTH.max(request.k);
    let beam = Beam {
        width,
        max_conditions: request.max_conditions,
        n_kept: width.max(request.k.saturating_mul(BEAM_CANDIDATES)),
    };
    let found = beam.search(
        &Histogram::new(&conditions, job)?,
        selection.quality,
        &[],
        job,
    )?;
    let mut candidates = Vec::new();
    for found in found {
        if found.score <= 0.0 || found.score < request.min_quality {
            break;
        }
        job.check()?;
        // A later condition can make an earlier one idle.
        let mut attributes = found.conjunction;
        let extent = selection.extent(&attributes)?;
        for place in (0..attributes.len()).rev() {
            let removed = attributes.remove(place);
            if selection.extent(&attributes)? != extent {
                attributes.insert(place, removed);
            }
        }
        candidates.push(Subgroup {
            attributes,
            quality: found.score,
            weight: found.weight,
        });
    }
    Ok(candidates)
}

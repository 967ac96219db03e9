//! The search for subgroups.

use fcars_core::subgroups::{self, Quality, Request};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::contexts::CoreContext;
use crate::runtime::JobOptions;

/// Python's `fcars.learn.subgroups._search.Request`.
#[derive(FromPyObject)]
struct RequestIn {
    k: usize,
    max_conditions: usize,
    exponent: f64,
    min_support: usize,
    max_overlap: f64,
    min_quality: f64,
    is_exact: bool,
}

/// The attributes and the quality of each subgroup.
#[pyfunction]
fn discover(
    table: &CoreContext,
    target: PyReadonlyArray1<'_, f64>,
    weights: PyReadonlyArray1<'_, f64>,
    request: RequestIn,
    run: JobOptions,
) -> PyResult<Vec<(Vec<u32>, f64)>> {
    let (values, weights) = (target.as_slice()?, weights.as_slice()?);
    let found = run.execute(target.py(), |job| {
        let quality = Quality::new(values, weights, request.exponent, request.min_support)?;
        let request = Request {
            k: request.k,
            max_conditions: request.max_conditions,
            max_overlap: request.max_overlap,
            min_quality: request.min_quality,
            is_exact: request.is_exact,
        };
        subgroups::discover(&table.0, &quality, request, job)
    })?;
    Ok(Vec::from_iter(
        found
            .into_iter()
            .map(|found| (found.attributes, found.quality)),
    ))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(discover, module)?)
}

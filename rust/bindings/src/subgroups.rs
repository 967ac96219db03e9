//! Conditions, and the searches for conjunctions of them.

use fcars_core::SetList;
use fcars_core::conditions::{Condition, Conditions};
use fcars_core::subgroups::{self, Quality, Request};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::SetsIn;
use crate::contexts::CoreContext;
use crate::runtime::{JobOptions, OrRaise};

#[pyclass(frozen, module = "fcars._core.subgroups")]
pub struct CoreConditions(pub Conditions);

#[pymethods]
impl CoreConditions {
    /// A row of `places` holds a chain, a first bin, an end, an extra bin or -1, and 1 to negate.
    #[new]
    fn new(
        n_objects: usize,
        bins: SetsIn<'_>,
        places: PyReadonlyArray2<'_, isize>,
    ) -> PyResult<Self> {
        let mut objects = SetList::default();
        objects.append(bins.checked(n_objects)?).or_raise()?;
        let list = (places.as_slice()?.as_chunks().0.iter())
            .map(|&[chain, start, end, extra, negated]| Condition {
                chain: chain as usize,
                bins: start as usize..end as usize,
                extra_bin: extra.try_into().ok(),
                is_negated: negated != 0,
            })
            .collect();
        Conditions::new(n_objects, objects, list)
            .map(Self)
            .or_raise()
    }

    fn to_context(&self, py: Python<'_>, run: JobOptions) -> PyResult<CoreContext> {
        run.execute(py, |job| self.0.to_context(job))
            .map(CoreContext)
    }
}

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
    module.add_function(wrap_pyfunction!(discover, module)?)?;
    module.add_class::<CoreConditions>()
}

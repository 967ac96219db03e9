//! The search for subgroups.

use fcars_core::conditions::{BinnedTable, Predicate};
use fcars_core::subgroups::{self, Method, Request, Sample, Source, Space};
use fcars_core::{Context, bits};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::conditions::{CoreTable, PredicateOut, predicate_out};
use crate::contexts::CoreContext;
use crate::runtime::JobOptions;

/// Python's `fcars.learn.subgroups._search.Request`.
#[derive(FromPyObject)]
struct RequestIn {
    k: usize,
    max_conditions: usize,
    exponent: f64,
    min_support: f64,
    min_rest: f64,
    max_overlap: f64,
    min_quality: f64,
    sign: i8,
    search: String,
    alpha: Option<f64>,
}

/// Python's `fcars.learn.subgroups._sample.CoreSample`.
#[derive(FromPyObject)]
struct SampleIn<'py> {
    values: PyReadonlyArray1<'py, f64>,
    weights: PyReadonlyArray1<'py, f64>,
    counts: PyReadonlyArray1<'py, f64>,
    levels: PyReadonlyArray1<'py, u8>,
    test_weights: PyReadonlyArray1<'py, f64>,
    has_treatment: bool,
}

impl SampleIn<'_> {
    fn view(&self) -> PyResult<Sample<'_>> {
        Ok(Sample {
            values: self.values.as_slice()?,
            weights: self.weights.as_slice()?,
            counts: self.counts.as_slice()?,
            levels: self.levels.as_slice()?,
            test_weights: self.test_weights.as_slice()?,
            has_treatment: self.has_treatment,
        })
    }
}

/// Keeps a Python object alive for as long as the core reads it.
struct Held<T>(Py<T>);

impl AsRef<BinnedTable> for Held<CoreTable> {
    fn as_ref(&self) -> &BinnedTable {
        &self.0.get().0
    }
}

impl AsRef<Context> for Held<CoreContext> {
    fn as_ref(&self) -> &Context {
        &self.0.get().0
    }
}

/// A condition that only the core can make, so that it always fits its table.
#[pyclass(frozen, eq, hash, module = "fcars._core.subgroups")]
#[derive(PartialEq, Hash)]
struct CorePredicate(Predicate);

#[pymethods]
impl CorePredicate {
    fn parts(&self) -> PredicateOut {
        predicate_out(&self.0)
    }
}

/// Its conditions, its rows as bits, its quality, its cost and the logarithm of its p-value.
type SubgroupOut<'py> = (Vec<CorePredicate>, Array<'py, u64>, f64, f64, f64);

#[pyclass(frozen, module = "fcars._core.subgroups")]
struct CoreSpace(Space);

impl CoreSpace {
    fn new(py: Python<'_>, source: Source, run: JobOptions) -> PyResult<Self> {
        run.execute(py, |job| Space::new(source, job)).map(Self)
    }
}

#[pymethods]
impl CoreSpace {
    #[staticmethod]
    fn of_table(py: Python<'_>, table: Py<CoreTable>, run: JobOptions) -> PyResult<Self> {
        Self::new(py, Source::Table(Box::new(Held(table))), run)
    }

    #[staticmethod]
    fn of_context(
        py: Python<'_>,
        context: Py<CoreContext>,
        has_negations: bool,
        run: JobOptions,
    ) -> PyResult<Self> {
        let source = if has_negations {
            Source::Flags
        } else {
            Source::Attributes
        };
        Self::new(py, source(Box::new(Held(context))), run)
    }

    fn predicates(&self) -> Vec<CorePredicate> {
        Vec::from_iter(self.0.predicates().iter().cloned().map(CorePredicate))
    }

    fn to_context(
        &self,
        py: Python<'_>,
        predicates: Vec<Py<CorePredicate>>,
        run: JobOptions,
    ) -> PyResult<CoreContext> {
        let predicates = Vec::from_iter(predicates.iter().map(|each| each.get().0.clone()));
        run.execute(py, |job| self.0.context_of(&predicates, job))
            .map(CoreContext)
    }

    /// The subgroups, and whether the search was exact.
    fn discover<'py>(
        &self,
        py: Python<'py>,
        sample: SampleIn<'_>,
        request: RequestIn,
        run: JobOptions,
    ) -> PyResult<(Vec<SubgroupOut<'py>>, bool)> {
        let (sample, alpha) = (sample.view()?, request.alpha);
        let request = Request {
            k: request.k,
            max_conditions: request.max_conditions,
            exponent: request.exponent,
            min_support: request.min_support,
            min_rest: request.min_rest,
            max_overlap: request.max_overlap,
            min_quality: request.min_quality,
            is_two_sided: request.sign == 0 && sample.has_treatment,
            method: match request.search.as_str() {
                "exact" => Method::Exact,
                "beam" => Method::Beam,
                _ => Method::Auto,
            },
        };
        let found = run.execute(py, |job| match alpha {
            Some(alpha) => subgroups::findings(&self.0, sample, &request, alpha, job),
            None => subgroups::best(&self.0, sample, &request, job),
        })?;
        let listed = found.subgroups.into_iter().map(|each| {
            let conjunction = each.conjunction.into_iter().map(CorePredicate).collect();
            let extent = each.extent.into_pyarray(py);
            (conjunction, extent, each.quality, each.cost, each.log_p)
        });
        Ok((listed.collect(), found.is_exact))
    }
}

/// For each mask of rows, the logarithm of its one-sided p-value against the other rows.
#[pyfunction]
fn log_p_values(
    py: Python<'_>,
    members: Vec<PyReadonlyArray1<'_, bool>>,
    signs: Vec<f64>,
    sample: SampleIn<'_>,
    run: JobOptions,
) -> PyResult<Vec<f64>> {
    let (sample, mut extents) = (sample.view()?, Vec::new());
    for mask in members.iter().map(PyReadonlyArray1::as_array) {
        if mask.len() != sample.values.len() {
            return Err(PyValueError::new_err("a mask needs a value for each row"));
        }
        let mut extent = vec![0; bits::words_for(mask.len())];
        (mask.indexed_iter().filter(|&(_, &is_in)| is_in))
            .for_each(|(row, _)| bits::insert(&mut extent, row));
        extents.push(extent);
    }
    run.execute(py, |job| {
        subgroups::log_p_values(&extents, &signs, sample, job)
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<CorePredicate>()?;
    module.add_class::<CoreSpace>()?;
    module.add_function(wrap_pyfunction!(log_p_values, module)?)
}

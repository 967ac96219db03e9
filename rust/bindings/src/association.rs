//! Association rules, their p-values, and recommendations.

use fcars_core::concepts::Bounds;
use fcars_core::context::{MAX_SIDE, Sets};
use fcars_core::rules::{self, BestRequest, RuleBounds};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{Array, SetsIn, SetsOut, sets_out};
use crate::contexts::CoreContext;
use crate::lattice::{RulesOut, rows, rules_out};
use crate::runtime::JobOptions;

/// Python's `fcars._native.records.RuleBounds`.
#[derive(FromPyObject)]
struct RuleBoundsIn {
    min_support: usize,
    max_size: Option<usize>,
    min_confidence: f64,
    min_lift: f64,
    max_conclusion_size: usize,
    premise: Option<Vec<u32>>,
    conclusion: Option<Vec<u32>>,
    drop_redundant: bool,
}

#[pyclass(module = "fcars._core.association")]
struct RuleSearch(rules::RuleSearch);

#[pymethods]
impl RuleSearch {
    #[new]
    fn new(
        py: Python<'_>,
        table: &CoreContext,
        bounds: RuleBoundsIn,
        run: JobOptions,
    ) -> PyResult<Self> {
        let bounds = RuleBounds {
            itemset: Bounds {
                min_support: bounds.min_support,
                max_intent_size: bounds.max_size,
            },
            min_confidence: bounds.min_confidence,
            min_lift: bounds.min_lift,
            max_conclusion_size: bounds.max_conclusion_size,
            premise: bounds.premise,
            conclusion: bounds.conclusion,
            drops_redundant: bounds.drop_redundant,
        };
        Ok(Self(run.execute(py, |job| {
            rules::RuleSearch::new(&table.0, bounds, job)
        })?))
    }

    fn next<'py>(
        &mut self,
        py: Python<'py>,
        n_rules: usize,
        run: JobOptions,
    ) -> PyResult<RulesOut<'py>> {
        Ok(rules_out(
            py,
            run.execute(py, |job| self.0.next(n_rules, job))?,
        ))
    }
}

#[pyfunction]
fn ln_p_values<'py>(
    counts: PyReadonlyArray1<'py, i64>,
    n_objects: u32,
    run: JobOptions,
) -> PyResult<Array<'py, f64>> {
    let py = counts.py();
    let counts = rows(bytemuck::cast_slice(counts.as_slice()?))?;
    let p_values = run.execute(py, |job| rules::ln_p_values(counts, n_objects.into(), job))?;
    Ok(p_values.into_pyarray(py))
}

#[pyfunction]
fn best_rules<'py>(
    py: Python<'py>,
    table: &CoreContext,
    limits: (usize, usize),
    conclusion: Option<Vec<u32>>,
    alpha: f64,
    run: JobOptions,
) -> PyResult<(RulesOut<'py>, Array<'py, f64>)> {
    let (k, max_size) = limits;
    let request = BestRequest {
        k,
        max_size,
        conclusion,
        alpha,
    };
    let (found, ln_p_values) = run.execute(py, |job| rules::best_rules(&table.0, &request, job))?;
    Ok((rules_out(py, found), ln_p_values.into_pyarray(py)))
}

#[pyfunction]
fn recommender_rules<'py>(
    py: Python<'py>,
    table: &CoreContext,
    run: JobOptions,
) -> PyResult<(RulesOut<'py>, Array<'py, f64>)> {
    let (found, weights) = run.execute(py, |job| rules::recommender_rules(&table.0, job))?;
    Ok((rules_out(py, found), weights.into_pyarray(py)))
}

fn checked<'a>(sides: &'a [SetsIn<'_>; 2], universe: usize) -> PyResult<[Sets<'a>; 2]> {
    let sides = [sides[0].checked(universe)?, sides[1].checked(universe)?];
    if sides[0].len() != sides[1].len() {
        return Err(PyValueError::new_err("each rule needs both sides"));
    }
    Ok(sides)
}

#[pyfunction]
fn count_rules<'py>(
    py: Python<'py>,
    table: &CoreContext,
    sides: [SetsIn<'py>; 2],
    run: JobOptions,
) -> PyResult<Array<'py, i64>> {
    let sides = checked(&sides, table.0.n_attributes())?;
    let counts = run.execute(py, |job| rules::count_rules(&table.0, sides, job))?;
    Ok(bytemuck::cast_vec(counts.into_flattened()).into_pyarray(py))
}

#[pyclass(frozen, module = "fcars._core.association")]
struct RuleIndex(rules::RuleIndex);

#[pymethods]
impl RuleIndex {
    #[new]
    fn new(
        py: Python<'_>,
        sides: [SetsIn<'_>; 2],
        weights: Option<PyReadonlyArray1<'_, f64>>,
        run: JobOptions,
    ) -> PyResult<Self> {
        let sides = checked(&sides, MAX_SIDE)?;
        let weights = weights.map(|weights| weights.as_array().to_vec());
        if weights
            .as_ref()
            .is_some_and(|weights| weights.len() != sides[0].len())
        {
            return Err(PyValueError::new_err("each rule needs a weight"));
        }
        Ok(Self(run.execute(py, |job| {
            rules::RuleIndex::new(sides, weights, job)
        })?))
    }

    fn recommend<'py>(
        &self,
        py: Python<'py>,
        baskets: SetsIn<'py>,
        k: usize,
        run: JobOptions,
    ) -> PyResult<(SetsOut<'py>, Array<'py, isize>)> {
        let baskets = baskets.checked(MAX_SIDE)?;
        let found = run.execute(py, |job| self.0.recommend(baskets, k, job))?;
        Ok((
            sets_out(py, found.attributes),
            bytemuck::cast_vec(found.rules).into_pyarray(py),
        ))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<RuleIndex>()?;
    module.add_class::<RuleSearch>()?;
    module.add_function(wrap_pyfunction!(best_rules, module)?)?;
    module.add_function(wrap_pyfunction!(count_rules, module)?)?;
    module.add_function(wrap_pyfunction!(ln_p_values, module)?)?;
    module.add_function(wrap_pyfunction!(recommender_rules, module)?)
}

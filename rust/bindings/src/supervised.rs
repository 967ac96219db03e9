//! Factors guided by class labels.

use fcars_core::factors::{self, Labels, entropy_factors, residual_factors};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{Array, SetsIn, SetsOut, indices, indices_out, sets_out};
use crate::contexts::CoreContext;
use crate::factors::{FactorsOut, LimitsIn, factors_out};
use crate::runtime::{JobOptions, OrRaise};

#[pyfunction]
fn entropy<'py>(
    table: &CoreContext,
    classes: PyReadonlyArray1<'py, i32>,
    cover_weight: f64,
    limits: LimitsIn,
    run: JobOptions,
) -> PyResult<FactorsOut<'py>> {
    let py = classes.py();
    let labels = Labels::new(indices(&classes)?, &table.0).or_raise()?;
    let factors = run.execute(py, |job| {
        entropy_factors(&table.0, labels, cover_weight, limits.into(), job)
    })?;
    Ok(factors_out(py, factors))
}

#[pyfunction]
fn residual<'py>(
    table: &CoreContext,
    classes: PyReadonlyArray1<'py, i32>,
    weights: PyReadonlyArray1<'py, f64>,
    limits: LimitsIn,
    run: JobOptions,
) -> PyResult<FactorsOut<'py>> {
    let py = classes.py();
    let labels = Labels::new(indices(&classes)?, &table.0).or_raise()?;
    let weights = weights.as_slice()?;
    let factors = run.execute(py, |job| {
        residual_factors(&table.0, labels, weights, limits.into(), job)
    })?;
    Ok(factors_out(py, factors))
}

#[pyfunction]
fn collisions<'py>(
    table: &CoreContext,
    classes: PyReadonlyArray1<'py, i32>,
    weights: PyReadonlyArray1<'py, f64>,
) -> PyResult<(Array<'py, i32>, Array<'py, bool>)> {
    let py = classes.py();
    let labels = Labels::new(indices(&classes)?, &table.0).or_raise()?;
    let weights = weights.as_slice()?;
    let found = py
        .detach(|| factors::collisions(&table.0, labels, weights))
        .or_raise()?;
    Ok((
        indices_out(py, found.majorities),
        found.is_mixed.into_pyarray(py),
    ))
}

#[pyfunction]
fn shortest_descriptions<'py>(
    py: Python<'py>,
    table: &CoreContext,
    intents: SetsIn<'py>,
    run: JobOptions,
) -> PyResult<SetsOut<'py>> {
    let intents = intents.checked(table.0.n_attributes())?;
    let found = run.execute(py, |job| {
        factors::shortest_descriptions(&table.0, intents, job)
    })?;
    Ok(sets_out(py, found))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(collisions, module)?)?;
    module.add_function(wrap_pyfunction!(entropy, module)?)?;
    module.add_function(wrap_pyfunction!(shortest_descriptions, module)?)?;
    module.add_function(wrap_pyfunction!(residual, module)?)
}

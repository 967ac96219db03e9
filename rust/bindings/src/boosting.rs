//! Rule models.

use fcars_core::boosting::{self, Loss, Settings, Targets};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::conditions::CoreConditions;
use crate::runtime::{JobOptions, OrRaise};

/// Each rule's conditions and support, and all weights.
type ModelOut<'py> = (Vec<Vec<u32>>, Vec<usize>, Array<'py, f64>);

/// Python's `fcars.learn.rules._model.Settings`.
#[derive(FromPyObject)]
struct SettingsIn {
    max_rules: usize,
    max_conditions: usize,
    min_support: f64,
    condition_cost: f64,
}

#[pyfunction]
fn fit_rules<'py>(
    conditions: &CoreConditions,
    loss: &str,
    values: PyReadonlyArray1<'py, f64>,
    weights: PyReadonlyArray1<'py, f64>,
    settings: SettingsIn,
    run: JobOptions,
) -> PyResult<ModelOut<'py>> {
    let py = values.py();
    let loss = match loss {
        "squared" => Loss::Squared,
        "logistic" => Loss::Logistic,
        "multinomial" => Loss::Multinomial,
        _ => return Err(PyValueError::new_err(format!("unknown loss {loss:?}"))),
    };
    let (values, weights) = (values.as_slice()?.to_vec(), weights.as_slice()?.to_vec());
    let targets = Targets::new(loss, values, weights).or_raise()?;
    let settings = Settings {
        max_rules: settings.max_rules,
        max_conditions: settings.max_conditions,
        min_support: settings.min_support,
        condition_cost: settings.condition_cost,
    };
    let model = run.execute(py, |job| {
        boosting::fit_rules(&conditions.0.conditions, &targets, settings, job)
    })?;
    Ok((model.rules, model.supports, model.weights.into_pyarray(py)))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit_rules, module)?)
}

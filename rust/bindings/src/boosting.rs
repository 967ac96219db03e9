//! Rule models.

use fcars_core::boosting::{self, Loss, Settings, Targets};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::conditions::{CoreTable, PredicateOut, predicate_out};
use crate::runtime::JobOptions;

type Floats<'py> = PyReadonlyArray1<'py, f64>;
/// Predicates, and a trend's column, start and end, and whether it follows the logarithm.
type LineOut = (Vec<PredicateOut>, Option<(usize, f64, f64, bool)>);

/// The loss, the number of outputs, and each row's value, weight, count and offset.
#[derive(FromPyObject)]
struct TargetsIn<'py>(
    String,
    usize,
    Floats<'py>,
    Floats<'py>,
    Floats<'py>,
    Floats<'py>,
);

impl TargetsIn<'_> {
    fn view(&self) -> PyResult<Targets<'_>> {
        let loss = match self.0.as_str() {
            "squared" => Loss::Squared,
            "poisson" => Loss::Poisson,
            "logistic" => Loss::Logistic,
            "multinomial" => Loss::Multinomial(self.1),
            loss => return Err(PyValueError::new_err(format!("unknown loss {loss:?}"))),
        };
        Ok(Targets {
            loss,
            values: self.2.as_slice()?,
            weights: self.3.as_slice()?,
            counts: self.4.as_slice()?,
            offsets: self.5.as_slice()?,
        })
    }
}

/// Python's `fcars.learn.rules._fitting.Settings`.
#[derive(FromPyObject)]
struct SettingsIn(usize, usize, f64, f64, bool, Vec<i8>);

#[pyfunction]
fn find_lines(
    py: Python<'_>,
    table: &CoreTable,
    targets: TargetsIn<'_>,
    settings: SettingsIn,
    run: JobOptions,
) -> PyResult<Vec<LineOut>> {
    let SettingsIn(max_lines, max_conditions, min_support, condition_cost, has_trends, signs) =
        settings;
    let settings = Settings {
        max_lines,
        max_conditions,
        min_support,
        charge_scale: condition_cost / 1.5,
        has_trends,
        signs,
    };
    let targets = targets.view()?;
    let lines = run.execute(py, |job| {
        boosting::find_lines(&table.0, targets, &settings, job)
    })?;
    Ok(Vec::from_iter(lines.iter().map(|line| {
        let trend = line
            .trend
            .map(|at| (at.column, at.start, at.end, at.is_log));
        (line.predicates.iter().map(predicate_out).collect(), trend)
    })))
}

/// The weights of each output, and the lines' supports, means and covariances.
#[pyfunction]
fn weigh_lines<'py>(
    py: Python<'py>,
    lines: Vec<PyReadonlyArray1<'py, f32>>,
    signs: Vec<i8>,
    doubts: Vec<f64>,
    targets: TargetsIn<'py>,
    run: JobOptions,
) -> PyResult<[Array<'py, f64>; 4]> {
    let lines = lines
        .iter()
        .map(|line| line.as_slice())
        .collect::<Result<Vec<_>, _>>()?;
    let targets = targets.view()?;
    let fit = run.execute(py, |job| {
        boosting::weigh_lines(&lines, &signs, &doubts, targets, job)
    })?;
    Ok([fit.weights, fit.supports, fit.means, fit.covariances]
        .map(|values| values.into_pyarray(py)))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(find_lines, module)?)?;
    module.add_function(wrap_pyfunction!(weigh_lines, module)?)
}

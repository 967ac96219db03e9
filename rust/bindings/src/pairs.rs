//! Long tables: their batches in, and their names and crosses out.

use fcars_core::formats::{self, Column, LongTable};
use fcars_core::{Context, context};
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use crate::arrays::{bytes_out, indices};
use crate::contexts::CoreContext;
use crate::runtime::{JobOptions, OrRaise};

/// The distinct cells of a column. They become Python objects only when they are asked for.
#[pyclass(frozen, module = "fcars._core.formats")]
pub struct Texts(formats::Texts);

impl Texts {
    fn between(&self, start: usize, stop: usize) -> impl Iterator<Item = &[u8]> {
        (start..stop.min(self.0.len())).map(|id| self.0.get(id))
    }
}

#[pymethods]
impl Texts {
    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn decoded<'py>(
        &self,
        py: Python<'py>,
        start: usize,
        stop: usize,
    ) -> PyResult<Vec<Bound<'py, PyString>>> {
        self.between(start, stop)
            .map(|text| PyString::from_bytes(py, text))
            .collect()
    }

    fn raw<'py>(
        &self,
        py: Python<'py>,
        start: usize,
        stop: usize,
    ) -> PyResult<Vec<Bound<'py, PyBytes>>> {
        self.between(start, stop)
            .map(|text| bytes_out(py, text))
            .collect()
    }

    fn joined<'py>(
        &self,
        py: Python<'py>,
        start: usize,
        stop: usize,
    ) -> PyResult<Bound<'py, PyBytes>> {
        bytes_out(py, &Vec::from_iter(self.between(start, stop)).concat())
    }

    fn is_utf8(&self) -> bool {
        self.0
            .iter()
            .all(|text| text.is_ascii() || str::from_utf8(text).is_ok())
    }

    fn words<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyString>>> {
        self.0
            .words()
            .map(|text| PyString::from_bytes(py, text))
            .collect()
    }
}

/// Pairs of positions. A negative position leaves its pair out.
#[pyclass(module = "fcars._core.formats")]
pub struct Crosses(context::Crosses);

#[pymethods]
impl Crosses {
    #[staticmethod]
    fn of(
        py: Python<'_>,
        rows: PyReadonlyArray1<'_, i32>,
        columns: PyReadonlyArray1<'_, i32>,
        run: JobOptions,
    ) -> PyResult<Self> {
        let (pairs, mut crosses) = (
            (indices(&rows)?, indices(&columns)?),
            context::Crosses::default(),
        );
        run.execute(py, |job| crosses.extend(&[pairs], job))?;
        Ok(Self(crosses))
    }

    #[getter]
    fn n_left_out(&self) -> (usize, usize) {
        self.0.n_left_out.into()
    }

    fn recode(
        &mut self,
        py: Python<'_>,
        rows: Option<PyReadonlyArray1<'_, i32>>,
        columns: Option<PyReadonlyArray1<'_, i32>>,
        run: JobOptions,
    ) -> PyResult<()> {
        let rows = rows.as_ref().map(indices).transpose()?;
        let columns = columns.as_ref().map(indices).transpose()?;
        run.execute(py, |job| self.0.recode(rows, columns, job))
    }

    fn table(
        &self,
        py: Python<'_>,
        shape: (usize, usize),
        run: JobOptions,
    ) -> PyResult<CoreContext> {
        let table = run.execute(py, |job| self.0.table(shape, job))?;
        Ok(CoreContext(Context::new(table)))
    }
}

pub type LongTableOut = (Vec<Texts>, Option<Texts>, Crosses);

pub fn long_table_out(table: LongTable) -> LongTableOut {
    let texts = table.texts.into_iter().map(Texts).collect();
    (texts, table.keys.map(Texts), Crosses(table.crosses))
}

/// Python's `fcars._native.records.Buffers`.
#[derive(FromPyObject)]
struct Buffers<'py> {
    values: PyReadonlyArray1<'py, u8>,
    offsets: Option<PyReadonlyArray1<'py, i64>>,
    indices: Option<PyReadonlyArray1<'py, i32>>,
    validity: Option<PyReadonlyArray1<'py, u8>>,
    first_bit: usize,
}

impl Buffers<'_> {
    fn column(&self) -> PyResult<Column<'_>> {
        let validity = self
            .validity
            .as_ref()
            .map(|bits| bits.as_slice())
            .transpose()?;
        Ok(Column {
            bytes: self.values.as_slice()?,
            offsets: self
                .offsets
                .as_ref()
                .map(|all| all.as_slice())
                .transpose()?,
            indices: self
                .indices
                .as_ref()
                .map(|all| all.as_slice())
                .transpose()?,
            validity: validity.map(|bits| (bits, self.first_bit)),
        })
    }
}

#[pyclass(module = "fcars._core.formats")]
struct Coder(Option<formats::Coder>);

fn finished() -> PyErr {
    PyValueError::new_err("the coder has finished")
}

#[pymethods]
impl Coder {
    #[new]
    fn new(widths: Vec<usize>, n_lines: usize) -> PyResult<Self> {
        Ok(Self(Some(
            formats::Coder::new(&widths, n_lines).or_raise()?,
        )))
    }

    fn extend(
        &mut self,
        py: Python<'_>,
        batches: Vec<Vec<Buffers<'_>>>,
        run: JobOptions,
    ) -> PyResult<()> {
        let coder = self.0.as_mut().ok_or_else(finished)?;
        let batches: Vec<Vec<Column<'_>>> = (batches.iter())
            .map(|batch| batch.iter().map(Buffers::column).collect())
            .collect::<PyResult<_>>()?;
        run.execute(py, |job| coder.extend(&batches, job))
    }

    fn finish(&mut self) -> PyResult<LongTableOut> {
        Ok(long_table_out(self.0.take().ok_or_else(finished)?.finish()))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Coder>()?;
    module.add_class::<Crosses>()?;
    module.add_class::<Texts>()
}

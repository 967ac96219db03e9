//! Parsers for the formats that need the speed.

use fcars_core::formats::delimited::{self, Input};
use fcars_core::formats::{self, Texts, UnpackLimit};
use fcars_core::{Context, Error, Job, memory};
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyIterator, PyList, PyString};

use crate::arrays::{Array, SetsOut, bytes_out, sets_out};
use crate::contexts::CoreContext;
use crate::pairs::{LongTableOut, long_table_out};
use crate::runtime::{JobOptions, OrRaise};

#[pyfunction]
fn gunzip<'py>(
    py: Python<'py>,
    packed: &[u8],
    free_bytes: usize,
    max_ratio: usize,
    run: JobOptions,
) -> PyResult<Bound<'py, PyBytes>> {
    let limit = UnpackLimit {
        free_bytes,
        max_ratio,
    };
    let unpacked = run.execute(py, |job| formats::gunzip(packed, limit, job))?;
    bytes_out(py, &unpacked)
}

/// The table, its attributes' names, and whether those are all integers.
#[pyfunction]
fn parse_fimi<'py>(
    py: Python<'py>,
    text: &[u8],
    run: JobOptions,
) -> PyResult<(CoreContext, Bound<'py, PyList>, bool)> {
    let parsed = run.execute(py, |job| formats::parse_fimi(text, job))?;
    let table = CoreContext(Context::new(parsed.rows));
    Ok((table, texts_out(py, parsed.tokens)?, parsed.all_integers))
}

/// Python's `fcars._native.records.Text`.
#[derive(FromPyObject)]
struct Text {
    chunks: Py<PyIterator>,
    n_bytes: usize,
    separator: char,
    first_line: usize,
}

type Chunks<'a> = &'a mut (dyn Iterator<Item = fcars_core::Result<PyBackedBytes>> + Send);

impl Text {
    /// Runs `work` on the chunks. What the iterator raises is raised as it is.
    fn read<T: Send>(
        &self,
        py: Python<'_>,
        run: &JobOptions,
        work: impl FnOnce(Input<Chunks<'_>>, &Job) -> fcars_core::Result<T> + Send,
    ) -> PyResult<T> {
        let mut raised = Ok(());
        let result = run.execute(py, |job| {
            let next = |py: Python<'_>| -> Option<PyResult<PyBackedBytes>> {
                let chunk = self.chunks.bind(py).clone().next()?;
                Some(chunk.and_then(|chunk| Ok(chunk.extract()?)))
            };
            let mut chunks = std::iter::from_fn(|| Python::try_attach(next)?).map(|chunk| {
                chunk.map_err(|error| {
                    raised = Err(error);
                    Error::Cancelled
                })
            });
            let input = Input {
                chunks: &mut chunks as Chunks<'_>,
                n_bytes: self.n_bytes,
                separator: self.separator as u8,
                first_line: self.first_line,
            };
            work(input, job)
        });
        raised.and(result)
    }
}

/// The distinct cells, each row's positions among them, and each row's line.
#[pyfunction]
fn read_rows<'py>(
    py: Python<'py>,
    text: Text,
    keep_empty: bool,
    run: JobOptions,
) -> PyResult<(Bound<'py, PyList>, SetsOut<'py>, Array<'py, isize>)> {
    let rows = text.read(py, &run, |input, job| {
        delimited::read_rows(input, keep_empty, job)
    })?;
    let lines = bytemuck::cast_vec(rows.lines).into_pyarray(py);
    Ok((texts_out(py, rows.texts)?, sets_out(py, rows.cells), lines))
}

#[pyfunction]
fn read_pairs(
    py: Python<'_>,
    text: Text,
    columns: Vec<usize>,
    width: usize,
    run: JobOptions,
) -> PyResult<LongTableOut> {
    let table = text.read(py, &run, |input, job| {
        delimited::read_pairs(input, &columns, width, job)
    })?;
    Ok(long_table_out(table))
}

/// Which of the codes below `n_codes` occur in a matrix.
#[pyfunction]
fn used_codes<'py>(
    py: Python<'py>,
    codes: PyReadonlyArray2<'_, i32>,
    n_codes: usize,
    run: JobOptions,
) -> PyResult<Array<'py, bool>> {
    let codes = codes.as_array();
    let is_used = run.execute(py, |job| formats::used_codes(codes, n_codes, job))?;
    Ok(is_used.into_pyarray(py))
}

/// The table with a one wherever a cell's code `is_cross`.
#[pyfunction]
fn from_codes(
    py: Python<'_>,
    codes: PyReadonlyArray2<'_, i32>,
    is_cross: PyReadonlyArray1<'_, bool>,
    run: JobOptions,
) -> PyResult<CoreContext> {
    let (codes, is_cross) = (codes.as_array(), is_cross.as_slice()?);
    let table = run.execute(py, |job| formats::crosses(codes, is_cross, job))?;
    Ok(CoreContext(Context::new(table)))
}

fn texts_out(py: Python<'_>, texts: Texts) -> PyResult<Bound<'_, PyList>> {
    let n_bytes = texts.iter().map(|text| 72 + text.len()).sum();
    memory::ensure(n_bytes, "the list of names in this file").or_raise()?;
    let list = PyList::empty(py);
    for text in texts.iter() {
        list.append(PyString::from_bytes(py, text)?)?;
    }
    Ok(list)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(from_codes, module)?)?;
    module.add_function(wrap_pyfunction!(gunzip, module)?)?;
    module.add_function(wrap_pyfunction!(parse_fimi, module)?)?;
    module.add_function(wrap_pyfunction!(read_pairs, module)?)?;
    module.add_function(wrap_pyfunction!(read_rows, module)?)?;
    module.add_function(wrap_pyfunction!(used_codes, module)?)?;
    crate::pairs::register(module)
}

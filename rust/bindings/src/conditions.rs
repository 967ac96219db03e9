//! Binned tables.

use fcars_core::conditions::{
    BinnedColumn, BinnedTable, Cells, Cuts, Kind, MAX_CATEGORIES, Predicate, RawColumn, Relation,
    bin_table,
};
use numpy::{IntoPyArray, PyReadonlyArray1, PyUntypedArrayMethods};
use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;

use crate::arrays::{Array, indices};
use crate::runtime::JobOptions;

/// A column, a relation, and the first bin above a threshold or else some categories.
pub type PredicateOut = (usize, &'static str, Vec<u16>);

pub fn predicate_out(predicate: &Predicate) -> PredicateOut {
    let (relation, bins) = match &predicate.relation {
        Relation::AtLeast(bin) => (">=", vec![*bin]),
        Relation::Below(bin) => ("<", vec![*bin]),
        Relation::In(bins) => ("in", bins.clone()),
        Relation::NotIn(bins) => ("not in", bins.clone()),
        Relation::Missing => ("missing", Vec::new()),
        Relation::Known => ("known", Vec::new()),
    };
    (predicate.column, relation, bins)
}

#[derive(FromPyObject)]
enum CellsIn<'py> {
    F64(PyReadonlyArray1<'py, f64>),
    F32(PyReadonlyArray1<'py, f32>),
    I64(PyReadonlyArray1<'py, i64>),
    I32(PyReadonlyArray1<'py, i32>),
    U8(PyReadonlyArray1<'py, u8>),
}

/// A kind, the cells, their rows if they are sparse, the number of categories, and the typical one.
#[derive(FromPyObject)]
struct ColumnIn<'py>(
    String,
    CellsIn<'py>,
    Option<PyReadonlyArray1<'py, i32>>,
    usize,
    u16,
);

impl ColumnIn<'_> {
    fn raw(&self) -> PyResult<RawColumn<'_>> {
        let kind = match self.0.as_str() {
            "number" => Kind::Number,
            "day" => Kind::Day,
            "rank" => Kind::Rank,
            "category" => Kind::Category,
            kind => return Err(PyValueError::new_err(format!("unknown kind {kind:?}"))),
        };
        let cells = match &self.1 {
            CellsIn::F64(cells) if cells.is_aligned() => Cells::F64(cells.as_array()),
            CellsIn::F32(cells) if cells.is_aligned() => Cells::F32(cells.as_array()),
            CellsIn::I64(cells) if cells.is_aligned() => Cells::I64(cells.as_array()),
            CellsIn::I32(cells) if cells.is_aligned() => Cells::I32(cells.as_array()),
            CellsIn::U8(cells) => Cells::U8(cells.as_array()),
            _ => return Err(PyValueError::new_err("a column is not aligned")),
        };
        Ok(RawColumn {
            kind,
            cells,
            rows: self.2.as_ref().map(indices).transpose()?,
            n_categories: self.3,
            typical: self.4,
        })
    }
}

#[pyclass(frozen, module = "fcars._core.conditions")]
pub struct CoreTable(pub BinnedTable);

impl CoreTable {
    fn column(&self, column: usize) -> PyResult<&BinnedColumn> {
        (self.0.columns.get(column)).ok_or_else(|| PyIndexError::new_err("no such column"))
    }
}

#[pymethods]
impl CoreTable {
    #[new]
    fn new(
        columns: Vec<ColumnIn<'_>>,
        weights: PyReadonlyArray1<'_, f64>,
        run: JobOptions,
    ) -> PyResult<Self> {
        let raw = columns
            .iter()
            .map(ColumnIn::raw)
            .collect::<PyResult<Vec<_>>>()?;
        let (py, weights) = (weights.py(), weights.as_slice()?);
        run.execute(py, |job| bin_table(&raw, weights, job))
            .map(Self)
    }

    /// The value from which a bin starts.
    fn threshold(&self, column: usize, bin: usize) -> PyResult<f64> {
        let threshold = self.column(column)?.thresholds.get(bin.wrapping_sub(1));
        Ok(threshold
            .ok_or_else(|| PyIndexError::new_err("no such bin"))?
            .value)
    }

    fn cuts(&self, column: usize, n_bins: usize) -> PyResult<Vec<u16>> {
        let has_tails = false;
        Ok(self.column(column)?.cuts(Cuts { n_bins, has_tails }))
    }

    fn typical(&self, column: usize) -> PyResult<f64> {
        Ok(self.column(column)?.typical_value)
    }

    fn sizes<'py>(&self, py: Python<'py>, column: usize) -> PyResult<Array<'py, f64>> {
        Ok(self.column(column)?.sizes.clone().into_pyarray(py))
    }

    fn codes<'py>(&self, py: Python<'py>, column: usize) -> PyResult<Array<'py, u16>> {
        self.column(column)?;
        Ok(self.0.codes(column).into_owned().into_pyarray(py))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_CATEGORIES", MAX_CATEGORIES)?;
    module.add_class::<CoreTable>()
}

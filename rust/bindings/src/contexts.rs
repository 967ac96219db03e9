//! Contexts, without their names.

use fcars_core::context::find_invalid;
use fcars_core::{Context, Incidence};
use numpy::PyUntypedArrayMethods;
use numpy::ndarray::ArrayView2;
use numpy::{Element, IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arrays::{Array, SetsIn, SetsOut, indices, indices_out, sets_out};
use crate::runtime::{JobOptions, OrRaise};

/// Booleans and signed integers arrive viewed as unsigned ones: 0 and 1 have the same bits.
#[derive(FromPyObject)]
enum Cells<'py> {
    U8(PyReadonlyArray2<'py, u8>),
    U16(PyReadonlyArray2<'py, u16>),
    U32(PyReadonlyArray2<'py, u32>),
    U64(PyReadonlyArray2<'py, u64>),
    F32(PyReadonlyArray2<'py, f32>),
    F64(PyReadonlyArray2<'py, f64>),
}

/// Calls a function that is generic over the type of the cells.
macro_rules! with_cells {
    ($cells:expr, $function:ident) => {
        match &$cells {
            Cells::U8(array) => $function(array),
            Cells::U16(array) => $function(array),
            Cells::U32(array) => $function(array),
            Cells::U64(array) => $function(array),
            Cells::F32(array) => $function(array),
            Cells::F64(array) => $function(array),
        }
    };
}

trait Cell: Element + Copy + Default + PartialEq + From<u8> {}
impl<T: Element + Copy + Default + PartialEq + From<u8>> Cell for T {}

fn view<'a, T: Cell>(array: &'a PyReadonlyArray2<'_, T>) -> PyResult<ArrayView2<'a, T>> {
    if !array.is_aligned() {
        return Err(PyValueError::new_err("the array is not aligned"));
    }
    Ok(array.as_array())
}

fn first_other_value<T: Cell>(array: &PyReadonlyArray2<'_, T>) -> PyResult<Option<(usize, usize)>> {
    let cells = view(array)?;
    let is_boolean = |cell: T| (cell == T::from(0)) | (cell == T::from(1));
    Ok(array.py().detach(|| find_invalid(cells, is_boolean)))
}

fn pack<T: Cell>(array: &PyReadonlyArray2<'_, T>) -> PyResult<Incidence> {
    let cells = view(array)?;
    array
        .py()
        .detach(|| Incidence::from_cells(cells))
        .or_raise()
}

/// The first cell that is neither 0 nor 1.
#[pyfunction]
fn find_non_boolean(cells: Cells<'_>) -> PyResult<Option<(usize, usize)>> {
    with_cells!(cells, first_other_value)
}

type Selection<'py> = (Array<'py, i32>, Array<'py, i32>);

#[pyclass(frozen, eq, module = "fcars._core.contexts")]
#[derive(PartialEq)]
pub struct CoreContext(pub Context);

#[pymethods]
impl CoreContext {
    #[staticmethod]
    fn from_cells(cells: Cells<'_>) -> PyResult<Self> {
        Ok(Self(Context::new(with_cells!(cells, pack)?)))
    }

    #[staticmethod]
    fn from_sets(py: Python<'_>, rows: SetsIn<'_>, n_attributes: usize) -> PyResult<Self> {
        let rows = rows.checked(n_attributes)?;
        Ok(Self(Context::new(
            py.detach(|| Incidence::from_sets(rows, n_attributes))
                .or_raise()?,
        )))
    }

    #[getter]
    fn shape(&self) -> (usize, usize) {
        (self.0.n_objects(), self.0.n_attributes())
    }

    #[getter]
    fn n_ones(&self) -> usize {
        self.0.rows().n_ones()
    }

    fn to_cells<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<bool>>> {
        let cells = py.detach(|| self.0.rows().to_cells()).or_raise()?;
        cells.into_pyarray(py).reshape(self.shape())
    }

    fn to_sets<'py>(&self, py: Python<'py>) -> PyResult<SetsOut<'py>> {
        let rows = py
            .detach(|| Ok(self.0.rows().to_lists()?.into_owned()))
            .or_raise()?;
        Ok(sets_out(py, rows))
    }

    fn transposed(&self, py: Python<'_>) -> PyResult<Self> {
        py.detach(|| self.0.transposed()).or_raise().map(Self)
    }

    fn select(
        &self,
        py: Python<'_>,
        objects: PyReadonlyArray1<'_, i32>,
        attributes: PyReadonlyArray1<'_, i32>,
    ) -> PyResult<Self> {
        let (objects, attributes) = (indices(&objects)?, indices(&attributes)?);
        py.detach(|| self.0.select(objects, attributes))
            .or_raise()
            .map(Self)
    }

    fn extent<'py>(&self, attributes: PyReadonlyArray1<'py, i32>) -> PyResult<Array<'py, i32>> {
        let (py, attributes) = (attributes.py(), indices(&attributes)?);
        Ok(indices_out(
            py,
            py.detach(|| self.0.extent(attributes)).or_raise()?,
        ))
    }

    fn intent<'py>(&self, objects: PyReadonlyArray1<'py, i32>) -> PyResult<Array<'py, i32>> {
        let (py, objects) = (objects.py(), indices(&objects)?);
        Ok(indices_out(
            py,
            py.detach(|| self.0.intent(objects)).or_raise()?,
        ))
    }

    fn extents<'py>(
        &self,
        py: Python<'py>,
        intents: SetsIn<'_>,
        run: JobOptions,
    ) -> PyResult<SetsOut<'py>> {
        let intents = intents.checked(self.0.n_attributes())?;
        Ok(sets_out(
            py,
            run.execute(py, |job| self.0.extents(intents, job))?,
        ))
    }

    fn distinct<'py>(&self, py: Python<'py>) -> PyResult<Selection<'py>> {
        let (objects, attributes) = py.detach(|| self.0.distinct()).or_raise()?;
        Ok((indices_out(py, objects), indices_out(py, attributes)))
    }

    fn irreducible<'py>(&self, py: Python<'py>, run: JobOptions) -> PyResult<Selection<'py>> {
        let (objects, attributes) = run.execute(py, |job| self.0.irreducible(job))?;
        Ok((indices_out(py, objects), indices_out(py, attributes)))
    }
}

/// Refuses arrays that are not sets of indices below `universe`.
#[pyfunction]
fn check_sets(sets: SetsIn<'_>, universe: usize) -> PyResult<()> {
    sets.checked(universe).map(drop)
}

/// Each set as a tuple of `names`, in an array of objects.
#[pyfunction]
fn named_sets<'py>(
    sets: SetsIn<'py>,
    names: Vec<Bound<'py, PyAny>>,
    py: Python<'py>,
) -> PyResult<Array<'py, Py<PyAny>>> {
    let sets = sets.checked(names.len())?;
    let mut tuples = Vec::new();
    fcars_core::memory::reserve(&mut tuples, sets.len(), "the names").or_raise()?;
    for set in sets.iter() {
        if tuples.len().is_multiple_of(1 << 16) {
            py.check_signals()?;
        }
        let members = set.iter().map(|&member| &names[member as usize]);
        tuples.push(PyTuple::new(py, members)?.into_any().unbind());
    }
    Ok(tuples.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<CoreContext>()?;
    module.add_function(wrap_pyfunction!(check_sets, module)?)?;
    module.add_function(wrap_pyfunction!(named_sets, module)?)?;
    module.add_function(wrap_pyfunction!(find_non_boolean, module)?)
}

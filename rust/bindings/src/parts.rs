//! Writing the parts of a result folder.

use std::sync::Arc;

use fcars_core::concepts;
use fcars_core::formats::parquet as parts;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::arrays::bytes_out;
use crate::contexts::CoreContext;
use crate::runtime::{JobOptions, OrRaise};

#[derive(FromPyObject)]
enum Labels {
    Integers(Vec<i64>),
    Texts(Vec<String>),
}

impl From<Labels> for parts::Labels {
    fn from(labels: Labels) -> Self {
        match labels {
            Labels::Integers(names) => Self::Integers(names),
            Labels::Texts(names) => Self::Texts(names),
        }
    }
}

#[pyclass(frozen, module = "fcars._core.parts")]
struct Columns(Arc<parts::Columns>);

#[pymethods]
impl Columns {
    #[new]
    fn new(
        table: &CoreContext,
        name: String,
        attributes: Labels,
        objects: Option<Labels>,
    ) -> PyResult<Self> {
        let columns = parts::Columns::new(
            table.0.clone(),
            name,
            attributes.into(),
            objects.map(Into::into),
        );
        Ok(Self(Arc::new(columns.or_raise()?)))
    }
}

/// The results of a unit, until a `PartWriter` takes them.
#[pyclass(module = "fcars._core.parts")]
pub struct Mined(pub concepts::Mined);

#[pyclass(module = "fcars._core.parts")]
struct PartWriter(parts::PartWriter);

#[pymethods]
impl PartWriter {
    /// With no results, the file has no rows.
    #[new]
    fn new(
        columns: &Columns,
        mined: Option<PyRefMut<'_, Mined>>,
        tags: Vec<(String, String)>,
    ) -> PyResult<Self> {
        let mined = mined.map(|mut mined| std::mem::take(&mut mined.0));
        let writer = parts::PartWriter::new(columns.0.clone(), mined.unwrap_or_default(), tags);
        Ok(Self(writer.or_raise()?))
    }

    fn next_bytes<'py>(
        &mut self,
        py: Python<'py>,
        run: JobOptions,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let bytes = if self.0.has_extents() {
            run.execute(py, |job| self.0.next_bytes(Some(job)))?
        } else {
            // A row group is over in milliseconds, so it needs no thread and no watching.
            py.detach(|| self.0.next_bytes(None)).or_raise()?
        };
        bytes_out(py, &bytes)
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Columns>()?;
    module.add_class::<Mined>()?;
    module.add_class::<PartWriter>()
}

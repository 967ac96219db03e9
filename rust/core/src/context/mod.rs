//! A context and its derivation operators.

mod clarify;
mod dense;
mod incidence;
mod pairs;
mod parallel;
mod reduce;
mod sets;

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

pub use clarify::RowPartition;
pub use dense::find_invalid;
pub use incidence::{Incidence, Storage};
pub use pairs::{ABSENT, Crosses};
pub use sets::{SetList, Sets};

use crate::{Error, Job, Result};

/// The most objects or attributes. Indices then fit scipy's 32-bit arrays.
pub const MAX_SIDE: usize = i32::MAX as usize;

/// Refuses an index that is not below `len`.
pub fn check_indices(indices: &[u32], len: usize) -> Result<()> {
    match indices.iter().copied().reduce(u32::max) {
        Some(index) if index as usize >= len => Err(Error::Invalid(format!(
            "index {} is out of range for {len} entries",
            index as i32
        ))),
        _ => Ok(()),
    }
}

/// A Boolean table of objects by attributes. Clones share their data.
///
/// ```
/// use fcars_core::{Context, Incidence};
///
/// let cells = ndarray::array![[1, 1, 0], [0, 1, 1]];
/// let context = Context::new(Incidence::from_cells(cells.view())?);
/// assert_eq!(context.extent(&[1])?, [0, 1]);
/// assert_eq!(context.intent(&[0, 1])?, [1]);
/// # Ok::<(), fcars_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Context {
    rows: Arc<Incidence>,
    columns: OnceLock<Arc<Incidence>>,
}

impl Context {
    pub fn new(rows: Incidence) -> Self {
        Self {
            rows: Arc::new(rows),
            columns: OnceLock::new(),
        }
    }

    pub fn n_objects(&self) -> usize {
        self.rows.n_rows()
    }

    pub fn n_attributes(&self) -> usize {
        self.rows.n_columns()
    }

    /// The attributes of each object.
    pub fn rows(&self) -> &Incidence {
        &self.rows
    }

    /// The objects of each attribute, built on first use.
    pub fn columns(&self) -> Result<&Arc<Incidence>> {
        if let Some(columns) = self.columns.get() {
            return Ok(columns);
        }
        // Built outside the lock, which a fork could otherwise leave held for good.
        let columns = Arc::new(self.rows.transposed()?);
        Ok(self.columns.get_or_init(|| columns))
    }

    pub fn transposed(&self) -> Result<Self> {
        Ok(Self {
            rows: self.columns()?.clone(),
            columns: self.rows.clone().into(),
        })
    }

    /// The context of the given objects and attributes, in the given order.
    pub fn select(&self, objects: &[u32], attributes: &[u32]) -> Result<Self> {
        let columns = self.rows.select_rows(objects)?.transposed()?;
        Ok(Self::new(columns.select_rows(attributes)?.transposed()?))
    }

    /// The objects that have all of `attributes`, ascending.
    pub fn extent(&self, attributes: &[u32]) -> Result<Vec<u32>> {
        check_indices(attributes, self.n_attributes())?;
        Ok(self.columns()?.common(attributes))
    }

    /// The attributes that all of `objects` have, ascending.
    pub fn intent(&self, objects: &[u32]) -> Result<Vec<u32>> {
        check_indices(objects, self.n_objects())?;
        Ok(self.rows.common(objects))
    }

    /// The extent of each of the sets of attributes.
    pub fn extents(&self, intents: Sets<'_>, job: &Job) -> Result<SetList> {
        let columns = self.columns()?;
        // Waves keep the parts that wait to be joined small.
        let wave = ((1 << 22) / self.n_objects().max(64)).max(job.n_threads());
        let mut extents = SetList::default();
        for first in (0..intents.len()).step_by(wave) {
            job.check()?;
            let parts: Vec<_> = (first..intents.len().min(first + wave))
                .into_par_iter()
                .map(|index| columns.common(intents.get(index)))
                .collect();
            parts.iter().try_for_each(|extent| extents.push(extent))?;
        }
        Ok(extents)
    }
}

impl PartialEq for Context {
    fn eq(&self, other: &Self) -> bool {
        self.rows == other.rows
    }
}

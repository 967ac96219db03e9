//! Factors that forgive noise: the Boolean product with the fewest wrong cells. The problem is that
//! of Miettinen et al., "The discrete basis problem", TKDE 20 (2008).
//!
//! Given the other factors and the columns of one, its best rows follow from one count of the
//! uncovered ones and zeros in each row; and likewise its best columns. The search is built on that:
//!
//! ```text
//! for each price of an extra cell, falling to the user's:                        search.rs
//!     drop the fragments of larger factors                                       fragments.rs
//!     while it pays, add the best of a few factors grown from random seeds
//!     many times over:                                                           moves.rs
//!         take out one or two factors, and grow others
//!         alternate between the best rows and columns of each neighbour          model.rs
//!         keep the result unless its loss is much higher
//! if as many of GreConD's factors do better, improve those instead
//! give each row the factors that fit it best                                     ../assign.rs
//! ```
//!
//! The loss is the cost of the wrong cells, or, if the number of factors is open, the description
//! length (`description.rs`). A high price at first keeps one large factor from swallowing the
//! structure inside it. `dense.rs` counts on bits, 512 rows at a time, and `sparse.rs` on lists.
//! Effort is counted in steps and never in time, and seeds are fixed, so results are repeatable.

mod dense;
mod description;
mod fragments;
mod model;
mod moves;
mod search;
mod sparse;
#[cfg(test)]
mod tests;

use dense::{Columns, Dense};
use model::{Cells, Model};
use search::search;
use sparse::{Lines, Sparse};

use super::assign::assign;
use super::clarified::ensure_workspace;
use super::{Costs, Factors};
use crate::bits::BLOCK_BITS;
use crate::{Context, Error, Job, Result, SetList};

/// A table is held as bits if it has at most so many cells for each one.
const CELLS_PER_ONE: u64 = 128;

/// A table in which some cells are unknown. Those are zeros in `ones`.
#[derive(Clone, Copy, Debug)]
pub struct Table<'a> {
    pub(super) ones: &'a Context,
    pub(super) missing: &'a Context,
}

impl<'a> Table<'a> {
    pub fn new(ones: &'a Context, missing: &'a Context) -> Result<Self> {
        let table = Self { ones, missing };
        if table.shape() != (missing.n_objects(), missing.n_attributes()) {
            return Err(Error::Invalid(
                "the missing cells do not fit the table".into(),
            ));
        }
        Ok(table)
    }

    fn shape(self) -> (usize, usize) {
        (self.ones.n_objects(), self.ones.n_attributes())
    }

    fn cells(self) -> Cells {
        let (ones, missing) = (
            self.ones.rows().n_ones() as u64,
            self.missing.rows().n_ones() as u64,
        );
        let zeros = self.shape().0 as u64 * self.shape().1 as u64 - ones - missing;
        Cells { ones, zeros }
    }

    fn is_quicker_as_bits(self) -> bool {
        let (n_rows, n_columns) = self.shape();
        let stored = self.ones.rows().n_ones() + self.missing.rows().n_ones();
        n_rows.next_multiple_of(BLOCK_BITS) as u64 * n_columns as u64
            <= CELLS_PER_ONE * stored as u64
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The most factors. With `None`, as many as shorten the description of the table.
    pub n_factors: Option<usize>,
    pub costs: Costs,
    pub max_attributes: usize,
    pub max_factors_per_object: usize,
}

/// Factors whose objects do not follow from their attributes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rectangles {
    pub extents: SetList,
    pub intents: SetList,
}

/// The factors, the most useful first, and their objects. Progress counts moves.
pub fn tolerant(table: Table<'_>, options: &Options, job: &Job) -> Result<(Factors, SetList)> {
    let (n_rows, n_columns) = table.shape();
    ensure_workspace(n_rows, n_columns, job)?;
    let mut found = if table.is_quicker_as_bits() {
        let columns = Columns::new(table)?;
        search(table, || Dense::new(&columns), options, job)?
    } else {
        let lines = Lines::both(table)?;
        search(table, || Sparse::new(&lines), options, job)?
    };
    let start = found.extents.view().transposed(n_rows)?;
    let most = options.max_factors_per_object;
    let codes = assign(
        table,
        found.intents.view(),
        options.costs,
        most,
        Some(&start),
        job,
    )?;
    found.extents = codes.transposed()?.to_lists()?.into_owned();
    measure(table, &found, Some(options.costs), job)
}

/// Counts the ones that each rectangle is the first to cover. With costs to `sort_by`, each next
/// rectangle is one that saves most, and the empty ones are left out.
pub fn measure(
    table: Table<'_>,
    rectangles: &Rectangles,
    sort_by: Option<Costs>,
    job: &Job,
) -> Result<(Factors, SetList)> {
    let options = Options {
        n_factors: Some(usize::MAX),
        costs: sort_by.unwrap_or(Costs::EQUAL),
        max_attributes: usize::MAX,
        max_factors_per_object: usize::MAX,
    };
    ensure_workspace(table.shape().0, table.shape().1, job)?;
    if table.is_quicker_as_bits() {
        Model::new(Dense::new(&Columns::new(table)?)?, table, &options).fill(
            rectangles,
            sort_by.is_some(),
            job,
        )
    } else {
        Model::new(Sparse::new(&Lines::both(table)?)?, table, &options).fill(
            rectangles,
            sort_by.is_some(),
            job,
        )
    }
}

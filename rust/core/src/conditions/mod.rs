//! Conditions on binned columns, and the search for conjunctions that score well on an objective.
//!
//! Subgroups, rule models and residual factors all stand on this. `binning.rs` turns raw columns
//! into a [`BinnedTable`], and `candidates.rs` lists the [`Conditions`] on it that a search tries.

pub(crate) mod beam;
pub(crate) mod binning;
pub(crate) mod candidates;
pub(crate) mod histogram;
mod list;
pub(crate) mod objective;
mod rounding;
mod table;

pub use binning::{Cells, MAX_CATEGORIES, RawColumn, bin_table};
pub use candidates::Candidates;
pub use list::{Condition, Conditions};
pub use rounding::Threshold;
pub use table::{BinnedColumn, BinnedTable, Cuts, Kind, Predicate, Relation};

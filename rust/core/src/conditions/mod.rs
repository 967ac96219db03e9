//! Conditions on binned columns, and the search for conjunctions that score well on an objective.
//!
//! Subgroups, rule models and residual factors all stand on this.

pub(crate) mod beam;
pub(crate) mod histogram;
mod list;
pub(crate) mod objective;

pub use list::{Condition, Conditions};

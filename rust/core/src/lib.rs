//! Formal concept analysis on Boolean tables.
//!
//! A [`Context`] is a table of objects by attributes. Long computations take a [`Job`], which
//! gives them their threads and lets the caller watch and stop them. No result depends on the
//! number of threads or on the processor's vector instructions.

pub mod bits;
pub mod boosting;
mod cholesky;
pub mod concepts;
pub mod conditions;
pub mod context;
mod error;
pub mod factors;
pub mod formats;
pub mod itemsets;
mod job;
pub mod lattice;
pub mod layout;
pub mod memory;
pub mod neighbours;
pub mod rmcs;
pub mod rules;
pub mod subgroups;

pub use context::{Context, Incidence, SetList};
pub use error::{Error, Result};
pub use job::Job;

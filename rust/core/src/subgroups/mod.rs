//! Subgroup discovery: the conjunctions of conditions under which a target is unusual.
//!
//! [`best`] lists the best by quality, and [`findings`] those that chance does not explain.

mod cells;
mod discovery;
mod effect;
mod exact;
mod findings;
mod judge;
mod prior;
mod quality;
mod sample;
mod search;
mod selection;
mod significance;
mod space;

pub use discovery::{Found, Method, Request, Subgroup, best};
pub use findings::findings;
pub use sample::Sample;
pub use significance::log_p_values;
pub use space::{Source, Space};

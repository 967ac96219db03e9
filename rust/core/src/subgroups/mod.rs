//! Searches for the conjunctions of conditions that score best on an objective.

mod discovery;
mod exact;
mod quality;
mod selection;

pub use discovery::{Request, discover};
pub use quality::Quality;
pub use selection::Subgroup;

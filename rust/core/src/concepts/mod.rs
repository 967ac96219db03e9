//! Finding concepts, by parallel Close-by-One.
//!
//! `prepare` shrinks the context, `cbo` is the algorithm, and `conditional` makes each of its steps
//! cheap. `task` and `schedule` spread it over threads, and `plan` and `positions` over processes.
//!
//! ```
//! use fcars_core::concepts::{Bounds, collect};
//! use fcars_core::{Context, Incidence, Job};
//!
//! let cells = ndarray::array![[1, 1, 0], [0, 1, 1], [1, 0, 1]];
//! let context = Context::new(Incidence::from_cells(cells.view())?);
//! let concepts = Job::run(2, |job| collect(&context, Bounds::default(), job))?;
//! assert_eq!(concepts.len(), 8);
//! # Ok::<(), fcars_core::Error>(())
//! ```

mod cbo;
mod chunk;
pub(crate) mod conditional;
mod expansion;
pub(crate) mod hypercube;
mod largest;
mod list;
mod miner;
mod plan;
mod positions;
mod prepare;
mod schedule;
mod stream;
mod task;
#[cfg(test)]
pub(crate) mod tests;
mod top;
pub(crate) mod visitor;

pub(crate) use chunk::Chunk;
pub use chunk::Mined;
pub use expansion::Hypercubes;
pub use largest::largest_concepts;
pub use list::Concepts;
pub(crate) use miner::with_commas;
pub use miner::{Bounds, Miner};
pub use plan::{Plan, Shard, Sink};
pub use positions::Position;
pub use stream::Stream;
pub(crate) use task::workers;
pub use top::top_concepts;

use crate::{Context, Job, Result};

/// The concepts within `bounds`, each after all that are above it.
pub fn collect(context: &Context, bounds: Bounds, job: &Job) -> Result<Concepts> {
    Miner::new(context, bounds, job)?.collect(job)
}

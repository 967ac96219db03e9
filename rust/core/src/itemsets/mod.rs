//! Frequent, closed and maximal itemsets, and minimal generators.
//!
//! Each kind is a visitor of the [concept miner](crate::concepts), and so has its conditional
//! databases, threads, streams and shards. Closed itemsets are the intents of concepts.
//!
//! ```
//! use fcars_core::concepts::Bounds;
//! use fcars_core::itemsets::{Kind, miner};
//! use fcars_core::{Context, Incidence, Job};
//!
//! let cells = ndarray::array![[1, 1, 0], [0, 1, 1]];
//! let context = Context::new(Incidence::from_cells(cells.view())?);
//! let bounds = Bounds { min_support: 1, max_intent_size: None };
//! let count = |kind| Job::run(1, |job| miner(&context, kind, bounds, job)?.count(job));
//! assert_eq!((count(Kind::Frequent)?, count(Kind::Maximal)?), (6, 2));
//! # Ok::<(), fcars_core::Error>(())
//! ```

mod columns;
mod frequent;
mod generators;
mod maximal;
#[cfg(test)]
mod tests;

use std::str::FromStr;
use std::sync::Arc;

pub(crate) use columns::Columns;
pub use frequent::{Count, count};

use crate::concepts::{Bounds, Miner, hypercube, workers};
use crate::{Context, Error, Job, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Frequent,
    /// No superset has the same support.
    Closed,
    /// No superset is frequent, even one beyond the bound on size.
    Maximal,
    /// No subset has the same support.
    Generators,
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "frequent" => Ok(Self::Frequent),
            "closed" => Ok(Self::Closed),
            "maximal" => Ok(Self::Maximal),
            "generators" => Ok(Self::Generators),
            _ => Err(Error::Invalid(format!("{name:?} is no kind of itemset"))),
        }
    }
}

/// A miner whose results are the itemsets of one kind. Only closed ones can have no object.
pub fn miner(context: &Context, kind: Kind, mut bounds: Bounds, job: &Job) -> Result<Miner> {
    bounds.min_support = bounds.min_support.max(usize::from(kind != Kind::Closed));
    let merges_columns = matches!(kind, Kind::Closed | Kind::Maximal);
    let mut miner = Miner::prepare(context, bounds, merges_columns, job)?;
    miner.noun = "itemsets";
    let root = Arc::get_mut(&mut miner.root).expect("no task has started");
    miner.collector = match kind {
        Kind::Closed => return Ok(miner),
        Kind::Frequent => {
            for attribute in &mut root.intent {
                *attribute = hypercube::entry(*attribute, true);
            }
            (root.intent_len, miner.has_hypercubes) = (0, true);
            workers(frequent::Frequent::default)
        }
        Kind::Maximal => {
            miner.reports_root = root.table.n_candidates() == 0;
            workers(maximal::Maximal::default)
        }
        Kind::Generators => {
            (root.intent, root.intent_len) = (Vec::new(), 0);
            let columns = Arc::new(Columns::new(context, miner.groups.items(), job)?);
            workers(move || generators::Generators::new(columns.clone()))
        }
    };
    miner.counter = miner.collector.clone();
    Ok(miner)
}

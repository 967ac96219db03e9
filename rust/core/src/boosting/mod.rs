//! Scorecards: a generalised linear model on a few lines, each a rule, a set or a trend.
//!
//! `stages.rs` has the search as a whole, and `search.rs` its moves. `newton.rs` weighs the lines.

mod charges;
mod elementary;
mod gain;
mod line;
mod loss;
mod newton;
mod proposals;
mod scan;
mod search;
mod stages;
mod trends;
mod weighing;

pub use line::{Line, Trend};
pub use loss::{Loss, Targets};
pub use stages::{Settings, find_lines};
pub use weighing::{Weighed, weigh_lines};

//! Models of a target on sets of objects.

mod cells;
mod gain;
mod loss;
mod newton;
mod rules;
mod search;
mod validation;

use crate::cholesky;
pub use loss::{Loss, Targets};
pub use rules::{RuleModel, Settings, fit_rules};

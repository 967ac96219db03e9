//! How the chance of a false finding is shared out among all descriptions.
//!
//! Each description gets a share, and the shares add up to at most 1. A p-value divided by its
//! share then allows for every description, however a search came upon it: this is the weighted
//! Bonferroni bound. A *cost* is minus the logarithm of a share.
//!
//! Each length gets the same share, as in Webb's layered critical values (2008), and so does each
//! column, so that one with many categories takes no power from the others. Every threshold of a
//! column has a share, and a round one has more.

use crate::conditions::Threshold;
use crate::conditions::{BinnedColumn, BinnedTable, Kind, Predicate, Relation};

/// What the thresholds that searches try get, of the share of all thresholds.
const TRIED: f64 = 0.7;
/// A threshold with fewer rows on one side gets no more than an untried one.
const FEW_ROWS: f64 = 5.0;

pub(super) struct Prior {
    /// The cost of choosing a column.
    choice: f64,
    /// Empty if each column is one condition.
    columns: Vec<ColumnPrior>,
}

#[derive(Default)]
struct ColumnPrior {
    /// The cost of each threshold, given its side.
    thresholds: Vec<f64>,
    n_categories: f64,
    /// The sum of `part` over the column's kinds of condition.
    parts: f64,
}

/// What a kind of condition gets of its column's share, in proportion.
fn part(relation: &Relation) -> f64 {
    match relation {
        Relation::AtLeast(_) | Relation::Below(_) | Relation::In(_) => 1.0,
        Relation::NotIn(_) => 0.5,
        Relation::Missing | Relation::Known => 0.25,
    }
}

impl Prior {
    pub fn even(n_conditions: usize) -> Self {
        Self {
            choice: libm::log(n_conditions.max(1) as f64),
            columns: Vec::new(),
        }
    }

    pub fn of_table(table: &BinnedTable, tried: &[Predicate]) -> Self {
        let mut columns = Vec::from_iter(table.columns.iter().map(|_| ColumnPrior::default()));
        let mut n_used = 0;
        for own in tried.chunk_by(|a, b| a.column == b.column) {
            columns[own[0].column] = ColumnPrior::new(&table.columns[own[0].column], own);
            n_used += 1;
        }
        Self {
            columns,
            ..Self::even(n_used)
        }
    }

    pub fn cost(&self, predicate: &Predicate) -> f64 {
        let Some(column) = self.columns.get(predicate.column) else {
            return self.choice;
        };
        let within = match predicate.relation {
            Relation::AtLeast(bin) | Relation::Below(bin) => column.thresholds[bin as usize - 1],
            Relation::In(_) | Relation::NotIn(_) => libm::log(column.n_categories),
            Relation::Missing | Relation::Known => 0.0,
        };
        self.choice + libm::log(column.parts / part(&predicate.relation)) + within
    }

    /// The cost of some conditions, in any order, among all sets of as many.
    pub fn cost_of_set<'a>(&self, predicates: impl IntoIterator<Item = &'a Predicate>) -> f64 {
        let costs = (1..).zip(predicates);
        let costs = costs.map(|(place, predicate)| self.cost(predicate) - libm::log(place.into()));
        costs.sum::<f64>().max(0.0)
    }

    /// The cost of the threshold at which each bin after the first starts, but for a constant.
    pub fn thresholds(&self, column: usize) -> &[f64] {
        &self.columns[column].thresholds
    }
}

impl ColumnPrior {
    fn new(column: &BinnedColumn, tried: &[Predicate]) -> Self {
        let relations = || tried.iter().map(|predicate| &predicate.relation);
        let kinds = tried.chunk_by(|a, b| {
            std::mem::discriminant(&a.relation) == std::mem::discriminant(&b.relation)
        });
        let mut prior = Self {
            thresholds: Vec::new(),
            n_categories: relations().filter(|r| matches!(r, Relation::In(_))).count() as f64,
            parts: kinds.map(|kind| part(&kind[0].relation)).sum(),
        };
        if column.kind == Kind::Category {
            return prior;
        }
        let sizes = &column.sizes[..column.n_bins];
        let has_rows = |sizes: &[f64]| sizes.iter().sum::<f64>() >= FEW_ROWS;
        let cuts = Vec::from_iter(relations().filter_map(|relation| match *relation {
            Relation::AtLeast(bin) => Some(bin as usize),
            _ => None,
        }));
        let cuts =
            (cuts.into_iter()).filter(|&bin| has_rows(&sizes[..bin]) && has_rows(&sizes[bin..]));
        let cuts = Vec::from_iter(cuts);
        let mut shares = by_roundness(&column.thresholds);
        for bin in &cuts {
            shares[bin - 1] += TRIED / (1.0 - TRIED) / cuts.len() as f64;
        }
        let total: f64 = shares.iter().sum();
        prior.thresholds = Vec::from_iter(shares.iter().map(|share| libm::log(total / share)));
        prior
    }
}

/// Shares that add up to 1, each inverse to the number of thresholds that are at least as round.
fn by_roundness(thresholds: &[Threshold]) -> Vec<f64> {
    let mut sorted = Vec::from_iter(thresholds.iter().map(|threshold| threshold.roundness));
    sorted.sort_unstable();
    let rank = |at: &Threshold| sorted.len() - sorted.partition_point(|&less| less < at.roundness);
    let total: f64 = thresholds.iter().map(|at| 1.0 / rank(at) as f64).sum();
    Vec::from_iter(thresholds.iter().map(|at| 1.0 / rank(at) as f64 / total))
}

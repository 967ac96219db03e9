//! A table whose cells are numbers of bins, and what can be asked of one of its columns.

use std::borrow::Cow;

use rayon::prelude::*;

use super::rounding::{Precision, Threshold};
use crate::Job;

/// With [`Cuts::has_tails`], a cut leaves each of these shares of the rows in either tail.
const TAILS: [f64; 3] = [0.002, 0.007, 0.02];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Number,
    /// Days since 1970.
    Day,
    /// Places in an order, whose distances mean nothing.
    Rank,
    Category,
}

pub(crate) enum Codes {
    Dense(Vec<u16>),
    /// Ascending rows, a code for each, and one more code for all other rows.
    Sparse(Vec<u32>, Vec<u16>),
}

pub struct BinnedTable {
    pub n_rows: usize,
    pub columns: Vec<BinnedColumn>,
}

pub struct BinnedColumn {
    pub kind: Kind,
    /// A missing cell has the code `n_bins`.
    pub(crate) codes: Codes,
    /// With categories, the last bin holds those that have none of their own.
    pub n_bins: usize,
    /// Where each bin after the first starts. Categories have none, and no means.
    pub thresholds: Vec<Threshold>,
    pub means: Vec<f64>,
    /// Whether each bin holds only one value, as far as the sample shows.
    pub(super) is_single: Vec<bool>,
    pub(super) precision: Precision,
    /// The weight of the rows in each bin, and last of those whose cell is missing.
    pub sizes: Vec<f64>,
    /// The bin of the median, or the category that stands for a missing cell.
    pub typical: u16,
    pub typical_value: f64,
}

/// What a condition asks of a column's bin.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Relation {
    AtLeast(u16),
    Below(u16),
    /// Ascending categories.
    In(Vec<u16>),
    NotIn(Vec<u16>),
    Missing,
    Known,
}

/// A condition on one column of a [`BinnedTable`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Predicate {
    pub column: usize,
    pub relation: Relation,
}

/// How many of a column's thresholds to choose.
#[derive(Clone, Copy, Debug)]
pub struct Cuts {
    pub n_bins: usize,
    /// Whether to cut off the tails too, and keep up to twice as many values apart.
    pub has_tails: bool,
}

impl BinnedTable {
    /// The same bins with some of the rows, which must ascend, and their new weights.
    pub(crate) fn select(&self, rows: &[u32], weights: &[f64], _: &Job) -> Self {
        let total = weights.iter().sum();
        let columns = self.columns.par_iter().map(|column| {
            let mut selected = BinnedColumn {
                codes: column.codes.select(rows),
                thresholds: column.thresholds.clone(),
                means: column.means.clone(),
                is_single: column.is_single.clone(),
                sizes: Vec::new(),
                ..*column
            };
            selected.weigh(weights, total);
            selected
        });
        Self {
            n_rows: rows.len(),
            columns: columns.collect(),
        }
    }

    /// The bin of each row.
    pub fn codes(&self, column: usize) -> Cow<'_, [u16]> {
        match &self.columns[column].codes {
            Codes::Dense(codes) => Cow::Borrowed(codes),
            Codes::Sparse(rows, codes) => {
                let mut dense = vec![codes[rows.len()]; self.n_rows];
                (rows.iter().zip(codes)).for_each(|(&row, &code)| dense[row as usize] = code);
                Cow::Owned(dense)
            }
        }
    }
}

impl Codes {
    fn select(&self, selected: &[u32]) -> Self {
        match self {
            Codes::Dense(codes) => {
                Codes::Dense(selected.iter().map(|&row| codes[row as usize]).collect())
            }
            Codes::Sparse(rows, codes) => {
                let place = |(row, &code)| Some((selected.binary_search(row).ok()? as u32, code));
                let (places, mut kept): (_, Vec<_>) =
                    rows.iter().zip(codes).filter_map(place).unzip();
                kept.push(codes[rows.len()]);
                Codes::Sparse(places, kept)
            }
        }
    }
}

impl BinnedColumn {
    pub(super) fn weigh(&mut self, weights: &[f64], total: f64) {
        let mut sizes = vec![0.0; self.n_bins + 1];
        match &self.codes {
            Codes::Dense(codes) => (codes.iter().zip(weights))
                .for_each(|(&code, weight)| sizes[code as usize] += weight),
            Codes::Sparse(rows, codes) => {
                for (&row, &code) in rows.iter().zip(codes) {
                    sizes[code as usize] += weights[row as usize];
                }
                let others = total - sizes.iter().sum::<f64>();
                sizes[codes[rows.len()] as usize] += others.max(0.0);
            }
        }
        self.sizes = sizes;
    }

    /// The value of a bin that holds only one.
    pub(crate) fn only_value(&self, bin: usize) -> Option<f64> {
        self.is_single[bin].then(|| self.precision.shortest(self.means[bin]))
    }

    /// Whether all rows are in one bin, or all are missing.
    pub fn is_constant(&self) -> bool {
        self.sizes.iter().filter(|&&size| size > 0.0).count() < 2
    }

    /// The first bin above each of a few round thresholds that cut the rows into even parts.
    pub fn cuts(&self, cuts: Cuts) -> Vec<u16> {
        if self.thresholds.len() < cuts.n_bins * (1 + usize::from(cuts.has_tails)) {
            return (1..=self.thresholds.len() as u16).collect();
        }
        let even = (1..cuts.n_bins).map(|part| part as f64 / cuts.n_bins as f64);
        let tails = TAILS.into_iter().filter(|_| cuts.has_tails);
        let shares = even.chain(tails.flat_map(|tail| [tail, 1.0 - tail]));
        let leeway = |share: f64| share.min(1.0 - share).min(1.0 / cuts.n_bins as f64);
        // A search can move a threshold later, so it starts from the roundest.
        let freedom = if cuts.has_tails { 0.5 } else { 0.125 };
        self.cuts_near(shares.map(|share| (share, leeway(share) * freedom)))
    }

    /// For each share of the rows and its leeway, the roundest cut that leaves that many below it.
    pub(crate) fn cuts_near(&self, shares: impl Iterator<Item = (f64, f64)>) -> Vec<u16> {
        let sizes = &self.sizes[..self.n_bins];
        let total: f64 = sizes.iter().sum();
        // One value, such as 0 in a column of amounts, may use up half of the parts but no more.
        let mut below = Vec::from_iter(sizes.iter().scan(0.0, |sum, &size| {
            *sum += size.min(total - size);
            Some(*sum)
        }));
        let capped = below.pop().unwrap_or(0.0);
        let mut chosen = Vec::from_iter(shares.filter_map(|(share, leeway)| {
            let start = below.partition_point(|&sum| sum < (share - leeway) * capped);
            let end = below.partition_point(|&sum| sum <= (share + leeway) * capped);
            let distance = |cut: usize| (below[cut] - share * capped).abs();
            let nearer = |a: &usize, b: &usize| distance(*a).total_cmp(&distance(*b));
            let roundness = |cut: &usize| self.thresholds[*cut].roundness;
            (start..end)
                .min_by(|a, b| roundness(b).cmp(&roundness(a)).then(nearer(a, b)))
                .or((start.saturating_sub(1)..below.len().min(start + 1)).min_by(nearer))
                .map(|cut| cut as u16 + 1)
        }));
        chosen.sort_unstable();
        chosen.dedup();
        chosen
    }

    /// For each bin, and last for a missing cell, whether it meets a relation. A missing cell that
    /// `is_typical` meets what the typical bin does, and otherwise nothing but `Missing`.
    pub fn bins_that_meet(&self, relation: &Relation, is_typical: bool) -> Vec<bool> {
        let mut meets = Vec::from_iter((0..self.n_bins as u16).map(|bin| match relation {
            Relation::AtLeast(first) => bin >= *first,
            Relation::Below(end) => bin < *end,
            Relation::In(bins) => bins.binary_search(&bin).is_ok(),
            Relation::NotIn(bins) => bins.binary_search(&bin).is_err(),
            Relation::Missing => false,
            Relation::Known => true,
        }));
        meets.push(match relation {
            Relation::Missing => true,
            Relation::Known => false,
            _ => is_typical && meets[self.typical as usize],
        });
        meets
    }
}

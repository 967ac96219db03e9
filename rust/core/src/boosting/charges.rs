//! The log-likelihood that each part of a model must add, if it is not to be taken for chance.
//!
//! A charge grows with the logarithm of the number of choices that the search had, as in minimum
//! description length. The constants were chosen on the tuning half of `benchmarks/tasks.py`.

use libm::{lgamma, log};

use super::line::{Line, Part};
use super::trends::Ends;
use crate::conditions::{BinnedColumn, BinnedTable, Kind, Relation};

/// The rates at which choices are charged.
#[derive(Clone, Copy)]
pub(super) struct Rates {
    line: f64,
    /// For each condition of a line after its first.
    further: f64,
    /// For the logarithm of the number of thresholds, of sets, and of columns to choose from.
    thresholds: f64,
    sets: f64,
    columns: f64,
    /// For each end of a trend that lies inside its column's range, and for a logarithm.
    inner_end: f64,
    log: f64,
    /// For the spread of the gain that the further weights of several classes make by chance.
    classes: f64,
    /// The share of the ridge that applies. All of it would hide the evidence of a small table.
    pub ridge: f64,
    is_strict: bool,
    scale: f64,
}

impl Rates {
    /// Noise seldom pays these for one line.
    pub fn strict(scale: f64) -> Self {
        Self {
            line: 3.6,
            further: 2.2,
            thresholds: 0.8,
            sets: 0.8,
            columns: 1.0,
            inner_end: 1.5,
            log: 0.5,
            classes: 1.8,
            ridge: 0.2,
            is_strict: true,
            scale,
        }
    }

    /// Noise seldom gains much over these, while several weak effects together do.
    pub fn joint(scale: f64) -> Self {
        Self {
            line: 0.3,
            further: 5.0,
            thresholds: 1.5,
            sets: 1.2,
            columns: 0.8,
            inner_end: 2.8,
            log: 1.2,
            classes: 1.6,
            ridge: 0.2,
            is_strict: false,
            scale,
        }
    }

    /// These predict best, where many effects are weak. A further condition must also add a share of
    /// the log-likelihood that is `explained`, since near ties make a card change with its rows.
    pub fn lenient(scale: f64, n_rows: f64, explained: f64) -> Self {
        Self {
            line: 0.1 + 0.3 * log(n_rows / 300.0).max(0.0),
            further: 2.5 + 0.003 * explained,
            thresholds: 0.9,
            sets: 0.5,
            columns: 0.15,
            inner_end: 1.0,
            log: 0.3,
            classes: 0.5,
            ridge: 1.0,
            is_strict: false,
            scale,
        }
    }
}

/// What there is to choose from in a table.
pub(super) struct Choices {
    pub columns: Vec<ColumnChoices>,
    n_columns: f64,
}

pub(super) struct ColumnChoices {
    /// For each threshold, the logarithm of the number of those that are at least as likely.
    thresholds: Vec<f64>,
    n_categories: f64,
    pub ends: Ends,
}

impl Choices {
    /// `cuts` gives the thresholds of a column that the search starts from.
    pub fn new<'a>(table: &BinnedTable, cuts: impl Fn(usize) -> &'a [u16], least: f64) -> Self {
        let columns = table
            .columns
            .iter()
            .enumerate()
            .map(|(index, column)| ColumnChoices {
                thresholds: threshold_choices(column, cuts(index)),
                n_categories: column.sizes[..column.n_bins]
                    .iter()
                    .filter(|&&size| size > 0.0)
                    .count() as f64,
                ends: Ends::new(column, cuts(index), least),
            });
        let useful = table.columns.iter().filter(|column| !column.is_constant());
        Self {
            columns: columns.collect(),
            n_columns: useful.count().max(1) as f64,
        }
    }
}

fn threshold_choices(column: &BinnedColumn, cuts: &[u16]) -> Vec<f64> {
    let mut ranked = Vec::from_iter(column.thresholds.iter().map(|at| at.roundness));
    ranked.sort_unstable();
    let as_round = |roundness| ranked.len() - ranked.partition_point(|&other| other < roundness);
    let mut last = (None, 0.0);
    let mut choices = Vec::from_iter(column.thresholds.iter().map(|at| {
        if last.0 != Some(at.roundness) {
            last = (
                Some(at.roundness),
                log((as_round(at.roundness) + cuts.len()) as f64 / 2.0),
            );
        }
        last.1
    }));
    if column.kind != Kind::Category {
        for &cut in cuts {
            choices[cut as usize - 1] = choices[cut as usize - 1].min(log(cuts.len() as f64));
        }
    }
    choices
}

#[derive(Clone, Copy)]
pub(super) struct Charges<'a> {
    pub rates: Rates,
    pub choices: &'a Choices,
}

impl Charges<'_> {
    fn further(self) -> f64 {
        self.rates.further + 0.5 * log(self.choices.n_columns)
    }

    pub fn of_line(self, line: &Line) -> f64 {
        let parts: f64 = line.parts().map(|part| self.of_part(&part)).sum();
        parts + self.rates.scale * (self.rates.line + self.further() * (line.len() as f64 - 1.0))
    }

    /// What a line pays for having a weight for each of several classes.
    pub fn of_classes(self, n_classes: usize) -> f64 {
        let freedom = (n_classes.max(2) - 1) as f64;
        self.rates.scale * ((freedom - 1.0) / 2.0 + self.rates.classes * (freedom.sqrt() - 1.0))
    }

    /// What a line pays for one more part, whichever that is.
    pub fn of_further(self, line: &Line) -> f64 {
        self.of_line(line) + self.rates.scale * self.further()
    }

    pub fn of_part(self, part: &Part) -> f64 {
        let (rates, column) = (self.rates, &self.choices.columns[part.column()]);
        match part {
            Part::Trend(trend) => {
                let inner = column.ends.inwardness(trend.start) + column.ends.inwardness(trend.end);
                rates.scale
                    * (rates.inner_end * inner + rates.log * f64::from(u8::from(trend.is_log)))
            }
            Part::Predicate(predicate) => match &predicate.relation {
                Relation::AtLeast(bin) | Relation::Below(bin) => {
                    self.of_threshold(part.column(), *bin)
                }
                Relation::In(bins) | Relation::NotIn(bins) => {
                    self.of_set(part.column(), bins.len())
                }
                Relation::Missing | Relation::Known => self.of_missing(),
            },
        }
    }

    #[inline(always)]
    pub fn of_threshold(&self, column: usize, bin: u16) -> f64 {
        self.rates.scale
            * self.rates.thresholds
            * self.choices.columns[column].thresholds[bin as usize - 1]
    }

    pub fn of_missing(self) -> f64 {
        self.rates.scale * self.rates.thresholds
    }

    pub fn of_set(self, column: usize, size: usize) -> f64 {
        let (all, some) = (self.choices.columns[column].n_categories, size as f64);
        let mut choices = lgamma(all + 1.0) - lgamma(some + 1.0) - lgamma(all - some + 1.0);
        // Half of the sets of this size are the other half's opposites.
        choices -= if 2.0 * some == all { log(2.0) } else { 0.0 };
        self.rates.scale * self.rates.sets * choices
    }

    /// For using this many different columns. Each that has proved useful makes the next likelier.
    pub fn of_columns(self, n_used: usize) -> f64 {
        let each = (0..n_used).map(|earlier| {
            let left = self.choices.n_columns - earlier as f64;
            log(if self.rates.is_strict {
                left
            } else {
                left / (earlier + 1) as f64
            })
            .max(0.0)
        });
        self.rates.scale * self.rates.columns * each.sum::<f64>()
    }
}

//! One line of a scorecard: some conditions, of which one may be a trend.

use std::mem::discriminant;

use crate::conditions::{BinnedTable, Predicate, Relation};

/// A number that goes from 0 at `start` to 1 at `end`, and stays there beyond them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trend {
    pub column: usize,
    pub start: f64,
    pub end: f64,
    /// Whether it follows the column's logarithm.
    pub is_log: bool,
}

/// Its value is that of its trend, or else 1, in the rows that meet its predicates.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line {
    /// Ascending.
    pub predicates: Vec<Predicate>,
    pub trend: Option<Trend>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Part {
    Predicate(Predicate),
    Trend(Trend),
}

impl Trend {
    fn at(self, value: f64) -> f64 {
        let scale = |value: f64| if self.is_log { libm::log(value) } else { value };
        let inside = value.clamp(self.start.min(self.end), self.start.max(self.end));
        (scale(inside) - scale(self.start)) / (scale(self.end) - scale(self.start))
    }
}

impl Part {
    pub fn column(&self) -> usize {
        match self {
            Part::Predicate(Predicate { column, .. }) | Part::Trend(Trend { column, .. }) => {
                *column
            }
        }
    }

    /// 1 if it rises with its column, -1 if it falls, and 0 if it follows no order.
    pub fn direction(&self) -> i8 {
        match self {
            Part::Trend(trend) => {
                if trend.start < trend.end {
                    1
                } else {
                    -1
                }
            }
            Part::Predicate(predicate) => match predicate.relation {
                Relation::AtLeast(_) => 1,
                Relation::Below(_) => -1,
                _ => 0,
            },
        }
    }

    /// Its value for each bin of its column, and last for a missing cell.
    fn by_bin(&self, table: &BinnedTable) -> Vec<f32> {
        let column = &table.columns[self.column()];
        match self {
            Part::Predicate(predicate) => {
                let meets = column.bins_that_meet(&predicate.relation, true);
                meets.into_iter().map(f32::from).collect()
            }
            Part::Trend(trend) => {
                let values = column.means.iter().chain([&column.typical_value]);
                values.map(|&value| trend.at(value) as f32).collect()
            }
        }
    }
}

impl Line {
    pub(super) fn parts(&self) -> impl Iterator<Item = Part> {
        let predicates = self.predicates.iter().cloned().map(Part::Predicate);
        predicates.chain(self.trend.map(Part::Trend))
    }

    pub(super) fn len(&self) -> usize {
        self.predicates.len() + usize::from(self.trend.is_some())
    }

    /// Whether a further part says something new. Of one column, a line asks one range or one set.
    pub(super) fn admits(&self, new: &Part) -> bool {
        let is_known =
            |part: &Part| matches!(part, Part::Predicate(p) if p.relation == Relation::Known);
        self.parts().all(|old| match (&old, new) {
            (Part::Trend(_), Part::Trend(_)) => false,
            _ if old.column() != new.column() => true,
            (Part::Predicate(a), Part::Predicate(b)) if old.direction() * new.direction() != 0 => {
                discriminant(&a.relation) != discriminant(&b.relation)
            }
            _ => is_known(&old) != is_known(new),
        })
    }

    pub(super) fn with(&self, part: Part) -> Line {
        let mut line = self.clone();
        match part {
            Part::Predicate(predicate) => line.predicates.push(predicate),
            Part::Trend(trend) => line.trend = Some(trend),
        }
        line.predicates.sort();
        line
    }

    /// Without the part at this place among [`Line::parts`].
    pub(super) fn without(&self, place: usize) -> Line {
        let others = self
            .parts()
            .enumerate()
            .filter(|&(other, _)| other != place);
        others.fold(Line::default(), |line, (_, part)| line.with(part))
    }

    /// The lines that have one part fewer, but at least one.
    pub(super) fn shorter(&self) -> Vec<Line> {
        let places = (0..self.len()).filter(|_| self.len() > 1);
        places.map(|place| self.without(place)).collect()
    }

    /// The sign that its weight needs if each column's effect is to have its own of `signs`. It is 0
    /// if any will do, and None if none will.
    pub(super) fn sign(&self, signs: &[i8]) -> Option<i8> {
        self.parts().try_fold(0, |sign, part| {
            both(sign, part.direction() * signs[part.column()])
        })
    }

    /// Its value in each row. A missing cell counts as the typical one.
    pub(super) fn values(&self, table: &BinnedTable) -> Vec<f32> {
        let mut values = vec![1.0; table.n_rows];
        for part in self.parts() {
            let by_bin = part.by_bin(table);
            for (value, &code) in values.iter_mut().zip(table.codes(part.column()).iter()) {
                *value *= by_bin[code as usize];
            }
        }
        values
    }

    /// The same line, or for a lone predicate its opposite, in the form that reads best.
    pub(super) fn plainest(mut self, table: &BinnedTable) -> Line {
        let is_alone = self.len() == 1;
        for Predicate { column, relation } in &mut self.predicates {
            let column = &table.columns[*column];
            *relation = match relation.clone() {
                Relation::Below(bin) if is_alone => Relation::AtLeast(bin),
                Relation::Known if is_alone => Relation::Missing,
                Relation::In(_) | Relation::NotIn(_) => {
                    let meets = column.bins_that_meet(relation, true);
                    // The last bin is that of the categories with no name.
                    let named = 0..column.n_bins as u16 - 1;
                    let (inside, outside): (Vec<_>, _) =
                        named.partition(|&bin| meets[bin as usize]);
                    let length = |bins: &[u16]| {
                        (
                            bins.len(),
                            bins.iter()
                                .map(|&bin| column.sizes[bin as usize])
                                .sum::<f64>(),
                        )
                    };
                    match (is_alone, outside.len() < inside.len()) {
                        (true, _) if length(&outside) < length(&inside) => Relation::In(outside),
                        (false, true) => Relation::NotIn(outside),
                        _ => Relation::In(inside),
                    }
                }
                relation => relation,
            };
        }
        self
    }
}

/// The sign that meets two demands, of which 0 is none.
pub(super) fn both(first: i8, second: i8) -> Option<i8> {
    (first * second >= 0).then_some((first + second).signum())
}

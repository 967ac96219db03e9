//! The conditions that a search of a binned table starts from.
//!
//! An ordered column keeps a few of its thresholds, and its bins between them join into bands. The
//! fullest band holds no list of rows, which keeps sparse columns sparse.

use std::ops::Range;

use rayon::prelude::*;

use super::table::{BinnedColumn, BinnedTable, Codes, Cuts, Kind, Predicate, Relation};
use super::{Condition, Conditions};
use crate::{Job, Result, SetList, memory};

pub struct Candidates {
    pub conditions: Conditions,
    /// What each of those asks of its column.
    pub predicates: Vec<Predicate>,
    pub bands: Vec<Bands>,
}

/// Where the bands of one column lie among the bins of the [`Conditions`].
pub struct Bands {
    /// The bin after these holds the rows whose cell is missing.
    pub bins: Range<usize>,
    /// The column's own bin at which each band after the first starts.
    pub cuts: Vec<u16>,
    /// The band whose rows are left out.
    pub implicit: usize,
}

impl Candidates {
    /// With `fills_missing`, a missing cell also counts as the column's typical one.
    pub fn new(table: &BinnedTable, cuts: Cuts, fills_missing: bool, job: &Job) -> Result<Self> {
        let n_cells = table.columns.iter().map(|column| match &column.codes {
            Codes::Dense(codes) | Codes::Sparse(_, codes) => codes.len(),
        });
        memory::ensure(8 * n_cells.sum::<usize>(), "the conditions")?;
        let parts = table.columns.par_iter().map(|column| {
            job.check()?;
            let bands = Bands::new(column, cuts);
            Ok((bands.rows(column, table.n_rows, fills_missing), bands))
        });
        let (mut rows, mut list, mut predicates) = (SetList::default(), Vec::new(), Vec::new());
        let mut all_bands = Vec::new();
        for (column, (own, mut bands)) in parts.collect::<Result<Vec<_>>>()?.into_iter().enumerate()
        {
            bands.bins = rows.len()..rows.len() + bands.bins.len();
            rows.append(own.view())?;
            for chain in bands.chains(&table.columns[column]) {
                let first = list.len();
                for relation in chain {
                    list.push(bands.condition(&relation, first, fills_missing));
                    predicates.push(Predicate { column, relation });
                }
            }
            all_bands.push(bands);
        }
        Ok(Self {
            conditions: Conditions::new(table.n_rows, rows, list)?,
            predicates,
            bands: all_bands,
        })
    }
}

impl Bands {
    fn new(column: &BinnedColumn, cuts: Cuts) -> Self {
        let cuts = match column.kind {
            Kind::Category => (1..column.n_bins as u16).collect(),
            _ => column.cuts(cuts),
        };
        let mut bands = Self {
            bins: 0..cuts.len() + 1,
            implicit: cuts.len(),
            cuts,
        };
        if let Codes::Sparse(rows, codes) = &column.codes {
            bands.implicit = bands.of(codes[rows.len()]);
        } else if column.kind != Kind::Category {
            let size = |band| column.sizes[bands.range(band, column)].iter().sum::<f64>();
            let fullest = bands
                .bins
                .clone()
                .max_by(|&a, &b| size(a).total_cmp(&size(b)));
            bands.implicit = fullest.unwrap_or(0);
        }
        bands
    }

    /// The band of one of the column's own bins.
    pub fn of(&self, bin: u16) -> usize {
        self.cuts.partition_point(|&cut| cut <= bin)
    }

    /// The column's own bins in a band.
    pub fn range(&self, band: usize, column: &BinnedColumn) -> Range<usize> {
        let start = band.checked_sub(1).map_or(0, |cut| self.cuts[cut] as usize);
        start
            ..self
                .cuts
                .get(band)
                .map_or(column.n_bins, |&end| end as usize)
    }

    fn rows(&self, column: &BinnedColumn, n_rows: usize, fills_missing: bool) -> SetList {
        let missing = self.bins.len();
        let band_of = Vec::from_iter((0..column.n_bins as u16).map(|bin| self.of(bin)));
        let mut rows = vec![Vec::new(); missing + 1];
        let mut deliver = |(row, &code): (u32, &u16)| {
            let band = band_of.get(code as usize).or_else(|| {
                rows[missing].push(row);
                fills_missing.then(|| &band_of[column.typical as usize])
            });
            if let Some(&band) = band.filter(|&&band| band != self.implicit) {
                rows[band].push(row);
            }
        };
        match &column.codes {
            Codes::Dense(codes) => (0..n_rows as u32).zip(codes).for_each(&mut deliver),
            Codes::Sparse(stored, codes) => {
                stored.iter().copied().zip(codes).for_each(&mut deliver)
            }
        }
        let ends = rows.iter().scan(0, |end, rows| {
            *end += rows.len();
            Some(*end)
        });
        SetList::from_valid_parts([0].into_iter().chain(ends).collect(), rows.concat())
    }

    /// The column's relations. Those of one list differ only in their threshold.
    fn chains(&self, column: &BinnedColumn) -> Vec<Vec<Relation>> {
        let mut chains = Vec::new();
        if column.is_constant() {
            return chains;
        }
        let filled = (0..column.n_bins as u16).filter(|&bin| column.sizes[bin as usize] > 0.0);
        if column.kind == Kind::Category {
            let named = filled.clone().filter(|&bin| bin as usize != self.implicit);
            chains.extend(named.clone().map(|bin| vec![Relation::In(vec![bin])]));
            // Of two categories, "not the one" is the other.
            if filled.count() > 2 || column.sizes[self.implicit] > 0.0 {
                chains.extend(named.map(|bin| vec![Relation::NotIn(vec![bin])]));
            }
        } else {
            for relation in [Relation::AtLeast, Relation::Below] {
                chains.push(self.cuts.iter().copied().map(relation).collect());
            }
        }
        if column.sizes[column.n_bins] > 0.0 {
            chains.extend([vec![Relation::Missing], vec![Relation::Known]]);
        }
        chains
    }

    fn condition(&self, relation: &Relation, chain: usize, fills_missing: bool) -> Condition {
        let n_bands = self.bins.len();
        let (mut bands, mut is_negated) = match relation {
            Relation::AtLeast(cut) => (self.of(*cut)..n_bands, false),
            Relation::Below(cut) => (0..self.of(*cut), false),
            Relation::In(bins) => (bins[0] as usize..bins[0] as usize + 1, false),
            Relation::NotIn(bins) => (bins[0] as usize..bins[0] as usize + 1, true),
            Relation::Missing => (n_bands..n_bands + 1, false),
            Relation::Known => (n_bands..n_bands + 1, true),
        };
        if bands.contains(&self.implicit) {
            bands = if bands.start == 0 {
                bands.end..n_bands
            } else {
                0..bands.start
            };
            is_negated = !is_negated;
        }
        let fails_if_missing = is_negated && bands.start < n_bands && !fills_missing;
        Condition {
            chain,
            bins: self.bins.start + bands.start..self.bins.start + bands.end,
            extra_bin: fails_if_missing.then_some(self.bins.end),
            is_negated,
        }
    }
}

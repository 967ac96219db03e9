//! The conditions that a search may join, in the forms that the exact search and the beam need.
//!
//! Each form is built when it is first needed. The beam's is as large as the table. The exact
//! search's has a bit for each row and condition, which many categories make far larger.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use hashbrown::{HashMap, HashSet};

use super::prior::Prior;
use crate::bits::{self, BitMatrix};
use crate::conditions::{
    BinnedTable, Candidates, Condition, Conditions, Cuts, Predicate, Relation,
};
use crate::context::Storage;
use crate::{Context, Incidence, Job, Result, memory};

const WHAT: &str = "the conditions";
const CUTS: Cuts = Cuts {
    n_bins: 10,
    has_tails: true,
};
const PRESENT: Relation = Relation::AtLeast(1);
const ABSENT: Relation = Relation::Below(1);

type Shared<T> = Box<dyn AsRef<T> + Send + Sync>;

pub enum Source {
    Table(Shared<BinnedTable>),
    /// Each attribute is a condition.
    Attributes(Shared<Context>),
    /// Each attribute is a condition, and so is its absence.
    Flags(Shared<Context>),
}

pub struct Space {
    source: Source,
    n_rows: usize,
    /// The conditions that searches try. A finding's threshold may then move to another.
    pub(super) predicates: Vec<Predicate>,
    /// The rows of each, as a share.
    shares: Vec<f64>,
    pub(super) prior: Prior,
    conditions: OnceLock<Conditions>,
    context: OnceLock<Context>,
    extents: Mutex<HashMap<Predicate, Arc<Vec<u64>>>>,
}

impl Space {
    pub fn new(source: Source, job: &Job) -> Result<Self> {
        let conditions = OnceLock::new();
        let (n_rows, predicates, supports, prior) = match &source {
            Source::Table(table) => {
                let table: &BinnedTable = (**table).as_ref();
                let candidates = Candidates::new(table, CUTS, false, job)?;
                let predicates = candidates.predicates;
                let built = conditions.get_or_init(|| candidates.conditions);
                let supports = Vec::from_iter((0..predicates.len()).map(|at| built.support(at)));
                let prior = Prior::of_table(table, &predicates);
                (table.n_rows, predicates, supports, prior)
            }
            Source::Attributes(context) | Source::Flags(context) => {
                let context: &Context = (**context).as_ref();
                let (columns, n_rows) = (context.columns()?, context.n_objects());
                let mut supports = Vec::from_iter(columns.row_sizes().iter().map(|&n| n as usize));
                let on = |relation: Relation| {
                    move |column| Predicate {
                        column,
                        relation: relation.clone(),
                    }
                };
                let mut predicates = Vec::from_iter((0..supports.len()).map(on(PRESENT)));
                if matches!(source, Source::Flags(_)) {
                    for column in without_opposite(columns) {
                        predicates.push(on(ABSENT)(column));
                        supports.push(n_rows - supports[column]);
                    }
                }
                let n_useful = supports.iter().filter(|&&n| 0 < n && n < n_rows).count();
                (n_rows, predicates, supports, Prior::even(n_useful))
            }
        };
        Ok(Self {
            source,
            n_rows,
            predicates,
            shares: Vec::from_iter(supports.iter().map(|&n| n as f64 / n_rows as f64)),
            prior,
            conditions,
            context: OnceLock::new(),
            extents: Mutex::default(),
        })
    }

    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    pub fn predicates(&self) -> &[Predicate] {
        &self.predicates
    }

    pub(super) fn table(&self) -> Option<&BinnedTable> {
        match &self.source {
            Source::Table(table) => Some((**table).as_ref()),
            _ => None,
        }
    }

    fn attributes(&self) -> Option<&Context> {
        match &self.source {
            Source::Attributes(context) | Source::Flags(context) => Some((**context).as_ref()),
            Source::Table(_) => None,
        }
    }

    /// The context that was given, if its attributes are all the conditions.
    fn own_context(&self) -> Option<&Context> {
        (self.attributes()).filter(|context| context.n_attributes() == self.predicates.len())
    }

    /// Whether the exact search runs on lists, where its cost depends on which attributes meet.
    pub(super) fn is_sparse(&self) -> bool {
        (self.own_context()).is_some_and(|own| matches!(own.rows().storage(), Storage::Lists(_)))
    }

    pub(super) fn conditions(&self, job: &Job) -> Result<&Conditions> {
        let (None, Some(context)) = (self.conditions.get(), self.attributes()) else {
            return Ok(self.conditions.get().expect("a table's are built at once"));
        };
        let built = if self.own_context().is_some() {
            Conditions::of_attributes(context.rows(), job)?
        } else {
            let list = (self.predicates.iter().enumerate()).map(|(chain, predicate)| Condition {
                chain,
                bins: predicate.column..predicate.column + 1,
                extra_bin: None,
                is_negated: predicate.relation == ABSENT,
            });
            let bins = context.columns()?.to_lists()?.into_owned();
            Conditions::new(self.n_rows, bins, list.collect())?
        };
        Ok(self.conditions.get_or_init(|| built))
    }

    /// The context with an attribute for each condition.
    pub(super) fn context(&self, job: &Job) -> Result<&Context> {
        if let Some(context) = self.own_context().or(self.context.get()) {
            return Ok(context);
        }
        let built = self.context_of(&self.predicates, job)?;
        Ok(self.context.get_or_init(|| built))
    }

    pub fn context_of(&self, predicates: &[Predicate], job: &Job) -> Result<Context> {
        let mut columns = BitMatrix::zeros(predicates.len(), self.n_rows)?;
        for (index, predicate) in predicates.iter().enumerate() {
            job.check()?;
            (columns.row_mut(index)).copy_from_slice(&self.rows_that_meet(predicate)?);
        }
        Ok(Context::new(Incidence::from_bits(columns.transposed()?)?))
    }

    fn rows_that_meet(&self, predicate: &Predicate) -> Result<Vec<u64>> {
        let mut extent: Vec<u64> = memory::zeroed(bits::words_for(self.n_rows), WHAT)?;
        if let Some(table) = self.table() {
            let meets = table.columns[predicate.column].bins_that_meet(&predicate.relation, false);
            let push = |word: u64, &code: &u16| word << 1 | u64::from(meets[code as usize]);
            let codes = table.codes(predicate.column);
            (extent.iter_mut().zip(codes.chunks(64)))
                .for_each(|(word, codes)| *word = codes.iter().rev().fold(0, push));
        } else if let Some(context) = self.attributes() {
            match context.columns()?.storage() {
                Storage::Bits(columns) => extent.copy_from_slice(columns.row(predicate.column)),
                Storage::Lists(columns) => (columns.get(predicate.column).iter())
                    .for_each(|&row| bits::insert(&mut extent, row as usize)),
            }
            if predicate.relation == ABSENT {
                extent = opposite(&extent, self.n_rows);
            }
        }
        Ok(extent)
    }

    /// The rows that meet all of a conjunction, as bits.
    pub(super) fn extent<'a>(
        &self,
        conjunction: impl IntoIterator<Item = &'a Predicate>,
    ) -> Result<Vec<u64>> {
        let cache = || self.extents.lock().unwrap_or_else(PoisonError::into_inner);
        let mut common = bits::full(self.n_rows);
        for predicate in conjunction {
            let known = cache().get(predicate).cloned();
            let extent = match known {
                Some(extent) => extent,
                None => Arc::new(self.rows_that_meet(predicate)?),
            };
            bits::intersect(&mut common, &extent);
            cache().entry(predicate.clone()).or_insert(extent);
        }
        Ok(common)
    }

    pub(super) fn named(&self, conjunction: &[u32]) -> impl Iterator<Item = &Predicate> {
        conjunction.iter().map(|&at| &self.predicates[at as usize])
    }

    /// About how many words an exact search reads if it can prune nothing.
    pub(super) fn exact_steps(&self, max_conditions: usize) -> f64 {
        // Each stratum of the target starts a new word.
        const SPARE_WORDS: f64 = 4.0;
        let mut shares = self.shares.clone();
        shares.retain(|&share| 0.0 < share && share < 1.0);
        shares.sort_by(f64::total_cmp);
        let words = self.n_rows as f64 / 64.0;
        let pairs = |n: usize| (n * n.saturating_sub(1) / 2) as f64;
        let mut steps = shares.len() as f64 * words;
        if max_conditions > 1 {
            steps += pairs(shares.len()) * (words + SPARE_WORDS);
        }
        // For each length, the number of conjunctions so far, and the sum of their shares.
        let mut paths = vec![(0.0, 0.0); max_conditions.saturating_sub(1).max(1)];
        paths[0] = (1.0, 1.0);
        for (place, share) in shares.iter().enumerate() {
            for length in (1..paths.len()).rev() {
                let (count, sum) = (paths[length - 1].0, paths[length - 1].1 * share);
                steps += pairs(shares.len() - place - 1) * (sum * words + count * SPARE_WORDS);
                paths[length] = (paths[length].0 + count, paths[length].1 + sum);
            }
        }
        steps
    }

    /// The words of the table that the exact search must first build.
    pub(super) fn words_to_build(&self) -> f64 {
        match self.is_sparse() {
            true => 0.0,
            false => (self.predicates.len() * bits::words_for(self.n_rows)) as f64,
        }
    }

    /// About how many entries a histogram of all rows reads.
    pub(super) fn n_entries(&self) -> f64 {
        match self.attributes() {
            Some(context) => context.rows().n_ones() as f64,
            None => (self.conditions.get()).map_or(0, |built| built.bins().n_items()) as f64,
        }
    }
}

fn opposite(extent: &[u64], n_rows: usize) -> Vec<u64> {
    Vec::from_iter((bits::full(n_rows).iter().zip(extent)).map(|(all, own)| all & !own))
}

/// The columns whose absence is no column already, as it is in a table of dummies.
fn without_opposite(columns: &Incidence) -> Vec<usize> {
    let all = 0..columns.n_rows();
    let Storage::Bits(matrix) = columns.storage() else {
        return all.collect();
    };
    let present = HashSet::<&[u64]>::from_iter(all.clone().map(|column| matrix.row(column)));
    let is_new = |&at: &usize| !present.contains(&opposite(matrix.row(at), matrix.n_columns())[..]);
    all.filter(is_new).collect()
}

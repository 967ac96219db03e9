//! Shrinking the context before the search: equal rows become weights, equal columns become one
//! attribute, and rare and full columns go.

use std::borrow::Cow;

use rayon::prelude::*;

use super::conditional::{Column, Database, PIECE, suits_bits};
use crate::bits::{self, BitMatrix, Simd, WithSimd};
use crate::context::{RowPartition, Sets, Storage};
use crate::{Context, Incidence, Job, Result, SetList, memory};

pub(super) struct Prepared {
    /// The attributes that all objects have.
    pub top_intent: Vec<u32>,
    /// The context's attributes behind each of the search's.
    pub groups: SetList,
    /// The objects behind one unit of weight.
    pub weight_gcd: usize,
    pub root: Database,
}

fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { gcd(b, a % b) }
}

pub(super) fn prepare(
    context: &Context,
    min_support: usize,
    merges_columns: bool,
    job: &Job,
) -> Result<Prepared> {
    let WeightedRows {
        table,
        weights,
        weight_gcd,
        supports,
    } = WeightedRows::new(context, job)?;
    let support = |attribute: u32| supports[attribute as usize] as usize * weight_gcd;
    let attributes = 0..context.n_attributes() as u32;
    let is_full = |attribute: u32| support(attribute) == context.n_objects();
    let mut live: Vec<u32> = attributes.clone().collect();
    live.retain(|&attribute| support(attribute) >= min_support.max(1) && !is_full(attribute));
    live.sort_by_key(|&attribute| support(attribute));

    let renumbered =
        |rows: &SetList, kept: &[u32]| rows.view().renumbered(kept, supports.len(), PIECE, job);
    let (mut rows, mut columns) = match table.rows().storage() {
        Storage::Bits(_) => (None, table.columns()?.select_rows(&live)?),
        Storage::Lists(rows) => {
            let rows = renumbered(rows, &live)?;
            let columns = rows.view().par_transposed(live.len(), job)?;
            (
                Some(rows),
                Incidence::from_sorted(columns, table.n_objects()),
            )
        }
    };
    job.check()?;
    let equal = if merges_columns {
        columns.equal_rows()?
    } else {
        RowPartition::singletons(live.len())
    };
    if equal.sizes.len() < live.len() {
        (rows, columns) = (None, columns.select_rows(&equal.first_rows)?);
    }
    let distinct = Vec::from_iter(equal.first_rows.iter().map(|&index| live[index as usize]));
    let (offsets, mut members) = equal.members()?.into_parts();
    members
        .iter_mut()
        .for_each(|member| *member = live[*member as usize]);
    let candidates = (0..).zip(&distinct).map(|(id, &attribute)| Column {
        support: supports[attribute as usize],
        id,
        slot: id,
    });
    let candidates = Vec::from_iter(candidates);
    job.check()?;

    let density = columns.n_ones() as f64 / (candidates.len() * table.n_objects()) as f64;
    let root = if candidates.is_empty() {
        Database::default()
    } else if suits_bits(density, density) {
        FromBits(columns.to_bits()?.transposed()?, weights, candidates).dispatch()?
    } else {
        let rows = match rows {
            Some(rows) => rows,
            None => renumbered(&*table.rows().to_lists()?, &distinct)?,
        };
        Database::from_lists(rows, columns.into_lists()?, weights, candidates)?
    };
    Ok(Prepared {
        top_intent: attributes.filter(|&attribute| is_full(attribute)).collect(),
        groups: SetList::from_parts(offsets, members)?,
        weight_gcd,
        root,
    })
}

/// The second level of the search visits each triple in a row, and is where most time goes. On 22
/// real and random tables, the side with fewer triples was the quicker or within a quarter of it.
pub(super) fn is_quicker_transposed(context: &Context, job: &Job) -> Result<bool> {
    let triples = |sizes: Vec<u32>| {
        sizes
            .iter()
            .map(|&size| f64::from(size).powi(3))
            .sum::<f64>()
    };
    Ok(triples(context.rows().row_sizes()) > 2.0 * triples(weigh_columns(context, &[], job)?))
}

struct WeightedRows<'a> {
    table: Cow<'a, Context>,
    /// Empty if the rows were not merged.
    weights: Vec<u32>,
    weight_gcd: usize,
    /// The weight of each column.
    supports: Vec<u32>,
}

impl<'a> WeightedRows<'a> {
    fn new(context: &'a Context, job: &Job) -> Result<Self> {
        if context.rows().has_mostly_distinct_rows()? {
            let (table, weights) = (Cow::Borrowed(context), Vec::new());
            let supports = weigh_columns(context, &weights, job)?;
            // The order of the search depends on the weights' divisor, which divides all of these.
            let n_objects = context.n_objects() as u32;
            if supports.iter().fold(n_objects, |all, &one| gcd(one, all)) == 1 {
                return Ok(Self {
                    table,
                    weights,
                    weight_gcd: 1,
                    supports,
                });
            }
        }
        let (
            RowPartition {
                sizes: mut weights, ..
            },
            table,
        ) = context.clarify_objects(&[], |_| true)?;
        let weight_gcd = weights.iter().fold(0, |all, &one| gcd(one, all)).max(1);
        weights.iter_mut().for_each(|weight| *weight /= weight_gcd);
        job.check()?;
        let supports = weigh_columns(&table, &weights, job)?;
        Ok(Self {
            table,
            weights,
            weight_gcd: weight_gcd as usize,
            supports,
        })
    }
}

fn weigh_columns(table: &Context, weights: &[u32], job: &Job) -> Result<Vec<u32>> {
    let Storage::Lists(rows) = table.rows().storage() else {
        return Ok(match weights {
            [] => table.columns()?.row_sizes(),
            _ => bits::weigh_sets(&*table.columns()?.to_bits()?, weights),
        });
    };
    let n_columns = table.n_attributes();
    let weigh = |(first, run): (usize, Sets<'_>)| {
        let mut supports: Vec<u32> = memory::zeroed(n_columns, "the supports")?;
        if weights.is_empty() {
            (run.items().iter()).for_each(|&column| supports[column as usize] += 1);
        }
        for (row, weight) in run.iter().zip(weights.iter().skip(first)) {
            (row.iter()).for_each(|&column| supports[column as usize] += weight);
        }
        Ok(supports)
    };
    let runs = rows.view().runs(4 * n_columns, job).into_par_iter();
    let total = runs.map(weigh).try_reduce_with(|mut total, supports| {
        (total.iter_mut().zip(supports)).for_each(|(total, support)| *total += support);
        Ok(total)
    });
    total.expect("there is always a run")
}

/// Makes the top concept's database from each row's candidates, the weights and the candidates.
struct FromBits(BitMatrix, Vec<u32>, Vec<Column>);

impl WithSimd for FromBits {
    type Output = Result<Database>;

    fn run<S: Simd>(self, simd: S) -> Self::Output {
        simd.compile(
            #[inline(always)]
            || Database::from_bits(simd, &self.0, &self.1, self.2),
        )
    }
}

//! Exact nearest neighbours of dense rows under a Minkowski distance.
//!
//! Queries that lie close together walk a k-d [`Tree`] as one packet, a query to each vector lane.
//! The walk works in single precision and yields a [`Shortlist`]. Only objects that rounding could
//! have put out of order are then compared in double precision, so the result is that of a plain
//! sort of all distances, on every processor and in any batch.
//!
//! scipy's `cKDTree`, which breaks ties as it likes, takes 3 to 5 times as long on the six
//! dimensions of the default, and 20 times on twenty (`benchmarks/rmcs_speed.py tree`).

mod filter;
mod shortlist;
mod tree;

use hashbrown::HashMap;
use rayon::prelude::*;

use super::lanes::LANES;
use super::minkowski::{all_finite, distance};
use super::search::check_count;
use super::{Rows, require};
use crate::bits::vectorized;
use crate::{Job, Result, memory};
use filter::{Filter, Packet};
use shortlist::Shortlist;
use tree::Tree;

/// The `k` nearest objects of each query under the Minkowski distance of order `p`, nearest first,
/// with ties going to the earlier object.
///
/// ```
/// use fcars_core::Job;
/// use fcars_core::neighbours::{Rows, nearest_dense};
///
/// let (objects, query) = (Rows::new(&[0.0, 4.0, 2.0, 9.0], 1)?, Rows::new(&[3.0], 1)?);
/// assert_eq!(Job::run(1, |job| nearest_dense(objects, query, 2.0, 3, job))?, [1, 2, 0]);
/// # Ok::<(), fcars_core::Error>(())
/// ```
pub fn nearest_dense(
    objects: Rows<'_, f64>,
    queries: Rows<'_, f64>,
    p: f64,
    k: usize,
    job: &Job,
) -> Result<Vec<u32>> {
    require(p >= 1.0, "p must be at least 1")?;
    require(
        objects.width == queries.width,
        "the rows and the training rows differ in width",
    )?;
    require(
        all_finite(objects.cells) && all_finite(queries.cells),
        "a value is too large for distances, or is not a number; rescale its column",
    )?;
    check_count(k, objects.len())?;
    let filter = Filter::new(objects, p);
    let eligible = first_copies(objects, k, job)?;
    let tree = Tree::new(objects, eligible, &filter, queries.len(), job)?;

    let mut found = memory::zeroed(queries.len().saturating_mul(k), "the neighbours")?;
    let mut by_place = Vec::new();
    memory::reserve(&mut by_place, queries.len(), "the neighbours")?;
    let rows = queries.iter().zip(found.chunks_mut(k));
    by_place.extend(rows.map(|(query, found)| (tree.place(query), query, found)));
    by_place.sort_unstable_by_key(|&(place, ..)| place);

    by_place.par_chunks_mut(LANES).try_for_each_init(
        || (Packet::new(objects.width), Shortlist::new(k)),
        |(packet, shortlist), lanes| {
            filter.pack(lanes.iter().map(|&(_, query, _)| query), packet);
            vectorized(
                #[inline(always)]
                || {
                    tree.walk(packet, lanes[lanes.len() / 2].1, shortlist, job)?;
                    shortlist.deal(packet)
                },
            )?;
            for (lane, (_, query, found)) in lanes.iter_mut().enumerate() {
                job.check()?;
                let exact = |object| distance(query, objects.get(object), filter.unit, p);
                shortlist.rank(packet, lane, exact, found);
            }
            Ok(())
        },
    )?;
    Ok(found)
}

/// The objects with fewer than `k` equal rows before them. No other can be a neighbour.
fn first_copies(objects: Rows<'_, f64>, k: usize, job: &Job) -> Result<Vec<u32>> {
    memory::ensure(64 * objects.len(), "the distinct training rows")?;
    let mut copies: HashMap<&[u64], usize> = HashMap::with_capacity(objects.len());
    let mut eligible = Vec::new();
    for (object, row) in objects.iter().enumerate() {
        job.check()?;
        let count = copies.entry(bytemuck::cast_slice(row)).or_default();
        *count += 1;
        if *count <= k {
            eligible.push(object as u32);
        }
    }
    Ok(eligible)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_are_those_of_a_stable_sort() -> Result<()> {
        // Small whole numbers, so that many distances tie.
        let cells: Vec<f64> = (0..900u32).map(|i| f64::from(i * i % 101 % 7)).collect();
        let rows = Rows::new(&cells, 3)?;
        for p in [1, 2] {
            let found = Job::run(2, |job| nearest_dense(rows, rows, p.into(), 5, job))?;
            for (query, found) in rows.iter().zip(found.chunks(5)) {
                let mut objects = Vec::from_iter(0..rows.len() as u32);
                objects.sort_by_key(|&object| {
                    let pairs = query.iter().zip(rows.get(object as usize));
                    pairs.map(|(a, b)| (a - b).abs().powi(p)).sum::<f64>() as u32
                });
                assert_eq!(found, &objects[..5]);
            }
        }
        Ok(())
    }
}

//! A part of the search whose objects are still known, so that a candidate can be scored exactly.
//!
//! A dense context is one branch. A sparse one has a branch for each first attribute, built from the
//! rows of that attribute's objects, so that it never costs its dense size.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use super::database::{Column, Database};
use super::pool::{Fingerprint, Pool};
use super::strata::{Bounds, Screen, Strata};
use crate::bits::{self, BitMatrix};
use crate::conditions::objective::{Lanes, Objective, add};
use crate::subgroups::quality::Quality;
use crate::subgroups::selection::{Candidate, Selection};
use crate::{Incidence, Job, Result, memory};

pub(super) struct Branch<'a> {
    /// Column 0 holds all the branch's objects. A column's id is its own index.
    pub database: Database,
    /// The attribute that all objects of the branch have.
    pub first: Option<u32>,
    /// That of each column after the first.
    attributes: Vec<u32>,
    words: Vec<Word>,
    /// The object of each bit.
    objects: Vec<u32>,
    /// The extents of the listed subgroups, in the bits of this branch.
    listed: Vec<Vec<u64>>,
    quality: &'a Quality,
}

/// Up to 64 objects of one stratum.
struct Word {
    len: usize,
    bounds: Bounds,
    /// The statistics of each of them, if they all have the same.
    common: Option<Lanes>,
}

impl<'a> Branch<'a> {
    /// `strata` holds the branch's objects, and `columns` its attributes with their supports.
    fn new(
        strata: &[Vec<u32>],
        first: Option<u32>,
        columns: &[Column],
        quality: &'a Quality,
    ) -> Result<Self> {
        let n_objects: usize = strata.iter().map(Vec::len).sum();
        let counts = [n_objects as u32]
            .into_iter()
            .chain(columns.iter().map(|column| column.count));
        let mut database = Database::default();
        let numbered = (0..).zip(counts).map(|(id, count)| Column { id, count });
        database.reset(strata.iter().map(Vec::len), numbered)?;
        let mut objects = memory::zeroed(64 * database.n_words(), "the search's table")?;
        let mut words = Vec::with_capacity(database.n_words());
        for (index, chunk) in strata
            .iter()
            .flat_map(|stratum| stratum.chunks(64))
            .enumerate()
        {
            objects[64 * index..][..chunk.len()].copy_from_slice(chunk);
            *database.word_mut(0, index) = u64::MAX >> (64 - chunk.len());
            let row = |object: &u32| quality.statistics()[*object as usize];
            let is_uniform = chunk.iter().all(|object| row(object) == row(&chunk[0]));
            words.push(Word {
                len: chunk.len(),
                bounds: Bounds::of(&chunk[..if is_uniform { 1 } else { chunk.len() }], quality),
                common: is_uniform.then(|| row(&chunk[0])),
            });
        }
        Ok(Self {
            database,
            first,
            attributes: Vec::from_iter(columns.iter().map(|column| column.id)),
            words,
            objects,
            listed: Vec::new(),
            quality,
        })
    }

    fn objects_of(&self, word: usize) -> &[u32] {
        &self.objects[64 * word..][..self.words[word].len]
    }

    pub fn of_dense(
        rows: &BitMatrix,
        columns: &[Column],
        (strata, quality): (&Strata, &'a Quality),
        job: &Job,
    ) -> Result<Self> {
        let mut branch = Self::new(&strata.objects, None, columns, quality)?;
        let mut tiles = vec![[0; 64]; rows.n_columns().div_ceil(64)];
        for word in 0..branch.words.len() {
            job.check()?;
            tiles.fill([0; 64]);
            for (bit, &object) in branch.objects_of(word).iter().enumerate() {
                for (tile, &attributes) in tiles.iter_mut().zip(rows.row(object as usize)) {
                    tile[bit] = attributes;
                }
            }
            bits::vectorized(
                #[inline(always)]
                || {
                    for tile in &mut tiles {
                        bits::transpose_tile(tile)
                    }
                },
            );
            for (index, column) in (1..).zip(columns) {
                *branch.database.word_mut(index, word) = tiles.as_flattened()[column.id as usize];
            }
        }
        Ok(branch)
    }

    /// The objects of `first`, by those of their attributes that `is_later` admits and whose
    /// positive excess can pass the screen.
    pub fn of_sparse(
        rows: &Incidence,
        (first, objects): (u32, &[Vec<u32>]),
        is_later: impl Fn(u32) -> bool,
        (quality, screen): (&'a Quality, Screen),
        job: &Job,
    ) -> Result<Self> {
        // For each attribute: its support, its positive excess, and its column once it has one.
        let mut met = hashbrown::HashMap::<u32, (u32, f64, usize)>::new();
        for &object in objects.iter().flatten() {
            job.check()?;
            let excess = quality.excess(object as usize).max(0.0);
            for attribute in rows
                .row(object as usize)
                .filter(|&attribute| is_later(attribute))
            {
                let (count, sum, _) = met.entry(attribute).or_default();
                (*count, *sum) = (*count + 1, *sum + excess);
            }
        }
        let promises = |count: u32, sum: f64| {
            f64::from(count) >= screen.min_support && screen.may_pass_with(sum)
        };
        met.retain(|_, &mut (count, sum, _)| promises(count, sum));
        let mut columns =
            Vec::from_iter(met.iter().map(|(&id, &(count, ..))| Column { id, count }));
        columns.sort_unstable_by_key(|column| (column.count, column.id));
        for (index, column) in (1..).zip(&columns) {
            met.entry(column.id).or_default().2 = index;
        }
        let mut branch = Self::new(objects, Some(first), &columns, quality)?;
        for word in 0..if columns.is_empty() {
            0
        } else {
            branch.words.len()
        } {
            job.check()?;
            for bit in 0..branch.words[word].len {
                let row = rows.row(branch.objects[64 * word + bit] as usize);
                for &(.., column) in row
                    .filter(|&later| is_later(later))
                    .filter_map(|later| met.get(&later))
                {
                    *branch.database.word_mut(column, word) |= 1 << bit;
                }
            }
        }
        Ok(branch)
    }

    /// Learns of the subgroups that were listed since the last call.
    pub fn exclude(&mut self, selection: &Selection<'_>) {
        for extent in &selection.extents[self.listed.len()..] {
            let is_listed = |&object: &u32| u64::from(bits::contains(extent, object as usize));
            let word = |word| {
                (self.objects_of(word).iter().rev()).fold(0, |bits, o| bits << 1 | is_listed(o))
            };
            self.listed
                .push(Vec::from_iter((0..self.words.len()).map(word)));
        }
    }

    /// Offers the conjunction of some columns to the pool, unless it is too poor or repeats a listed
    /// subgroup. `extent` is scratch space.
    #[inline(always)]
    pub fn offer(
        &self,
        columns: &[u32],
        selection: &Selection<'_>,
        pool: &Pool,
        extent: &mut Vec<u64>,
    ) {
        extent.clear();
        extent.extend(
            self.database
                .words(columns.first().map_or(0, |&id| id as usize)),
        );
        for &column in columns.iter().skip(1) {
            (extent.iter_mut().zip(self.database.words(column as usize)))
                .for_each(|(a, b)| *a &= b);
        }
        // A word's objects are far more alike than a stratum's, so this bound is much tighter.
        let (mut excess, mut share) = (0.0, 0.0);
        for (bits, word) in extent.iter().zip(&self.words) {
            excess += f64::from(bits.count_ones()) * word.bounds.max_excess;
            share += f64::from(bits.count_ones()) * word.bounds.min_share;
        }
        if Screen::new(self.quality, pool.threshold()).margin(excess, share) <= 0.0 {
            return;
        }
        let weight = self.weigh(extent, extent, selection);
        for (listed, other) in selection.subgroups.iter().zip(&self.listed) {
            if selection.may_overlap(listed.weight, weight)
                && selection.overlaps(listed.weight, weight, self.weigh(extent, other, selection))
            {
                return;
            }
        }
        let quality = self.quality.score(&[self.sum(extent, extent)]);
        if quality > 0.0 && quality >= pool.threshold() {
            let named = columns
                .iter()
                .map(|&column| self.attributes[column as usize - 1]);
            let mut attributes = Vec::from_iter(named.chain(self.first));
            attributes.sort_unstable();
            let subgroup = Candidate {
                attributes,
                quality,
                weight,
            };
            pool.offer(subgroup, self.fingerprint(extent));
        }
    }

    /// The weight of `a ∩ b`.
    #[inline(always)]
    fn weigh(&self, a: &[u64], b: &[u64], selection: &Selection<'_>) -> f64 {
        match selection.common_weight {
            Some(weight) => weight * bits::count_common(a, b) as f64,
            None => self.sum(a, b)[1],
        }
    }

    /// The statistics of `a ∩ b`.
    #[inline(always)]
    fn sum(&self, a: &[u64], b: &[u64]) -> Lanes {
        let mut sums = [Lanes::default()];
        for (index, word) in self.words.iter().enumerate() {
            let common = a[index] & b[index];
            if let Some(each) = word.common {
                add(
                    &mut sums,
                    &[each.map(|value| value * f64::from(common.count_ones()))],
                );
                continue;
            }
            for bit in bits::members(&[common]) {
                let object = self.objects[64 * index + bit as usize];
                add(&mut sums, &self.quality.statistics()[object as usize..]);
            }
        }
        sums[0]
    }

    fn fingerprint(&self, extent: &[u64]) -> Fingerprint {
        let hashers = [1, 2].map(FixedState::with_seed);
        if self.first.is_none() {
            return hashers.map(|hasher| hasher.hash_one(extent));
        }
        // Other branches give an object another bit, but keep the objects in the same order.
        let objects = Vec::from_iter(bits::members(extent).map(|bit| self.objects[bit as usize]));
        hashers.map(|hasher| hasher.hash_one(&objects))
    }
}

//! Spelling out all the hypercubes of a search, on all threads, straight into one list.

use rayon::prelude::*;

use super::Concepts;
use super::hypercube::{Expander, Hypercube};
use crate::{Job, Result, SetList, memory};

/// The sets that one thread spells out at a time.
const PIECE: u64 = 1 << 15;

/// Consecutive sets of one list of hypercubes, from a `place` in a `record` on.
struct Piece<'a> {
    records: &'a Concepts,
    record: usize,
    place: u64,
    n_sets: usize,
    n_items: usize,
}

/// The result of a search for frequent sets, whose size is known before it is spelled out.
pub struct Hypercubes {
    pub(super) lists: Vec<Concepts>,
    pub(super) max_size: usize,
    pub n_sets: usize,
    pub n_items: usize,
}

impl Hypercubes {
    pub(super) fn expand(&self, job: &Job) -> Result<Concepts> {
        let mut offsets = memory::zeroed(self.n_sets + 1, "the result")?;
        let mut items = memory::zeroed(self.n_items, "the result")?;
        let mut supports = memory::zeroed(self.n_sets, "the result")?;
        self.expand_into(&mut offsets, &mut items, &mut supports, job)?;
        let intents = SetList::from_valid_parts(offsets, items);
        Ok(Concepts { intents, supports })
    }

    /// Fills the arrays of a [`Concepts`], which must have their final lengths.
    pub fn expand_into(
        &self,
        offsets: &mut [usize],
        items: &mut [u32],
        supports: &mut [u64],
        job: &Job,
    ) -> Result<()> {
        let max_size = self.max_size;
        let pieces: Vec<_> = (self
            .lists
            .par_iter()
            .flat_map_iter(|list| cut(list, max_size)))
        .collect();
        offsets[0] = 0;
        let (mut rest, mut start) = ((&mut offsets[1..], items, supports), 0);
        let tasks = Vec::from_iter(pieces.into_iter().map_while(|piece| {
            start += piece.n_items;
            let out = (
                rest.0.split_off_mut(..piece.n_sets)?,
                rest.1.split_off_mut(..piece.n_items)?,
                rest.2.split_off_mut(..piece.n_sets)?,
            );
            Some((start - piece.n_items, piece, out))
        }));
        tasks
            .into_par_iter()
            .try_for_each(|(start, piece, (ends, items, supports))| {
                job.check()?;
                let (mut expander, mut n_sets, mut n_items) = (Expander::default(), 0, 0);
                let (mut record, mut place) = (piece.record, piece.place);
                while n_sets < piece.n_sets {
                    let cube = Hypercube::new(piece.records.intents.get(record), max_size);
                    let end = cube.n_sets().min(place + (piece.n_sets - n_sets) as u64);
                    let support = piece.records.supports[record];
                    expander.expand(cube, place..end, |set| {
                        items[n_items..][..set.len()].copy_from_slice(set);
                        n_items += set.len();
                        (ends[n_sets], supports[n_sets]) = (start + n_items, support);
                        n_sets += 1;
                        Ok(())
                    })?;
                    (record, place) = (record + 1, 0);
                }
                Ok(())
            })
    }
}

fn cut(records: &Concepts, max_size: usize) -> Vec<Piece<'_>> {
    let mut pieces: Vec<Piece<'_>> = Vec::new();
    for (record, entries) in records.intents.iter().enumerate() {
        let cube = Hypercube::new(entries, max_size);
        let n_sets = cube.n_sets();
        match pieces.last_mut() {
            Some(piece) if piece.n_sets as u64 + n_sets <= PIECE => {
                piece.n_sets += n_sets as usize;
                piece.n_items += cube.n_items() as usize;
            }
            _ => pieces.extend((0..n_sets).step_by(PIECE as usize).map(|place| {
                let end = n_sets.min(place + PIECE);
                Piece {
                    records,
                    record,
                    place,
                    n_sets: (end - place) as usize,
                    n_items: (cube.n_items_before(end) - cube.n_items_before(place)) as usize,
                }
            })),
        }
    }
    pieces
}

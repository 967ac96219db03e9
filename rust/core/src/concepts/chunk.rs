//! Consecutive results of a search, and taking them a few at a time.

use std::collections::VecDeque;

use super::hypercube::{Expander, Hypercube};
use super::{Concepts, Miner};
use crate::Result;

/// What the records of a search are.
#[derive(Clone, Copy, Default)]
pub(super) enum Form {
    #[default]
    Results,
    Hypercubes {
        max_size: usize,
    },
}

#[derive(Default)]
pub(crate) struct Chunk {
    /// The results that are yet to be taken, or `u64::MAX` if there are more.
    pub n_results: u64,
    /// The results, or hypercubes of them. Empty if the visitor stores none.
    pub records: Concepts,
    /// The path of the first node that the search visited.
    pub(super) first: Option<Vec<u32>>,
    pub(super) work: u64,
    /// The total weight of the nodes that the search visited.
    pub(super) weight: u64,
    /// The next result: its record, and its place in that.
    next: (usize, u64),
}

impl Chunk {
    pub fn new(n_results: u64, records: Concepts) -> Self {
        Self {
            n_results,
            records,
            ..Self::default()
        }
    }

    /// Moves up to `most` results to `out`, or skips them if there is none. Returns their number.
    pub(super) fn take(
        &mut self,
        form: Form,
        most: u64,
        mut out: Option<&mut Concepts>,
    ) -> Result<u64> {
        let n_taken = most.min(self.n_results);
        self.n_results -= n_taken;
        let (record, place) = &mut self.next;
        let Form::Hypercubes { max_size } = form else {
            let range = *record..*record + n_taken as usize;
            *record = range.end;
            out.map_or(Ok(()), |out| out.append(&self.records, range))?;
            return Ok(n_taken);
        };
        let (mut expander, mut n_left) = (Expander::default(), n_taken);
        while n_left > 0 {
            let cube = Hypercube::new(self.records.intents.get(*record), max_size);
            let n_sets = cube.n_sets();
            let range = *place..n_sets.min(place.saturating_add(n_left));
            if let Some(out) = &mut out {
                let support = self.records.supports[*record] as usize;
                expander.expand(cube, range.clone(), |set| out.push(set, support))?;
            }
            n_left -= range.end - range.start;
            (*record, *place) = if range.end == n_sets {
                (*record + 1, 0)
            } else {
                (*record, range.end)
            };
        }
        Ok(n_taken)
    }
}

/// The results of a [`Shard`](super::Shard), as the search left them.
#[derive(Default)]
pub struct Mined {
    form: Form,
    chunks: VecDeque<Chunk>,
    len: u64,
}

impl Mined {
    pub(super) fn new(miner: &Miner) -> Self {
        Self {
            form: miner.form(),
            ..Self::default()
        }
    }

    /// The results that are yet to be taken.
    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(super) fn push(&mut self, chunk: Chunk) {
        self.len = self.len.saturating_add(chunk.n_results);
        self.chunks.push_back(chunk);
    }

    /// Replaces the contents of `out` with the next results, up to `most` of them.
    pub fn take(&mut self, most: u64, out: &mut Concepts) -> Result<()> {
        out.intents.clear();
        out.supports.clear();
        while let Some(chunk) = self.chunks.front_mut() {
            self.len -= chunk.take(self.form, most - out.len() as u64, Some(out))?;
            if chunk.n_results > 0 {
                break;
            }
            self.chunks.pop_front();
        }
        Ok(())
    }
}

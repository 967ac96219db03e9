//! Hands the cells of small factors to the larger ones that they are fragments of.
//!
//! Under a high price, the rows that lack a few cells of a factor get fragments of it. Once the
//! price falls they gain nothing by joining the whole, since the fragments cover their ones.

use super::model::{Model, Uncovered};
use crate::{Job, Result};

impl<U: Uncovered> Model<'_, U> {
    /// Only a description length gains by fewer factors, so this is for an open number of them.
    pub fn drop_fragments(&mut self, job: &Job) -> Result<()> {
        if self.options.n_factors.is_some() {
            return Ok(());
        }
        let used = Vec::from_iter(self.used_slots());
        let extents = self.rectangles()?.extents;
        let by_row = extents.view().transposed(self.table.shape().0)?;
        let mut order = Vec::from_iter(0..used.len());
        order.sort_by_key(|&place| std::cmp::Reverse(self.area(used[place])));
        for place in order {
            job.check()?;
            let slot = used[place];
            if self.area(slot) == 0 {
                continue;
            }
            let holders = (extents.get(place).iter()).flat_map(|&row| by_row.get(row as usize));
            let sharing_rows = Vec::from_iter(holders.map(|&other| used[other as usize]));
            let (smaller, larger): (Vec<u32>, Vec<u32>) = self
                .mostly_inside(slot, sharing_rows)
                .into_iter()
                .partition(|&other| self.area(other) < self.area(slot));
            self.hand_over(&smaller, &[slot], job)?;
            self.hand_over(&[slot], &larger, job)?;
        }
        Ok(())
    }

    fn area(&self, slot: u32) -> usize {
        self.factor(slot).n_rows * self.factor(slot).columns.len()
    }

    /// The other factors with over half of their rows, or of their columns, in that of `slot`.
    /// `sharing_rows` has each slot once for every row that it shares.
    fn mostly_inside(&self, slot: u32, mut sharing_rows: Vec<u32>) -> Vec<u32> {
        sharing_rows.sort_unstable();
        let sharing_columns = self.sharing_columns(self.factor(slot));
        let by_rows = (sharing_rows.chunk_by(u32::eq))
            .filter(|shared| 2 * shared.len() > self.factor(shared[0]).n_rows);
        let by_columns = (sharing_columns.chunk_by(u32::eq))
            .filter(|shared| 2 * shared.len() > self.factor(shared[0]).columns.len());
        let mut others = Vec::from_iter(by_rows.chain(by_columns).map(|shared| shared[0]));
        others.retain(|&other| other != slot && self.area(other) > 0);
        others.sort_unstable();
        others.dedup();
        others
    }

    /// Lets the `wholes` grow without the `parts`, and puts back what is still of use of those.
    /// All is undone unless the loss falls.
    fn hand_over(&mut self, parts: &[u32], wholes: &[u32], job: &Job) -> Result<()> {
        if parts.is_empty() || wholes.is_empty() {
            return Ok(());
        }
        let before = self.loss();
        self.journal.clear();
        let removed = Vec::from_iter(parts.iter().map(|&slot| (slot, self.clear(slot))));
        let mut has_grown = false;
        for &slot in wholes {
            let old = self.clear(slot);
            let new = self.alternate(old.columns.clone(), job)?.1;
            has_grown |= new != old;
            self.set(slot, new);
        }
        for (slot, old) in removed.iter().filter(|_| has_grown) {
            let (loss, rest) = self.alternate(old.columns.clone(), job)?;
            if loss < self.loss() {
                self.set(*slot, rest);
            }
        }
        if self.loss() >= before {
            for (slot, old) in self.changes() {
                self.set(slot, old);
            }
        }
        Ok(())
    }
}

//! A table from the positions of its ones, which come in batches and in any order.
//!
//! This is a counting sort in two steps. Each block of pairs is sorted by band, a range of rows, as
//! it comes in. At the end each band is gathered from all blocks and sorted by itself, in the cache.

use rayon::prelude::*;

use super::incidence::{bits_are_smaller, check_shape};
use super::{Incidence, SetList};
use crate::{Error, Job, Result, memory};

const WHAT: &str = "the table of these pairs";
const BAND_ROWS: usize = if cfg!(test) { 4 } else { 1 << 14 };
const BLOCK_PAIRS: usize = if cfg!(test) { 16 } else { 1 << 16 };

/// In place of a row or a column, this leaves the pair out.
pub const ABSENT: u32 = u32::MAX;

/// The rows and the columns of some pairs.
pub type Pairs<'a> = (&'a [u32], &'a [u32]);

/// Pairs of a row and a column, which may repeat. Each takes six bytes.
///
/// ```
/// use fcars_core::Job;
/// use fcars_core::context::{ABSENT, Crosses};
///
/// let table = Job::run(1, |job| {
///     let mut crosses = Crosses::default();
///     crosses.extend(&[(&[1, 0, 1, ABSENT], &[1, 1, 0, 0])], job)?;
///     crosses.table((3, 2), job)
/// })?;
/// assert_eq!(table.row_sizes(), [1, 2, 0]);
/// # Ok::<(), fcars_core::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Crosses {
    blocks: Vec<Block>,
    len: usize,
    /// The length up to which the table is known to fit in memory.
    granted: usize,
    /// How many pairs had no row, and how many had a row but no column.
    pub n_left_out: [usize; 2],
}

#[derive(Debug, Default)]
struct Block {
    first_band: usize,
    /// Where each band begins, from the first one on, and where the last one ends.
    starts: Vec<u32>,
    /// Counted from the start of the band.
    rows: Vec<u16>,
    columns: Vec<u32>,
    /// One more than the largest row and column.
    shape: (usize, usize),
    n_left_out: [usize; 2],
}

impl Block {
    fn of(parts: &[Pairs<'_>]) -> Result<Self> {
        let all = || {
            parts
                .iter()
                .flat_map(|&(rows, columns)| rows.iter().zip(columns))
        };
        let kept = || all().filter(|&(&row, &column)| (row != ABSENT) & (column != ABSENT));
        // Adding 1 turns ABSENT into 0.
        let (mut least, mut ends, mut n_rowless) = (ABSENT, (0, 0), 0);
        all().for_each(|(&row, &column)| {
            least = least.min(row);
            ends = (
                row.wrapping_add(1).max(ends.0),
                column.wrapping_add(1).max(ends.1),
            );
            n_rowless += usize::from(row == ABSENT);
        });
        let shape = (ends.0 as usize, ends.1 as usize);
        let first_band = least.min(ends.0) as usize / BAND_ROWS;
        let band = |row: u32| row as usize / BAND_ROWS - first_band;

        // Counted two places late, so that filling moves each cursor to its final value.
        let mut starts: Vec<u32> = memory::zeroed(band(ends.0) + 3, WHAT)?;
        kept().for_each(|(&row, _)| starts[band(row) + 2] += 1);
        for index in 2..starts.len() {
            starts[index] += starts[index - 1];
        }
        let len = starts.pop().unwrap_or(0) as usize;
        let mut rows: Vec<u16> = memory::zeroed(len, WHAT)?;
        let mut columns: Vec<u32> = memory::zeroed(len, WHAT)?;
        kept().for_each(|(&row, &column)| {
            let cursor = &mut starts[band(row) + 1];
            rows[*cursor as usize] = (row as usize % BAND_ROWS) as u16;
            columns[*cursor as usize] = column;
            *cursor += 1;
        });
        let n_given: usize = parts.iter().map(|part| part.0.len()).sum();
        Ok(Self {
            first_band,
            starts,
            rows,
            columns,
            shape,
            n_left_out: [n_rowless, n_given - n_rowless - len],
        })
    }

    fn band(&self, band: usize) -> (&[u16], &[u32]) {
        let index = band.checked_sub(self.first_band);
        match index.and_then(|index| self.starts.get(index..index + 2)) {
            Some(&[start, end]) => {
                let place = start as usize..end as usize;
                (&self.rows[place.clone()], &self.columns[place])
            }
            _ => (&[], &[]),
        }
    }

    fn recoded(&self, new_rows: Option<&[u32]>, new_columns: Option<&[u32]>) -> Result<Self> {
        let new = |codes: Option<&[u32]>, old: usize| match codes {
            Some(codes) => codes.get(old).copied().unwrap_or(ABSENT),
            None => old as u32,
        };
        let bands = self.first_band..self.first_band + self.starts.len();
        let rows = Vec::from_iter(bands.flat_map(|band| {
            let rows = self.band(band).0.iter();
            rows.map(move |&row| new(new_rows, band * BAND_ROWS + usize::from(row)))
        }));
        let columns = Vec::from_iter(
            self.columns
                .iter()
                .map(|&old| new(new_columns, old as usize)),
        );
        let mut block = Self::of(&[(&rows, &columns)])?;
        (0..2).for_each(|side| block.n_left_out[side] += self.n_left_out[side]);
        Ok(block)
    }
}

impl Crosses {
    pub fn extend(&mut self, parts: &[Pairs<'_>], job: &Job) -> Result<()> {
        if parts
            .iter()
            .any(|(rows, columns)| rows.len() != columns.len())
        {
            return Err(Error::Invalid("each row needs a column".into()));
        }
        // The blocks are each too small for the budget to notice.
        self.len += parts.iter().map(|part| part.0.len()).sum::<usize>();
        if self.len > self.granted {
            memory::ensure(6 * self.len, WHAT)?;
            self.granted = self.len + self.len / 8;
        }
        let (mut groups, mut size) = (Vec::<Vec<Pairs<'_>>>::new(), 0);
        for (rows, columns) in parts {
            for part in rows.chunks(BLOCK_PAIRS).zip(columns.chunks(BLOCK_PAIRS)) {
                size += part.0.len();
                match groups.last_mut() {
                    Some(group) if size <= BLOCK_PAIRS => group.push(part),
                    _ => {
                        size = part.0.len();
                        groups.push(vec![part]);
                    }
                }
            }
        }
        let blocks: Vec<Block> = (groups.par_iter())
            .map(|group| job.check().and_then(|()| Block::of(group)))
            .collect::<Result<_>>()?;
        for block in blocks {
            (0..2).for_each(|side| self.n_left_out[side] += block.n_left_out[side]);
            self.blocks.push(block);
        }
        Ok(())
    }

    /// Gives each row, each column, or both a new position, which may be [`ABSENT`].
    pub fn recode(
        &mut self,
        rows: Option<&[u32]>,
        columns: Option<&[u32]>,
        job: &Job,
    ) -> Result<()> {
        self.blocks.par_iter_mut().try_for_each(|block| {
            job.check()?;
            block.recoded(rows, columns).map(|new| *block = new)
        })?;
        self.n_left_out = [0, 1].map(|side| self.blocks.iter().map(|b| b.n_left_out[side]).sum());
        Ok(())
    }

    pub fn table(&self, (n_rows, n_columns): (usize, usize), job: &Job) -> Result<Incidence> {
        check_shape(n_rows, n_columns)?;
        if (self.blocks.iter()).any(|block| block.shape.0 > n_rows || block.shape.1 > n_columns) {
            return Err(Error::Invalid("a pair lies outside the table".into()));
        }
        let mut sizes = vec![0; n_rows.div_ceil(BAND_ROWS)];
        for block in &self.blocks {
            for (size, ends) in sizes[block.first_band..]
                .iter_mut()
                .zip(block.starts.windows(2))
            {
                *size += (ends[1] - ends[0]) as usize;
            }
        }
        let mut items: Vec<u32> = memory::zeroed(sizes.iter().sum(), WHAT)?;
        let mut offsets: Vec<usize> = memory::zeroed(n_rows + 1, WHAT)?;

        let mut rest = &mut items[..];
        let rooms = Vec::from_iter(sizes.iter().map_while(|&size| rest.split_off_mut(..size)));
        let lengths: Vec<usize> = (rooms.into_par_iter())
            .zip(offsets[1..].par_chunks_mut(BAND_ROWS))
            .enumerate()
            .with_max_len(1)
            .map(|(band, (items, ends))| self.sort_band(band, items, ends, job))
            .collect::<Result<_>>()?;

        // Close the gaps that repeated pairs have left.
        let (mut from, mut to) = (0, 0);
        for ((size, length), ends) in sizes
            .iter()
            .zip(lengths)
            .zip(offsets[1..].chunks_mut(BAND_ROWS))
        {
            if from != to {
                items.copy_within(from..from + length, to);
            }
            ends.iter_mut().for_each(|end| *end += to);
            (from, to) = (from + size, to + length);
        }
        items.truncate(to);
        items.shrink_to_fit();
        let rows = SetList::from_valid_parts(offsets, items);
        match bits_are_smaller(n_rows, n_columns, to) {
            true => Incidence::from_sets(rows.view(), n_columns),
            false => Ok(Incidence::from_sorted(rows, n_columns)),
        }
    }

    /// Fills `items` with a band's rows, each ascending and with no repeat, and gives their length.
    fn sort_band(
        &self,
        band: usize,
        items: &mut [u32],
        ends: &mut [usize],
        job: &Job,
    ) -> Result<usize> {
        let parts = Vec::from_iter(self.blocks.iter().map(|block| block.band(band)));
        for (rows, _) in &parts {
            rows.iter().for_each(|&row| ends[usize::from(row)] += 1);
        }
        let mut start = 0;
        for cursor in &mut *ends {
            (*cursor, start) = (start, start + *cursor);
        }
        for (rows, columns) in parts {
            job.check()?;
            for (&row, &column) in rows.iter().zip(columns) {
                let cursor = &mut ends[usize::from(row)];
                items[*cursor] = column;
                *cursor += 1;
            }
        }
        sort_rows(items, ends, 0, job)?;

        let (mut start, mut length) = (0, 0);
        for end in ends {
            let mut last = ABSENT;
            for place in start..*end {
                let item = items[place];
                items[length] = item;
                length += usize::from(item != last);
                last = item;
            }
            (start, *end) = (*end, length);
        }
        Ok(length)
    }
}

/// Sorts the rows that begin at `first`, on all threads: a table of few rows is one band.
fn sort_rows(items: &mut [u32], ends: &[usize], first: usize, job: &Job) -> Result<()> {
    if ends.len() > 1 && items.len() > 4 * BLOCK_PAIRS {
        let (front_ends, back_ends) = ends.split_at(ends.len() / 2);
        let middle = front_ends[front_ends.len() - 1];
        let (front, back) = items.split_at_mut(middle - first);
        let (front, back) = rayon::join(
            || sort_rows(front, front_ends, first, job),
            || sort_rows(back, back_ends, middle, job),
        );
        return front.and(back);
    }
    let mut start = 0;
    for end in ends.iter().map(|end| end - first) {
        match &mut items[start..end] {
            [] | [_] => {}
            row if row.len() <= 8 => sort_short::<8>(row),
            row if row.len() <= 16 => sort_short::<16>(row),
            row if row.len() <= 32 => sort_short::<32>(row),
            row => row.sort_unstable(),
        }
        start = end;
    }
    job.check()
}

/// Sorts by counting the smaller items, with no branch to mispredict. Most baskets are short.
#[inline(always)]
fn sort_short<const N: usize>(row: &mut [u32]) {
    // Columns are below 2^31, and every processor compares signed numbers in vectors.
    let mut items = [i32::MAX; N];
    items[..row.len()].copy_from_slice(bytemuck::cast_slice(row));
    let mut ranks = [0u32; N];
    for &other in &items[..row.len()] {
        for (rank, &item) in ranks.iter_mut().zip(&items) {
            *rank += u32::from(other < item);
        }
    }
    // Equal items have one rank, and leave places that the last item before them fills.
    let mut sorted = [0; N];
    for (&rank, &item) in ranks.iter().zip(&items).take(row.len()) {
        sorted[rank as usize % N] = item as u32;
    }
    let mut largest = 0;
    for (place, item) in row.iter_mut().zip(sorted) {
        largest = item.max(largest);
        *place = largest;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::prelude::*;
    use rand_pcg::Pcg64;

    use super::*;

    #[test]
    fn the_table_holds_the_set_of_its_pairs() {
        for mut random in (0..200).map(Pcg64::seed_from_u64) {
            let shape = (random.random_range(1..20), random.random_range(1..300));
            let len = random.random_range(0..300);
            let mut draw = |len: usize, end: usize| {
                let code = |_| (random.random_range(0..=end) as u32).wrapping_sub(1);
                Vec::from_iter((0..len).map(code))
            };
            let (rows, columns) = (draw(len, shape.0), draw(len, shape.1));
            let (new_rows, cut) = (draw(shape.0, shape.0), len / 3);
            let (table, n_left_out) = Job::run(2, |job| {
                let mut crosses = Crosses::default();
                crosses.extend(&[(&rows[..cut], &columns[..cut])], job)?;
                crosses.extend(&[(&rows[cut..], &columns[cut..])], job)?;
                crosses.recode(Some(&new_rows), None, job)?;
                Ok((crosses.table(shape, job)?, crosses.n_left_out))
            })
            .unwrap();
            let pairs = (rows.iter().zip(columns))
                .filter_map(|(&row, column)| Some((*new_rows.get(row as usize)?, column)))
                .filter(|&(row, column)| row != ABSENT && column != ABSENT);
            assert_eq!(n_left_out[0] + n_left_out[1], len - pairs.clone().count());
            let found = (0..shape.0).flat_map(|row| table.row(row).map(move |at| (row as u32, at)));
            assert!(found.eq(BTreeSet::from_iter(pairs)));
        }
    }
}

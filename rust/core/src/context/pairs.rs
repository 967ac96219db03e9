//! A table from the positions of its ones, which come in batches and in any order.
//!
//! This is a counting sort in two steps. Each block of pairs is sorted by band, a range of rows, as
//! it comes in. At the end each band is gathered from all blocks and sorted by itself, in the cache.

use rayon::prelude::*;

use super::incidence::{bits_are_smaller, check_shape};
use super::{Incidence, SetList};
use crate::{Error, Job, Result, bits, memory};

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

/// The least row, the shape that holds all pairs, and the pairs that are left out.
#[inline(always)]
fn survey(parts: &[Pairs<'_>]) -> (usize, (usize, usize), [usize; 2]) {
    let (mut least, mut n_rows, mut n_columns) = (ABSENT, 0, 0);
    let (mut n_rowless, mut n_left_out) = (0u32, 0u32);
    for &(rows, columns) in parts {
        for (&row, &column) in rows.iter().zip(columns) {
            least = least.min(row);
            // Adding 1 turns ABSENT into 0.
            n_rows = row.wrapping_add(1).max(n_rows);
            n_columns = column.wrapping_add(1).max(n_columns);
            n_rowless += u32::from(row == ABSENT);
            n_left_out += u32::from((row == ABSENT) | (column == ABSENT));
        }
    }
    let n_left_out = [n_rowless as usize, (n_left_out - n_rowless) as usize];
    (
        least as usize,
        (n_rows as usize, n_columns as usize),
        n_left_out,
    )
}

/// Cuts pairs with ascending rows where a band ends.
fn by_band<'a>(mut rows: &'a [u32], mut columns: &'a [u32]) -> impl Iterator<Item = Pairs<'a>> {
    std::iter::from_fn(move || {
        let band = *rows.first()? as usize / BAND_ROWS;
        let len = rows.partition_point(|&row| row as usize / BAND_ROWS == band);
        rows.split_off(..len).zip(columns.split_off(..len))
    })
}

impl Block {
    fn of(parts: &[Pairs<'_>]) -> Result<Self> {
        let (least, shape, n_left_out) = bits::vectorized(
            #[inline(always)]
            || survey(parts),
        );
        let first_band = least.min(shape.0) / BAND_ROWS;
        let band = |row: u32| row as usize / BAND_ROWS - first_band;
        let low = |row: u32| (row as usize % BAND_ROWS) as u16;
        let is_kept = |&(&row, &column): &(&u32, &u32)| (row != ABSENT) & (column != ABSENT);
        // Lines that come object by object are moved a band at a time.
        let in_order = n_left_out == [0, 0] && parts.iter().all(|(rows, _)| rows.is_sorted());

        // Counted two places late, so that filling moves each cursor to its final value.
        let mut starts: Vec<u32> = memory::zeroed(band(shape.0 as u32) + 3, WHAT)?;
        for &(rows, columns) in parts {
            match in_order {
                true => by_band(rows, columns)
                    .for_each(|(rows, _)| starts[band(rows[0]) + 2] += rows.len() as u32),
                false => (rows.iter().zip(columns).filter(is_kept))
                    .for_each(|(&row, _)| starts[band(row) + 2] += 1),
            }
        }
        for index in 2..starts.len() {
            starts[index] += starts[index - 1];
        }
        let len = starts.pop().unwrap_or(0) as usize;
        let mut rows: Vec<u16> = memory::zeroed(len, WHAT)?;
        let mut columns: Vec<u32> = memory::zeroed(len, WHAT)?;
        for &(new_rows, new_columns) in parts {
            if in_order {
                for (new_rows, new_columns) in by_band(new_rows, new_columns) {
                    let cursor = &mut starts[band(new_rows[0]) + 1];
                    let place = *cursor as usize..*cursor as usize + new_rows.len();
                    *cursor = place.end as u32;
                    columns[place.clone()].copy_from_slice(new_columns);
                    (rows[place].iter_mut().zip(new_rows))
                        .for_each(|(kept, &row)| *kept = low(row));
                }
                continue;
            }
            for (&row, &column) in new_rows.iter().zip(new_columns).filter(is_kept) {
                let cursor = &mut starts[band(row) + 1];
                (rows[*cursor as usize], columns[*cursor as usize]) = (low(row), column);
                *cursor += 1;
            }
        }
        Ok(Self {
            first_band,
            starts,
            rows,
            columns,
            shape,
            n_left_out,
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
        let parts = self.blocks.iter().map(|block| block.band(band));
        let parts = Vec::from_iter(parts.filter(|(rows, _)| !rows.is_empty()));
        let follows = |pair: &[(&[u16], &[u32])]| pair[0].0.last() <= pair[1].0.first();
        let mut start = 0;
        if parts.windows(2).all(follows) && parts.iter().all(|(rows, _)| rows.is_sorted()) {
            for (rows, columns) in parts {
                items[start..start + columns.len()].copy_from_slice(columns);
                (rows.iter().zip(start + 1..)).for_each(|(&row, end)| ends[usize::from(row)] = end);
                start += columns.len();
            }
            // An empty row ends where the one before it does.
            (1..ends.len()).for_each(|row| ends[row] = ends[row].max(ends[row - 1]));
        } else {
            for (rows, _) in &parts {
                rows.iter().for_each(|&row| ends[usize::from(row)] += 1);
            }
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
        }
        sort_rows(items, ends, 0, job)?;
        Ok(close_gaps(items, ends))
    }
}

/// Removes the [`ABSENT`] items at the end of each row, and gives the number of the others.
fn close_gaps(items: &mut [u32], ends: &mut [usize]) -> usize {
    let (mut start, mut unmoved, mut n_removed) = (0, 0, 0);
    for end in ends {
        if *end > start && items[*end - 1] == ABSENT {
            let kept = start + items[start..*end].partition_point(|&item| item != ABSENT);
            items.copy_within(unmoved..kept, unmoved - n_removed);
            (unmoved, n_removed) = (*end, n_removed + *end - kept);
        }
        (start, *end) = (*end, *end - n_removed);
    }
    if n_removed > 0 {
        items.copy_within(unmoved.., unmoved - n_removed);
    }
    items.len() - n_removed
}

/// Sorts the rows that begin at `first`, and puts [`ABSENT`] at a row's end for each repeat. It
/// takes all threads, since a table of few rows is one band.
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
    bits::vectorized(
        #[inline(always)]
        || {
            let mut start = 0;
            for end in ends.iter().map(|end| end - first) {
                let (rest, len) = (&mut items[start..], end - start);
                let is_done = match len {
                    ..=16 => sort_short::<16>(rest, len),
                    17..=32 => sort_short::<32>(rest, len),
                    _ => false,
                };
                if !is_done {
                    sort_long(&mut rest[..len]);
                }
                start = end;
            }
        },
    );
    job.check()
}

/// Sorts the first `len` items by counting the smaller ones, with no branch to mispredict. It fails
/// if one is repeated, or if there is no room to work in.
#[inline(always)]
fn sort_short<const N: usize>(items: &mut [u32], len: usize) -> bool {
    let Some(room) = items.get_mut(..=N) else {
        return false;
    };
    // Columns are below 2^31, and every processor compares signed numbers in vectors.
    let mut row = [0; N];
    for index in 0..N {
        let padding = if (index as i32) < len as i32 {
            0
        } else {
            i32::MAX
        };
        row[index] = room[index] as i32 | padding;
    }
    let mut ranks = [0u32; N];
    for other in row {
        for index in 0..N {
            ranks[index] += u32::from(other < row[index]);
        }
    }
    // All the padding has the rank `len`, and equal items would make the sum smaller.
    if ranks.iter().sum::<u32>() as usize != len * len.saturating_sub(1) / 2 + (N - len) * len {
        return false;
    }
    let next = room[len];
    for index in 0..N {
        room[(ranks[index] as usize).min(N)] = row[index] as u32;
    }
    room[len] = next;
    true
}

#[inline(never)]
fn sort_long(row: &mut [u32]) {
    row.sort_unstable();
    let (mut len, mut last) = (0, ABSENT);
    for place in 0..row.len() {
        let item = row[place];
        row[len] = item;
        len += usize::from(item != last);
        last = item;
    }
    row[len..].fill(ABSENT);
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
            let (mut rows, mut columns) = (draw(len, shape.0), draw(len, shape.1));
            if len % 2 == 0 {
                (rows.iter_mut().chain(&mut columns))
                    .for_each(|code| *code = code.wrapping_add(1).saturating_sub(1));
                rows.sort_unstable();
            }
            let cut = len / 3;
            let new_rows = match len % 4 {
                0 => Vec::from_iter(0..shape.0 as u32),
                _ => draw(shape.0, shape.0),
            };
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

//! Questions about the objects of one set of attributes, asked of the whole context.

use bytemuck::cast_slice;

use crate::bits::{self, BLOCK_BITS, BitMatrix, Block, vectorized};
use crate::context::Storage;
use crate::{Context, Incidence, Job, Result, SetList, memory};

/// A column is kept as bits if at least one in so many objects has it.
const BITS_FROM: usize = 256;

/// Some attributes, numbered rarest first. The rare ones are lists of objects, and the others bits.
/// Each set that is asked about is ascending.
pub(crate) struct Columns {
    lists: SetList,
    bits: BitMatrix,
    /// For each object, a Bloom filter of the rare attributes that it has.
    signatures: Vec<u64>,
    /// For each `k`, a bound on the numbers of the objects that have `k` attributes or more. In a
    /// sparse table the longest rows come first, so a large set is looked for in few.
    ends: Vec<usize>,
}

impl Columns {
    /// `attributes` are in order of rising support.
    pub fn new(context: &Context, attributes: &[u32], job: &Job) -> Result<Self> {
        let n_objects = context.n_objects();
        let (columns, ends) = match context.rows().storage() {
            Storage::Bits(_) => {
                let ends = vec![n_objects; attributes.len() + 1];
                (context.columns()?.select_rows(attributes)?, ends)
            }
            Storage::Lists(rows) => {
                let rows = (rows.view()).renumbered(attributes, context.n_attributes(), 0, job)?;
                let (rows, ends) = longest_first(&rows, attributes.len())?;
                let columns = rows.view().par_transposed(attributes.len(), job)?;
                (Incidence::from_sorted(columns, n_objects), ends)
            }
        };
        let is_rare = |&support: &u32| (support as usize) < n_objects / BITS_FROM;
        let ids = Vec::from_iter(0..attributes.len() as u32);
        let (rare, common) = ids.split_at(columns.row_sizes().partition_point(is_rare));
        let lists = columns.select_rows(rare)?.into_lists()?;
        let mut signatures = memory::zeroed(n_objects, "the objects' signatures")?;
        for (id, objects) in lists.iter().enumerate() {
            for &object in objects {
                signatures[object as usize] |= 1 << (id % 64);
            }
        }
        let mut bits = BitMatrix::zeros(common.len(), n_objects.next_multiple_of(BLOCK_BITS))?;
        for (row, &attribute) in common.iter().enumerate() {
            let row = bits.row_mut(row);
            match columns.storage() {
                Storage::Bits(all) => {
                    row[..all.row_words()].copy_from_slice(all.row(attribute as usize))
                }
                Storage::Lists(all) => {
                    for &object in all.get(attribute as usize) {
                        bits::insert(row, object as usize);
                    }
                }
            }
        }
        Ok(Self {
            lists,
            bits,
            signatures,
            ends,
        })
    }

    #[inline(always)]
    fn is_rare(&self, id: u32) -> bool {
        (id as usize) < self.lists.len()
    }

    #[inline(always)]
    fn blocks(&self, id: u32) -> &[Block] {
        cast_slice(self.bits.row(id as usize - self.lists.len()))
    }

    /// The blocks that can hold an object with `size` attributes.
    #[inline(always)]
    fn first_blocks(&self, id: u32, size: usize) -> &[Block] {
        &self.blocks(id)[..self.ends[size].div_ceil(BLOCK_BITS)]
    }

    #[inline(always)]
    fn has(&self, object: u32, id: u32) -> bool {
        if self.is_rare(id) {
            self.signatures[object as usize] >> (id % 64) & 1 != 0
                && self.lists.get(id as usize).binary_search(&object).is_ok()
        } else {
            self.bits
                .get(id as usize - self.lists.len(), object as usize)
        }
    }

    /// The objects of the rare attribute `rarest` that have all of `others`.
    #[inline(always)]
    fn objects(
        &self,
        rarest: u32,
        others: impl Iterator<Item = u32> + Clone,
    ) -> impl Iterator<Item = u32> {
        let rare = others.clone().take_while(|&id| self.is_rare(id));
        let signature = rare.fold(0, |signature, id| signature | 1 << (id % 64));
        let end = self.ends[1 + others.clone().count()];
        let objects = self.lists.get(rarest as usize).iter().copied();
        let objects = objects.take_while(move |&object| (object as usize) < end);
        objects.filter(move |&object| {
            (signature == 0 || signature & !self.signatures[object as usize] == 0)
                && others.clone().all(|id| self.has(object, id))
        })
    }

    /// The number of objects that have all of a set, which is not empty.
    pub fn support(&self, set: &[u32]) -> u64 {
        if self.is_rare(set[0]) {
            return self.objects(set[0], set[1..].iter().copied()).count() as u64;
        }
        vectorized(
            #[inline(always)]
            || {
                let mut counts = Block::EMPTY;
                for (place, &(mut objects)) in
                    self.first_blocks(set[0], set.len()).iter().enumerate()
                {
                    for &id in &set[1..] {
                        objects = objects & self.blocks(id)[place];
                    }
                    counts = counts + objects.counts();
                }
                counts.sum()
            },
        )
    }

    /// Whether, for each of the `untested` members of `set`, some object has all of `set` but it.
    #[inline(always)]
    pub fn have_critical_objects(&self, set: &[u32], untested: &mut Vec<u32>) -> bool {
        if untested.is_empty() {
            return true;
        }
        if !self.is_rare(set[0]) {
            return self.have_critical_objects_as_bits(set, untested);
        }
        for &left_out in untested.iter().rev() {
            let mut others = set.iter().copied().filter(|&id| id != left_out);
            let is_critical = |object| !self.has(object, left_out);
            let is_found = match others.next() {
                Some(rarest) if self.is_rare(rarest) => {
                    self.objects(rarest, others).any(is_critical)
                }
                _ => self.any_object(&set[1..], is_critical),
            };
            if !is_found {
                return false;
            }
        }
        true
    }

    /// Whether an object that has all of some `common` attributes passes `test`.
    #[inline(always)]
    fn any_object(&self, common: &[u32], test: impl Fn(u32) -> bool) -> bool {
        for (place, &(mut objects)) in self
            .first_blocks(common[0], common.len())
            .iter()
            .enumerate()
        {
            for &id in &common[1..] {
                objects = objects & self.blocks(id)[place];
            }
            if !objects.is_empty()
                && bits::members(&objects.0).any(|bit| test((place * BLOCK_BITS) as u32 + bit))
            {
                return true;
            }
        }
        false
    }

    /// One pass serves all members: it finds the objects that lack exactly one.
    #[inline(always)]
    fn have_critical_objects_as_bits(&self, set: &[u32], untested: &mut Vec<u32>) -> bool {
        let firsts = self
            .first_blocks(set[0], set.len() - 1)
            .iter()
            .zip(self.blocks(set[1]));
        for (place, (&first, &second)) in firsts.enumerate() {
            let (mut lack_none, mut lack_one) = (first & second, first ^ second);
            for &id in &set[2..] {
                let objects = self.blocks(id)[place];
                lack_one = lack_one & objects | lack_none & !objects;
                lack_none = lack_none & objects;
            }
            if lack_one.is_empty() {
                continue;
            }
            let mut n_left = 0;
            for index in 0..untested.len() {
                let id = untested[index];
                untested[n_left] = id;
                n_left += usize::from((lack_one & !self.blocks(id)[place]).is_empty());
            }
            untested.truncate(n_left);
            if n_left == 0 {
                return true;
            }
        }
        false
    }
}

/// The rows in order of falling size, and for each size up to `most` the number that reach it.
fn longest_first(rows: &SetList, most: usize) -> Result<(SetList, Vec<usize>)> {
    const WHAT: &str = "the sorted rows";
    // First the number of rows of each size, and then where the next such row and its items go.
    let mut cursors: Vec<[usize; 2]> = memory::zeroed(most + 1, WHAT)?;
    rows.iter().for_each(|row| cursors[row.len()][0] += 1);
    let mut next = [0, 0];
    for (size, cursor) in cursors.iter_mut().enumerate().rev() {
        (*cursor, next) = (next, [next[0] + cursor[0], next[1] + cursor[0] * size]);
    }
    let mut offsets: Vec<usize> = memory::zeroed(rows.len() + 1, WHAT)?;
    let mut items: Vec<u32> = memory::zeroed(rows.items().len(), WHAT)?;
    for row in rows.iter() {
        let [place, start] = &mut cursors[row.len()];
        items[*start..][..row.len()].copy_from_slice(row);
        (*place, *start) = (*place + 1, *start + row.len());
        offsets[*place] = *start;
    }
    let ends = cursors.iter().map(|cursor| cursor[0]).collect();
    Ok((SetList::from_valid_parts(offsets, items), ends))
}

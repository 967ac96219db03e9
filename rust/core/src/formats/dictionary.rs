//! Dictionary encoding: each distinct text gets a number, in order of first appearance.

use std::cmp::Ordering;
use std::hash::BuildHasher;
use std::ops::Range;

use crate::context::MAX_SIDE;
use crate::job::check_pass;
use crate::{Error, Result, memory};

const WHAT: &str = "the list of distinct names";
/// How many look-ups share their waits for memory.
pub(super) const AT_A_TIME: usize = 256;

/// Byte strings, end to end.
#[derive(Debug, Default)]
pub struct Texts {
    bytes: Vec<u8>,
    len: usize,
    /// The length of every text, if they are binary numbers or the like. Otherwise 0.
    width: usize,
    ends: Vec<usize>,
}

impl Texts {
    pub(super) fn of_width(width: usize) -> Self {
        Self {
            width,
            ..Self::default()
        }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn get(&self, id: usize) -> &[u8] {
        &self.bytes[self.place(id)]
    }

    #[inline(always)]
    pub(super) fn key(&self, id: usize) -> Key<'_> {
        Key::within(&self.bytes, self.place(id))
    }

    #[inline(always)]
    fn place(&self, id: usize) -> Range<usize> {
        match self.width {
            0 => id.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[id],
            width => id * width..(id + 1) * width,
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.len()).map(|id| self.get(id))
    }

    #[inline]
    pub(super) fn push(&mut self, text: &[u8]) -> Result<u32> {
        if self.len() == MAX_SIDE {
            return Err(Error::Invalid(format!(
                "the distinct texts are past the limit of {MAX_SIDE}"
            )));
        }
        memory::reserve(&mut self.bytes, text.len(), WHAT)?;
        self.bytes.extend_from_slice(text);
        if self.width == 0 {
            memory::reserve(&mut self.ends, 1, WHAT)?;
            self.ends.push(self.bytes.len());
        }
        self.len += 1;
        Ok(self.len as u32 - 1)
    }

    /// The texts that are no plain identifiers, as `17`, `#A17b` and `order 17` are.
    pub fn words(&self) -> impl Iterator<Item = &[u8]> {
        self.iter().filter(|text| {
            let ends_in_digit = text.last().is_some_and(u8::is_ascii_digit);
            let is_plain = |&byte: &u8| match byte {
                b'\'' | b'!' => false,
                b' ' => ends_in_digit,
                _ => byte.is_ascii_graphic(),
            };
            !(text.iter().all(is_plain) && (ends_in_digit || text.iter().any(u8::is_ascii_digit)))
        })
    }
}

/// A text with its first 16 bytes as a number, which tells short texts apart in one step.
#[derive(Clone, Copy)]
pub(super) struct Key<'a> {
    pub text: &'a [u8],
    head: u128,
}

impl<'a> Key<'a> {
    #[inline(always)]
    pub fn of(text: &'a [u8]) -> Self {
        let (mut head, length) = ([0; 16], text.len().min(16));
        head[..length].copy_from_slice(&text[..length]);
        let head = u128::from_le_bytes(head);
        Self { text, head }
    }

    /// Reads past the text's end where it can, since a branch on the length would mispredict.
    #[inline(always)]
    pub fn within(bytes: &'a [u8], place: Range<usize>) -> Self {
        let text = &bytes[place.clone()];
        match bytes[place.start..].first_chunk() {
            Some(&head) if !text.is_empty() => {
                let head = u128::from_le_bytes(head) & u128::MAX >> (128 - 8 * text.len().min(16));
                Self { text, head }
            }
            _ => Self::of(text),
        }
    }

    /// The value of up to seven digits with no leading zero.
    #[inline(always)]
    fn short_number(&self) -> Option<usize> {
        const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
        let (word, length) = (self.head as u64, self.text.len());
        if !(1..8).contains(&length) || (word as u8 == b'0' && length > 1) {
            return None;
        }
        // Shifting puts zeros in front. Adding 0x76 carries any byte above 9 into its top bit.
        let digits = (word ^ (EACH_BYTE * u64::from(b'0'))) << (64 - 8 * length);
        let not_digits = (digits | digits.wrapping_add(EACH_BYTE * 0x76)) & (EACH_BYTE * 0x80);
        (not_digits == 0).then(|| decimal_value(digits))
    }
}

impl PartialEq for Key<'_> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        (self.head, self.text.len()) == (other.head, other.text.len())
            && (self.text.len() <= 16 || self.text == other.text)
    }
}

#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Slot {
    hash: u32,
    /// One more than the text's id, or 0 if the slot is free.
    entry: u32,
}

pub(super) struct Dictionary {
    pub texts: Texts,
    /// Open addressing with linear probing. `hashbrown` cannot fetch ahead, and waiting for memory
    /// took most of its time on a long table.
    slots: Vec<Slot>,
    n_hashed: usize,
    /// While texts come in ascending order, a larger one is new, and so none needs a slot yet.
    is_ascending: bool,
    /// One more than the id of the last of them.
    largest: u32,
    /// Seeded at random, so that no file can fill one bucket.
    hasher: foldhash::quality::RandomState,
    /// Small numbers need no hashing: one more than the id of each, or 0 if it is not yet seen.
    by_number: Vec<u32>,
    /// The number that `by_number` starts with. Binary numbers lie around the first that is seen.
    least_number: u64,
    /// The same for texts of one byte, which are most cells of a cross table.
    by_byte: [u32; 256],
}

impl Dictionary {
    pub fn for_file_of(n_bytes: usize) -> Result<Self> {
        Self::new(0, (n_bytes / 4).min(10_000_000))
    }

    /// For texts of one `width`, or of any if that is 0. A range of `n_numbers` needs no hashing.
    pub fn new(width: usize, n_numbers: usize) -> Result<Self> {
        Ok(Self {
            texts: Texts::of_width(width),
            slots: memory::zeroed(16, WHAT)?,
            n_hashed: 0,
            is_ascending: true,
            largest: 0,
            least_number: 0,
            hasher: foldhash::quality::RandomState::default(),
            by_number: memory::zeroed(n_numbers, WHAT)?,
            by_byte: [0; 256],
        })
    }

    /// A text's place in `by_number`, if it has one.
    #[inline(always)]
    fn number(&self, key: Key<'_>) -> Option<usize> {
        let number = match self.texts.width {
            0 => key.short_number()?,
            1..=8 => usize::try_from((key.head as u64).wrapping_sub(self.least_number)).ok()?,
            _ => return None,
        };
        (number < self.by_number.len()).then_some(number)
    }

    /// The id of a text that has been seen. While texts ascend, only [`Dictionary::id`] finds them.
    #[inline(always)]
    pub fn find(&self, key: Key<'_>) -> Option<u32> {
        let entry = match self.number(key) {
            Some(number) => self.by_number[number],
            None => self.slots[self.probe(self.hash(key), |id| self.texts.key(id) == key)].entry,
        };
        entry.checked_sub(1)
    }

    /// The same for up to [`AT_A_TIME`] texts, in steps whose cache misses overlap.
    pub fn find_all(&self, keys: &[Key<'_>], found: &mut [Option<u32>; AT_A_TIME]) {
        let hashes = self.prefetch(keys.iter().copied());
        for ((id, &key), hash) in found.iter_mut().zip(keys).zip(hashes) {
            let entry = match self.number(key) {
                Some(number) => self.by_number[number],
                None => self.slots[self.probe(hash, |_| true)].entry,
            };
            *id = entry.checked_sub(1);
        }
        let ids = found[..keys.len()].iter().flatten();
        let firsts = ids.filter_map(|&id| self.texts.get(id as usize).first());
        std::hint::black_box(firsts.fold(0, |all, byte| all | byte));
        for (id, &key) in found.iter_mut().zip(keys) {
            if id.is_some_and(|id| self.texts.key(id as usize) != key) {
                *id = self.find(key);
            }
        }
    }

    /// The id of a text of one byte that has been seen.
    #[inline(always)]
    pub fn find_byte(&self, byte: u8) -> Option<u32> {
        self.by_byte[usize::from(byte)].checked_sub(1)
    }

    /// The same, but it finds only the small numbers, which need no hashing.
    #[inline(always)]
    pub fn find_number(&self, key: Key<'_>) -> Option<u32> {
        self.by_number[self.number(key)?].checked_sub(1)
    }

    /// [`Dictionary::find_number`] for binary numbers, with nothing left to decide for each.
    #[inline(always)]
    pub fn binary_numbers(&self) -> impl Fn(Key<'_>) -> Option<u32> + use<'_> {
        let (entries, least) = (&self.by_number[..], self.least_number);
        move |key| {
            let number = usize::try_from((key.head as u64).wrapping_sub(least)).ok()?;
            entries.get(number)?.checked_sub(1)
        }
    }

    /// The id of a text, which is added if it is new.
    #[inline(always)]
    pub fn id(&mut self, key: Key<'_>) -> Result<u32> {
        if self.texts.is_empty() && self.texts.width > 0 {
            self.least_number = (key.head as u64).saturating_sub(self.by_number.len() as u64 / 2);
        }
        match self.number(key) {
            Some(number) => self.id_of_number(key.text, number),
            None => self.hashed_id(key),
        }
    }

    /// The same for up to seven digits with no leading zero, whose place is `number`.
    #[inline(always)]
    pub fn id_of_number(&mut self, text: &[u8], number: usize) -> Result<u32> {
        match self.by_number.get(number) {
            None => return self.hashed_id(Key::of(text)),
            Some(0) => self.by_number[number] = self.add(text)?,
            Some(_) => {}
        }
        Ok(self.by_number[number] - 1)
    }

    /// Loads the slots of up to [`AT_A_TIME`] texts, and gives their hashes.
    #[inline(always)]
    pub fn prefetch<'a>(&self, keys: impl ExactSizeIterator<Item = Key<'a>>) -> [u32; AT_A_TIME] {
        let (mut hashes, len) = ([0; AT_A_TIME], keys.len());
        if self.n_hashed > 0 {
            (hashes.iter_mut().zip(keys)).for_each(|(hash, key)| *hash = self.hash(key));
            // With nothing between the loads, their cache misses overlap.
            let entries = hashes[..len]
                .iter()
                .map(|&hash| self.slots[self.home(hash)].entry);
            std::hint::black_box(entries.fold(0, |all, entry| all | entry));
        }
        hashes
    }

    /// Gives one more than the new id.
    fn add(&mut self, text: &[u8]) -> Result<u32> {
        let entry = self.texts.push(text)? + 1;
        if let [byte] = *text {
            self.by_byte[usize::from(byte)] = entry;
        }
        Ok(entry)
    }

    #[inline(always)]
    fn hashed_id(&mut self, key: Key<'_>) -> Result<u32> {
        if self.is_ascending
            && let Some(id) = self.ascending_id(key)?
        {
            return Ok(id);
        }
        let hash = self.hash(key);
        let at = self.probe(hash, |id| self.texts.key(id) == key);
        if let Some(id) = self.slots[at].entry.checked_sub(1) {
            return Ok(id);
        }
        let entry = self.add(key.text)?;
        self.fill(at, Slot { hash, entry })?;
        Ok(entry - 1)
    }

    /// The id of a text that is not below the last one. Any other gives all texts their slots.
    #[inline(never)]
    fn ascending_id(&mut self, key: Key<'_>) -> Result<Option<u32>> {
        let last = (self.largest.checked_sub(1)).map(|id| self.texts.key(id as usize));
        let order = last.map_or(Ordering::Greater, |last| match self.texts.width {
            1..=8 => key.head.cmp(&last.head),
            _ => (key.text.len(), key.text).cmp(&(last.text.len(), last.text)),
        });
        if order.is_gt() {
            self.largest = self.add(key.text)?;
        }
        if order.is_ge() {
            return Ok(Some(self.largest - 1));
        }
        self.is_ascending = false;
        for id in 0..self.texts.len() {
            check_pass(id)?;
            let key = self.texts.key(id);
            if self.number(key).is_none() {
                let (hash, entry) = (self.hash(key), id as u32 + 1);
                self.fill(self.probe(hash, |_| false), Slot { hash, entry })?;
            }
        }
        Ok(None)
    }

    #[inline(always)]
    fn fill(&mut self, at: usize, slot: Slot) -> Result<()> {
        self.slots[at] = slot;
        self.n_hashed += 1;
        // A small table stays sparse, which makes it quick. A large one saves memory.
        let eighths = if self.slots.len() < 1 << 18 { 2 } else { 5 };
        if self.n_hashed > self.slots.len() / 8 * eighths {
            self.grow()?;
        }
        Ok(())
    }

    /// The first slot with this hash whose id `is_wanted`, or else the free one where it belongs.
    #[inline(always)]
    fn probe(&self, hash: u32, is_wanted: impl Fn(usize) -> bool) -> usize {
        let mut at = self.home(hash);
        while let slot @ Slot { entry: 1.., .. } = self.slots[at] {
            if slot.hash == hash && is_wanted(slot.entry as usize - 1) {
                break;
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
        at
    }

    #[inline(always)]
    fn hash(&self, key: Key<'_>) -> u32 {
        match key.text.len() {
            ..=16 => self.hasher.hash_one(key.head) as u32,
            _ => self.hasher.hash_one(key.text) as u32,
        }
    }

    /// The slot at which a search starts: the top bits of the hash, so that growing writes the new
    /// slots in order.
    #[inline(always)]
    fn home(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.slots.len() as u64) >> 32) as usize
    }

    #[cold]
    fn grow(&mut self) -> Result<()> {
        let larger = memory::zeroed(2 * self.slots.len(), WHAT)?;
        let old = std::mem::replace(&mut self.slots, larger);
        for slot in old.into_iter().filter(|slot| slot.entry > 0) {
            let at = self.probe(slot.hash, |_| false);
            self.slots[at] = slot;
        }
        Ok(())
    }
}

/// The number with one digit in each byte. Neighbours join into numbers of 2, 4 and 8 digits.
#[inline(always)]
pub(super) fn decimal_value(mut digits: u64) -> usize {
    digits = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    digits = (digits * 100 + (digits >> 16)) & 0x0000_ffff_0000_ffff;
    ((digits * 10_000 + (digits >> 32)) & 0xffff_ffff) as usize
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use rand::prelude::*;
    use rand_pcg::Pcg64;

    use super::*;

    #[test]
    fn ids_are_in_order_of_first_appearance() {
        let mut random = Pcg64::seed_from_u64(0);
        let mut dictionary = Dictionary::for_file_of(4000).unwrap();
        let mut expected = HashMap::new();
        for text in [b"xb", b"xc", b"xc", b"xa", b"xb"] {
            let next = expected.len() as u32;
            let id = dictionary.id(Key::of(text)).unwrap();
            assert_eq!(id, *expected.entry(text.to_vec()).or_insert(next));
        }
        for _ in 0..50_000 {
            // Texts that differ in one byte, at any place, or only in their length.
            let mut text = vec![*b"01a\0".choose(&mut random).unwrap(); random.random_range(0..24)];
            if let Some(byte) = text.choose_mut(&mut random) {
                *byte = *b"/019:\xb1".choose(&mut random).unwrap();
            }
            let next = expected.len() as u32;
            let padded = [&text[..], &[b'1'; 16]].concat();
            let found = dictionary.find(Key::within(&padded, 0..text.len()));
            assert_eq!(found, expected.get(&text).copied());
            let mut all = [None; AT_A_TIME];
            dictionary.find_all(&[Key::of(&text)], &mut all);
            assert_eq!(all[0], found);
            if let [byte] = text[..] {
                assert_eq!(dictionary.find_byte(byte), found);
            }
            let as_number = dictionary.find_number(Key::of(&text));
            assert!(as_number.is_none() || as_number == found);
            let id = dictionary.id(Key::of(&text)).unwrap();
            assert_eq!(dictionary.texts.get(id as usize), text);
            assert_eq!(id, *expected.entry(text).or_insert(next));
        }
    }
}

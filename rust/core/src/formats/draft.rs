//! Dictionary encoding on all threads.
//!
//! Pieces of a column are looked up in parallel, in a dictionary that does not change meanwhile.
//! One thread then adds the texts that were not found, in order, so that no code depends on the
//! threads.

use super::dictionary::{AT_A_TIME, Dictionary, Key, Texts};
use crate::{Result, memory};

const WHAT: &str = "the codes of these cells";
/// Codes from here on are positions among the new texts.
const NEW: u32 = 1 << 31;

/// The codes of some cells, with gaps for the texts that the dictionary lacked.
pub struct Draft {
    codes: Vec<u32>,
    new_texts: Texts,
    /// The ids of the new texts, once they are added.
    new_ids: Vec<u32>,
    /// If a code stands for a run of equal cells: whether each cell begins one.
    is_head: Vec<bool>,
}

impl Draft {
    /// Looks up `len` cells. `quick` gives the code of a cell that needs no hashing.
    #[inline(always)]
    pub fn of<'a>(
        len: usize,
        dictionary: &Dictionary,
        quick: impl Fn(usize) -> Option<u32>,
        key: impl Fn(usize) -> Key<'a>,
    ) -> Result<Self> {
        let mut draft = Self {
            codes: memory::zeroed(len, WHAT)?,
            new_texts: Texts::of_width(dictionary.texts.width()),
            new_ids: Vec::new(),
            is_head: Vec::new(),
        };
        let (mut others, mut runs, mut keys) = ([0; AT_A_TIME], [0; AT_A_TIME], Vec::new());
        let mut found = [None; AT_A_TIME];
        for start in (0..len).step_by(AT_A_TIME) {
            let codes = &mut draft.codes[start..len.min(start + AT_A_TIME)];
            for (code, index) in codes.iter_mut().zip(start..) {
                *code = quick(index).unwrap_or(NEW);
            }
            if !codes.iter().fold(false, |any, &code| any | (code == NEW)) {
                continue;
            }
            let mut n_others = 0;
            for (&code, index) in codes.iter().zip(start..) {
                others[n_others % AT_A_TIME] = index;
                n_others += usize::from(code == NEW);
            }
            // A sorted column repeats each text in a run.
            keys.clear();
            for (run, &index) in runs.iter_mut().zip(&others[..n_others]) {
                let key = key(index);
                if keys.last() != Some(&key) {
                    keys.push(key);
                }
                *run = keys.len() - 1;
            }
            dictionary.find_all(&keys, &mut found);
            for (id, key) in found.iter_mut().zip(&keys) {
                if id.is_none() {
                    *id = Some(NEW + draft.new_texts.push(key.text)?);
                }
            }
            for (&run, &index) in runs.iter().zip(&others[..n_others]) {
                draft.codes[index] = found[run].unwrap_or(0);
            }
        }
        Ok(draft)
    }

    /// The same for a sorted column, in which only the first cell of each run is looked up.
    #[inline(always)]
    pub fn of_runs<'a>(
        len: usize,
        dictionary: &Dictionary,
        is_repeat: impl Fn(usize) -> bool,
        quick: &dyn Fn(usize) -> Option<u32>,
        key: &dyn Fn(usize) -> Key<'a>,
    ) -> Result<Self> {
        let mut is_head = vec![true; len];
        (1..len).for_each(|index| is_head[index] = !is_repeat(index));
        Self::of_heads(is_head, dictionary, quick, key)
    }

    #[inline(never)]
    fn of_heads<'a>(
        is_head: Vec<bool>,
        dictionary: &Dictionary,
        quick: &dyn Fn(usize) -> Option<u32>,
        key: &dyn Fn(usize) -> Key<'a>,
    ) -> Result<Self> {
        let n_runs = is_head.iter().filter(|&&is_head| is_head).count();
        let (mut heads, mut run) = (vec![0; n_runs + 1], 0);
        for (index, &is_head) in is_head.iter().enumerate() {
            heads[run] = index;
            run += usize::from(is_head);
        }
        let draft = Self::of(
            n_runs,
            dictionary,
            |run| quick(heads[run]),
            |run| key(heads[run]),
        )?;
        Ok(Self { is_head, ..draft })
    }

    /// The one step that is serial. Call it on a column's drafts in order.
    pub fn add_to(&mut self, dictionary: &mut Dictionary) -> Result<()> {
        let texts = std::mem::take(&mut self.new_texts);
        self.new_ids = memory::zeroed(texts.len(), WHAT)?;
        for (index, id) in self.new_ids.iter_mut().enumerate() {
            if index % AT_A_TIME == 0 {
                let next = (index..texts.len()).take(AT_A_TIME);
                dictionary.prefetch(next.map(|index| texts.key(index)));
            }
            *id = dictionary.id(texts.key(index))?;
        }
        Ok(())
    }

    /// The codes, after [`Draft::add_to`].
    pub fn into_codes(mut self) -> Vec<u32> {
        if !self.new_ids.is_empty() {
            for code in &mut self.codes {
                if let Some(&id) = self.new_ids.get(code.wrapping_sub(NEW) as usize) {
                    *code = id;
                }
            }
        }
        if self.is_head.is_empty() {
            return self.codes;
        }
        let mut n_runs = 0;
        Vec::from_iter(self.is_head.iter().map(|&is_head| {
            n_runs += usize::from(is_head);
            self.codes[n_runs - 1]
        }))
    }
}

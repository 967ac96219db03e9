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
        };
        let (mut others, mut runs, mut keys) = ([0; AT_A_TIME], [0; AT_A_TIME], Vec::new());
        let mut found = [None; AT_A_TIME];
        for start in (0..len).step_by(AT_A_TIME) {
            let mut n_others = 0;
            for (code, index) in draft.codes[start..]
                .iter_mut()
                .zip(start..start + AT_A_TIME)
            {
                let known = quick(index);
                *code = known.unwrap_or(0);
                others[n_others % AT_A_TIME] = index;
                n_others += usize::from(known.is_none());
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
            if keys.is_empty() {
                continue;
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
                *code = *self
                    .new_ids
                    .get(code.wrapping_sub(NEW) as usize)
                    .unwrap_or(code);
            }
        }
        self.codes
    }
}

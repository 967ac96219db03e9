//! The conditions that conjunctions are made of.
//!
//! A column is cut into bins, and a condition is a range of neighbouring bins, or what lies outside
//! one. An object then costs one entry for each column, however many thresholds the column has.

use std::ops::Range;
use std::sync::OnceLock;

use crate::context::Sets;
use crate::{Error, Incidence, Job, Result, SetList, bits, memory};

const WHAT: &str = "the conditions";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    /// Neighbouring conditions with nested extents, such as `age>=30` and `age>=40`, share this.
    pub chain: usize,
    pub bins: Range<usize>,
    /// A further bin that counts as part of the range: that of the missing cells.
    pub extra_bin: Option<usize>,
    /// Whether the condition holds for the objects that are in none of these bins.
    pub is_negated: bool,
}

impl Condition {
    fn all_bins(&self) -> impl Iterator<Item = usize> {
        self.bins.clone().chain(self.extra_bin)
    }
}

/// Conditions on a set of objects. No object is in two bins of one condition.
pub struct Conditions {
    n_objects: usize,
    /// The objects of each bin.
    bins: SetList,
    list: Vec<Condition>,
    /// Each is built when it is first needed. Most never are.
    extents: Vec<OnceLock<Vec<u64>>>,
}

impl Conditions {
    pub fn new(n_objects: usize, bins: SetList, list: Vec<Condition>) -> Result<Self> {
        let is_valid = |condition: &Condition| {
            !condition.bins.is_empty() && condition.all_bins().all(|bin| bin < bins.len())
        };
        if !list.iter().all(is_valid) {
            return Err(Error::Invalid("a condition names an unknown bin".into()));
        }
        crate::context::check_indices(bins.items(), n_objects)?;
        let extents = list.iter().map(|_| OnceLock::new()).collect();
        Ok(Self {
            n_objects,
            bins,
            list,
            extents,
        })
    }

    /// One condition for each attribute. Neighbouring attributes with nested extents, as thresholds
    /// on a number give, share their bins.
    pub fn of_attributes(table: &Incidence, job: &Job) -> Result<Self> {
        let inner = inner_neighbours(table, job)?;
        let (mut rows, mut row, mut kept) = (SetList::default(), Vec::new(), Vec::new());
        for object in 0..table.n_rows() {
            job.check()?;
            row.clear();
            row.extend(table.row(object));
            kept.clear();
            for (place, &attribute) in row.iter().enumerate() {
                let around = &row[place.saturating_sub(1)..row.len().min(place + 2)];
                if !inner[attribute as usize].is_some_and(|inner| around.contains(&inner)) {
                    kept.push(attribute);
                }
            }
            rows.push(&kept)?;
        }
        let mut list = Vec::from_iter((0..inner.len()).map(|bin| Condition {
            chain: bin,
            bins: bin..bin + 1,
            extra_bin: None,
            is_negated: false,
        }));
        for right in 1..inner.len() {
            if inner[right] == Some(right as u32 - 1) {
                list[right].bins.start = list[right - 1].bins.start;
                list[right].chain = list[right - 1].chain;
            }
        }
        for right in (1..inner.len()).rev() {
            if inner[right - 1] == Some(right as u32) {
                list[right - 1].bins.end = list[right].bins.end;
                list[right - 1].chain = list[right].chain;
            }
        }
        Self::new(table.n_rows(), rows.view().transposed(inner.len())?, list)
    }

    pub fn n_objects(&self) -> usize {
        self.n_objects
    }

    pub(crate) fn list(&self) -> &[Condition] {
        &self.list
    }

    pub(crate) fn bins(&self) -> Sets<'_> {
        self.bins.view()
    }

    /// The number of objects that meet a condition.
    pub(crate) fn support(&self, condition: usize) -> usize {
        let condition = &self.list[condition];
        let inside: usize = condition.all_bins().map(|b| self.bins.get(b).len()).sum();
        [inside, self.n_objects - inside][usize::from(condition.is_negated)]
    }

    /// The objects that meet a condition, as bits.
    pub(crate) fn extent(&self, condition: usize) -> Result<&[u64]> {
        if let Some(extent) = self.extents[condition].get() {
            return Ok(extent);
        }
        let mut extent: Vec<u64> = memory::zeroed(bits::words_for(self.n_objects), WHAT)?;
        let (kept, condition) = (&self.extents[condition], &self.list[condition]);
        if condition.is_negated {
            extent.copy_from_slice(&bits::full(self.n_objects));
        }
        for &object in condition.all_bins().flat_map(|bin| self.bins.get(bin)) {
            extent[object as usize / 64] ^= 1 << (object % 64);
        }
        Ok(kept.get_or_init(|| extent))
    }

    /// The objects that meet all of a conjunction, as bits.
    pub(crate) fn common_extent(&self, conjunction: &[u32]) -> Result<Vec<u64>> {
        let mut extent = bits::full(self.n_objects);
        for &condition in conjunction {
            bits::intersect(&mut extent, self.extent(condition as usize)?);
        }
        Ok(extent)
    }
}

/// For each attribute, the next or the previous one, if that one's extent lies in its own.
/// Of two equal attributes only the first names the other, so the links form no cycle.
fn inner_neighbours(table: &Incidence, job: &Job) -> Result<Vec<Option<u32>>> {
    let mut sizes: Vec<u32> = memory::zeroed(table.n_columns(), WHAT)?;
    let mut shared_with_previous: Vec<u32> = memory::zeroed(table.n_columns(), WHAT)?;
    for object in 0..table.n_rows() {
        job.check()?;
        let mut successor = None;
        for attribute in table.row(object) {
            sizes[attribute as usize] += 1;
            shared_with_previous[attribute as usize] += u32::from(successor == Some(attribute));
            successor = Some(attribute + 1);
        }
    }
    let mut inner = vec![None; table.n_columns()];
    for right in 1..table.n_columns() {
        let left = right - 1;
        if shared_with_previous[right] == sizes[right] {
            inner[left] = Some(right as u32);
        } else if shared_with_previous[right] == sizes[left] {
            inner[right] = Some(left as u32);
        }
    }
    Ok(inner)
}

//! The best distinct extents so far, which all threads share.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use hashbrown::HashMap;

use crate::subgroups::selection::Candidate;

/// 128 bits of a hash of an extent.
pub(super) type Fingerprint = [u64; 2];

pub(super) struct Pool {
    capacity: usize,
    /// The bits of the quality below which nothing can enter.
    threshold: AtomicU64,
    entries: Mutex<Entries>,
}

#[derive(Default)]
struct Entries {
    in_order: BTreeMap<Ranked, Fingerprint>,
    by_extent: HashMap<Fingerprint, Ranked>,
}

#[derive(Clone, PartialEq)]
struct Ranked(Candidate);

impl Eq for Ranked {}

impl Ord for Ranked {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.order(&other.0)
    }
}

impl PartialOrd for Ranked {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Pool {
    pub fn new(capacity: usize, threshold: f64) -> Self {
        Self {
            capacity,
            threshold: AtomicU64::new(threshold.to_bits()),
            entries: Mutex::default(),
        }
    }

    #[inline(always)]
    pub fn threshold(&self) -> f64 {
        f64::from_bits(self.threshold.load(Relaxed))
    }

    /// What the pool ends with does not depend on the order of the offers.
    pub fn offer(&self, subgroup: Candidate, extent: Fingerprint) {
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        let (
            Entries {
                in_order,
                by_extent,
            },
            new,
        ) = (&mut *entries, Ranked(subgroup));
        match by_extent.get(&extent) {
            Some(old) if *old <= new => return,
            Some(old) => drop(in_order.remove(old)),
            None => {}
        }
        by_extent.insert(extent, new.clone());
        in_order.insert(new, extent);
        if in_order.len() > self.capacity {
            in_order
                .pop_last()
                .map(|(_, worst)| by_extent.remove(&worst));
        }
        if let Some((worst, _)) = in_order
            .last_key_value()
            .filter(|_| in_order.len() == self.capacity)
        {
            self.threshold.store(worst.0.quality.to_bits(), Relaxed);
        }
    }

    pub fn into_subgroups(self) -> Vec<Candidate> {
        let entries = self
            .entries
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        Vec::from_iter(entries.in_order.into_keys().map(|ranked| ranked.0))
    }
}

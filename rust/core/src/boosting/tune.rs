//! Temporary.
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
static VALUES: [AtomicU64; 96] = [const { AtomicU64::new(u64::MAX) }; 96];
pub fn set(index: usize, value: f64) {
    VALUES[index].store(value.to_bits(), Relaxed);
}
pub fn p(index: usize, default: f64) -> f64 {
    let value = f64::from_bits(VALUES[index].load(Relaxed));
    if value.is_nan() { default } else { value }
}

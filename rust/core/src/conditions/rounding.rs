//! Thresholds that are short to write, such as 65, 0.5 or the first of a month.

use chrono::{Datelike, NaiveDate};

/// The largest power of ten that a float holds exactly.
const EXACT_POWER: i32 = 22;

/// A value from which a bin starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Threshold {
    pub value: f64,
    /// Higher for 100 than for 50, for 50 than for 40, and for 40 than for 45.
    pub roundness: i16,
}

/// How a column holds its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Precision {
    Whole,
    Single,
    Double,
}

impl Precision {
    /// A cell as it is written.
    pub fn shortest(self, cell: f64) -> f64 {
        match self {
            Precision::Single => (cell as f32).to_string().parse().unwrap_or(cell),
            Precision::Whole | Precision::Double => cell,
        }
    }

    /// What a cell is compared with. As a single float, 0.7 is below the double.
    pub fn of(self, threshold: f64) -> f64 {
        match self {
            Precision::Single => f64::from(threshold as f32),
            Precision::Whole | Precision::Double => threshold,
        }
    }
}

/// The roundest number above `low` and up to `high`.
pub(super) fn round_number(low: f64, high: f64, precision: Precision) -> Threshold {
    let fits = |value: f64| low < precision.of(value) && precision.of(value) <= high;
    if fits(0.0) {
        let (value, roundness) = (0.0, i16::MAX);
        return Threshold { value, roundness };
    }
    let middle = low / 2.0 + high / 2.0;
    let top = libm::log10(low.abs().max(high.abs())) as i32;
    for power in (top.saturating_sub(16).max(-EXACT_POWER)..=top.min(EXACT_POWER)).rev() {
        // Whole numbers are exact, so one division or product rounds as parsing the digits would.
        let unit = libm::exp10(f64::from(power.abs())).round();
        let times = |count: f64| {
            if power < 0 {
                count / unit
            } else {
                count * unit
            }
        };
        let count = if power < 0 {
            middle * unit
        } else {
            middle / unit
        };
        let five = (count / 5.0).round() * 5.0;
        let is_central = (times(five) - middle).abs() <= (high - low) / 4.0;
        let counts = [count.round(), count.floor(), count.ceil()];
        let mut counts = is_central.then_some(five).into_iter().chain(counts);
        if let Some(count) = counts.find(|&count| count.abs() < 9e15 && fits(times(count))) {
            let roundness = (2 * power + i32::from(count % 5.0 == 0.0)) as i16;
            let value = times(count);
            return Threshold { value, roundness };
        }
    }
    let value = precision.shortest(high);
    let roundness = if high.is_finite() { i16::MIN } else { i16::MAX };
    Threshold { value, roundness }
}

/// The roundest day after `low` and up to `high`, in days since 1970: a year's or month's first.
pub(super) fn round_day(low: f64, high: f64) -> Threshold {
    let date = NaiveDate::from_epoch_days(high as i32);
    let starts = [
        (2, date.and_then(|date| date.with_ordinal(1))),
        (1, date.and_then(|date| date.with_day(1))),
    ];
    let found = starts.into_iter().find_map(|(roundness, start)| {
        let value = f64::from(start?.to_epoch_days());
        (value > low).then_some(Threshold { value, roundness })
    });
    found.unwrap_or(Threshold {
        value: high,
        roundness: 0,
    })
}

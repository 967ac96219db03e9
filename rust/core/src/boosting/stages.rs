//! The search for a scorecard: fully corrective boosting, with replacement.
//!
//! ```text
//! with strict charges:  add the best line while it pays; try to replace each line
//! with joint charges:   add further lines, and stop at the strict model if they gain little
//! with lenient charges: add and replace lines, from the strict model or one of single conditions
//! ```
//!
//! Noise thus gets no line and one true rule stays alone, while many weak effects can vouch for
//! each other. A large table is searched on a sample.

use super::charges::{Charges, Choices, Rates};
use super::line::Line;
use super::loss::{Loss, Targets};
use super::proposals::Scans;
use super::search::{Model, Search};
use crate::conditions::binning::draw_rows;
use crate::conditions::histogram::Histogram;
use crate::conditions::{BinnedTable, Candidates, Cuts};
use crate::{Error, Job, Result};

/// A table is searched on this many rows and a share of all, up to a limit.
const LEAST_SAMPLE: f64 = 12_000.0;
const SAMPLE_SHARE: f64 = 1.0 / 20.0;
const MOST_SAMPLE: f64 = 100_000.0;
/// With more lines than this, they are added several at a time, and only this many are replaced in
/// a round. The time then grows no faster than the square of their number.
const MANY_LINES: usize = 20;
const CUTS: Cuts = Cuts {
    n_bins: 16,
    has_tails: true,
};
const REPLACING_ROUNDS: usize = 3;
/// Noise gains this much over the joint charges in about one table of twenty.
const CHANCE_SURPLUS: f64 = 2.8;
/// Lines of one condition read better, and change less with the rows. They are the start unless the
/// strict model beats them by this share of what it explains.
const ADDITIVE_LEEWAY: f64 = 0.03;

#[derive(Clone, Debug)]
pub struct Settings {
    pub max_lines: usize,
    pub max_conditions: usize,
    /// The least count of rows in which a line is above 0, and of those in which it is 0.
    pub min_support: f64,
    /// What all charges are multiplied by.
    pub charge_scale: f64,
    pub has_trends: bool,
    /// For each column, the sign that its effect must have in every row, or 0.
    pub signs: Vec<i8>,
}

pub fn find_lines(
    table: &BinnedTable,
    targets: Targets<'_>,
    settings: &Settings,
    job: &Job,
) -> Result<Vec<Line>> {
    targets.check(table.n_rows)?;
    if settings.signs.len() != table.columns.len() {
        return Err(Error::Invalid("each column needs a sign".into()));
    }
    let lines = match Sample::draw(&targets) {
        None => search(table, targets, settings, job)?,
        Some(sample) => {
            let targets = Targets {
                values: &sample.values,
                weights: &sample.weights,
                counts: &sample.counts,
                offsets: &sample.offsets,
                ..targets
            };
            // The caller checks the supports again, on all rows.
            let min_support =
                (settings.min_support * sample.share).max(settings.min_support.min(5.0));
            let settings = Settings {
                min_support,
                ..settings.clone()
            };
            search(
                &table.select(&sample.rows, &sample.counts, job),
                targets,
                &settings,
                job,
            )?
        }
    };
    Ok(lines.into_iter().map(|line| line.plainest(table)).collect())
}

fn search(
    table: &BinnedTable,
    targets: Targets<'_>,
    settings: &Settings,
    job: &Job,
) -> Result<Vec<Line>> {
    let candidates = Candidates::new(table, CUTS, true, job)?;
    let scans = Scans::new(
        table,
        &candidates,
        Histogram::new(&candidates.conditions, job)?,
    );
    let choices = Choices::new(
        table,
        |column| &candidates.bands[column].cuts,
        settings.min_support,
    );
    let (n_rows, scale) = (targets.counts.iter().sum(), settings.charge_scale);
    let charges = |rates| Charges {
        rates,
        choices: &choices,
    };
    let mut search = Search {
        scans: &scans,
        targets,
        settings,
        charges: charges(Rates::strict(scale)),
        n_rows,
        dispersion: 1.0,
        loss: 1.0,
        job,
    };
    let empty = search.empty()?;
    let mut strict = grow(&mut search, empty.clone())?;
    while strict.terms.len() < settings.max_lines
        && let Some(larger) = search.grown(&strict, 1, true)?
    {
        let larger = search.adopt(larger)?;
        strict = grow(&mut search, larger)?;
    }
    let is_full = strict.terms.len() == settings.max_lines;
    if !is_full {
        strict = improve(&mut search, strict)?;
    }
    let explained = search.misfit(&empty) - search.misfit(&strict);
    if !is_full {
        search.charges = charges(Rates::joint(scale));
        let joint = grow(&mut search, strict.clone())?;
        let surplus = search.cost(&strict) - search.cost(&joint);
        if surplus <= scale * needed_surplus(&strict, explained) {
            return Ok(strict.lines());
        }
    }
    // A number's likelihood grows faster with the signal than a class's does.
    let explained = explained
        / if targets.loss == Loss::Squared {
            3.0
        } else {
            1.0
        };
    search.charges = charges(Rates::lenient(scale, n_rows, explained));
    let single = Settings {
        max_conditions: 1,
        ..settings.clone()
    };
    let mut additive_search = Search {
        settings: &single,
        ..search
    };
    let additive = additive_search.adopt(empty)?;
    let additive = search.refitted(grow(&mut additive_search, additive)?)?;
    let strict = search.refitted(strict)?;
    let is_additive = search.cost(&additive) < search.cost(&strict) + ADDITIVE_LEEWAY * explained;
    let start = search.adopt(if is_additive { additive } else { strict })?;
    let grown = grow(&mut search, start)?;
    Ok(improve(&mut search, grown)?.lines())
}

/// What further lines must gain over the joint charges, given the strict model's log-likelihood.
fn needed_surplus(strict: &Model, explained: f64) -> f64 {
    // Beside strong effects, weak ones change few predictions.
    let needed = CHANCE_SURPLUS + (explained / 200.0).min(4.0);
    // An effect that barely stands out is seldom alone: it is the luckiest of several weak ones.
    match &strict.lines()[..] {
        [] => needed,
        // One sharp rule may well be the whole truth. A second column is charged less than a
        // first, so chance gains more.
        [line] if line.trend.is_none() => (needed + 1.1).min(0.8 * (explained - 10.0)),
        _ => needed.min(0.15 * (explained - 20.0)),
    }
}

fn grow(search: &mut Search<'_>, mut model: Model) -> Result<Model> {
    while model.terms.len() < search.settings.max_lines {
        let room = search.settings.max_lines - model.terms.len();
        let n_lines = (2 * model.terms.len() / MANY_LINES).clamp(1, room);
        match search.grown(&model, n_lines, false)? {
            Some(larger) => model = search.adopt(larger)?,
            None => break,
        }
    }
    Ok(model)
}

/// Replaces lines and fills the room that this makes, and then drops what does not pay.
fn improve(search: &mut Search<'_>, mut model: Model) -> Result<Model> {
    for _ in 0..REPLACING_ROUNDS {
        let lines = model.lines();
        let mut has_changed = false;
        for line in lines.iter().take(MANY_LINES) {
            let index = model
                .terms
                .iter()
                .position(|term| term.line == *line)
                .unwrap_or(0);
            if let Some(better) = search.replaced(&model, index)? {
                (model, has_changed) = (search.adopt(better)?, true);
            }
        }
        if !has_changed {
            return Ok(model);
        }
        model = grow(search, model)?;
    }
    for index in (0..model.terms.len().min(2 * MANY_LINES)).rev() {
        model = search.shortened(&model, index)?.unwrap_or(model);
    }
    Ok(model)
}

/// Some rows of a table, drawn in proportion to their weights.
#[derive(Default)]
struct Sample {
    rows: Vec<u32>,
    values: Vec<f64>,
    weights: Vec<f64>,
    counts: Vec<f64>,
    offsets: Vec<f64>,
    /// Its counts as a share of all.
    share: f64,
}

impl Sample {
    /// None if the table is small. Classes get equal parts where they can, which in a logistic model
    /// shifts only the intercept.
    fn draw(targets: &Targets<'_>) -> Option<Self> {
        let n_rows = targets.values.len() as f64;
        let size = (LEAST_SAMPLE + n_rows * SAMPLE_SHARE).min(MOST_SAMPLE);
        if n_rows <= 1.25 * size {
            return None;
        }
        let class = |row: usize| {
            if targets.loss.is_quantity() {
                0
            } else {
                targets.values[row] as usize
            }
        };
        let mut classes = vec![
            (0.0, 0.0);
            targets.loss.n_outputs()
                + usize::from(targets.loss == Loss::Logistic)
        ];
        for (row, weight) in targets.weights.iter().enumerate() {
            let (rows, total) = &mut classes[class(row)];
            (*rows, *total) = (*rows + 1.0, *total + weight);
        }
        let mut rising = Vec::from_iter(classes.iter().map(|&(rows, _)| rows));
        rising.sort_by(f64::total_cmp);
        let (mut left, mut quota) = (size, 0.0);
        for (place, rows) in rising.iter().enumerate() {
            quota = left / (rising.len() - place) as f64;
            left -= quota.min(*rows);
        }
        let rates = Vec::from_iter(classes.iter().map(|&(rows, total)| quota.min(rows) / total));
        let expected = |row: usize| rates[class(row)] * targets.weights[row];
        let mut sample = Self {
            rows: draw_rows((0..targets.values.len()).map(expected)),
            ..Self::default()
        };
        for row in sample.rows.iter().map(|&row| row as usize) {
            sample.values.push(targets.values[row]);
            sample.weights.push(expected(row).max(1.0));
            sample
                .counts
                .push(expected(row).min(targets.counts[row]).max(1.0));
            sample.offsets.extend(targets.offsets.get(row));
        }
        sample.share = sample.counts.iter().sum::<f64>() / targets.counts.iter().sum::<f64>();
        Some(sample)
    }
}

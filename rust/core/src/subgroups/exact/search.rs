//! The depth-first walk of one thread.

use super::Meter;
use super::branch::Branch;
use super::database::{Database, Meeting};
use super::pool::Pool;
use super::strata::{Screen, Strata};
use crate::bits::{Extractor, Simd, WithSimd};
use crate::subgroups::quality::Quality;
use crate::subgroups::selection::Selection;
use crate::{Job, Result};

/// A node's own work, and that of an offer, take as long as meeting so many columns.
const NODE_COLUMNS: usize = 32;
const OFFER_COLUMNS: usize = 32;

/// What all threads share in one walk.
#[derive(Clone, Copy)]
pub(super) struct Walk<'a> {
    pub quality: &'a Quality,
    pub strata: &'a Strata,
    pub meter: Option<&'a Meter>,
    pub selection: &'a Selection<'a>,
    pub pool: &'a Pool,
    /// Shorter conjunctions were offered by an earlier walk.
    pub min_conditions: usize,
    pub max_conditions: usize,
    pub job: &'a Job,
}

/// One thread's memory, which it keeps from task to task.
#[derive(Default)]
pub(super) struct Scratch {
    /// The ids of the columns of the conjunction at hand.
    path: Vec<u32>,
    mask: Vec<u64>,
    kept: Vec<Meeting>,
    extent: Vec<u64>,
    extractor: Extractor,
    spare: Vec<Database>,
}

impl Scratch {
    /// Keeps a database's memory for a later one.
    pub fn keep(&mut self, database: Database) {
        self.spare.push(database);
    }
}

/// A step of the walk that is yet to get its vector instructions.
struct Step<'a>(
    Walk<'a>,
    &'a Branch<'a>,
    &'a Database,
    usize,
    &'a mut Scratch,
);

impl WithSimd for Step<'_> {
    type Output = Result<Option<Database>>;

    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Step(walk, branch, database, column, scratch) = self;
        simd.compile(
            #[inline(always)]
            || walk.refine_with(simd, branch, database, column, scratch),
        )
    }
}

impl Walk<'_> {
    pub fn screen(&self) -> Screen {
        Screen::new(self.quality, self.pool.threshold())
    }

    pub fn spend(&self, steps: usize) -> Result<()> {
        self.meter.map_or(Ok(()), |meter| meter.spend(steps))
    }

    /// Offers the branch's single refinements, and returns those that are worth refining further.
    pub fn start(self, branch: &Branch<'_>, scratch: &mut Scratch) -> Result<Option<Database>> {
        scratch.path.clear();
        if branch.first.is_some() && self.min_conditions == 1 {
            branch.offer(&[], self.selection, self.pool, &mut scratch.extent);
        }
        Step(self, branch, &branch.database, 0, scratch).dispatch()
    }

    /// Searches all conjunctions that extend the one at hand by `column` and then by later columns.
    pub fn descend(
        self,
        branch: &Branch<'_>,
        database: &Database,
        column: usize,
        scratch: &mut Scratch,
    ) -> Result<()> {
        self.job.check()?;
        scratch.path.push(database.columns[column].id);
        if let Some(child) = Step(self, branch, database, column, scratch).dispatch()? {
            for column in 0..child.columns.len() - 1 {
                self.descend(branch, &child, column, scratch)?;
            }
            scratch.keep(child);
        }
        scratch.path.pop();
        Ok(())
    }

    /// Offers the refinements of the conjunction at hand, whose extent is `column`. It returns the
    /// conditional database of those that the optimistic estimate leaves, if two could be joined.
    #[inline(always)]
    fn refine_with<S: Simd>(
        self,
        simd: S,
        branch: &Branch<'_>,
        database: &Database,
        column: usize,
        scratch: &mut Scratch,
    ) -> Result<Option<Database>> {
        let Scratch {
            path,
            mask,
            kept,
            extent,
            extractor,
            spare,
        } = scratch;
        let length = path.len() + 1 + usize::from(branch.first.is_some());
        if length > self.max_conditions {
            return Ok(None);
        }
        self.spend((database.columns.len() - column + NODE_COLUMNS) * database.n_words())?;
        mask.clear();
        mask.extend(database.words(column));
        let is_last = length == self.max_conditions;
        database.meet_later(
            simd,
            (column, mask),
            (self.strata, self.screen()),
            is_last,
            kept,
        );
        for meeting in kept
            .iter()
            .filter(|kept| kept.may_qualify && length >= self.min_conditions)
        {
            self.job.check()?;
            self.spend(OFFER_COLUMNS * branch.database.n_words())?;
            path.push(database.columns[meeting.column].id);
            branch.offer(path, self.selection, self.pool, extent);
            path.pop();
        }
        if is_last || kept.len() < 2 {
            return Ok(None);
        }
        let mut child = spare.pop().unwrap_or_default();
        child.project((simd, extractor), database, mask, kept)?;
        Ok(Some(child))
    }
}

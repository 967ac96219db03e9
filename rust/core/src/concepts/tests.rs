//! What Python cannot see: which representations a search goes through, and plans that take several rounds.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, Mutex};

use ndarray::Array2;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use super::conditional::Representation::{self, Bitset, Sparse, Word};
use super::task::{Node, Work};
use super::{Bounds, Concepts, Mined, Miner, Plan, Shard};
use crate::{Context, Error, Incidence, Job};

/// Column `j` is set with probability `share(j)`.
pub(crate) fn random_table(
    seed: u64,
    shape: (usize, usize),
    share: impl Fn(f64) -> f64,
) -> Array2<u8> {
    let mut random = Pcg64::seed_from_u64(seed);
    Array2::from_shape_fn(shape, |(_, column)| {
        random.random_bool(share(column as f64)).into()
    })
}

fn miner(table: &Array2<u8>, min_support: usize) -> Miner {
    let context = Context::new(Incidence::from_cells(table.view()).unwrap());
    let bounds = Bounds {
        min_support,
        max_intent_size: None,
    };
    Job::run(1, |job| Miner::new(&context, bounds, job)).unwrap()
}

/// Each intent with its support. The extents are the intersections of columns.
fn oracle(table: &Array2<u8>, min_support: usize) -> BTreeSet<(Vec<u32>, u64)> {
    let has = |row: &usize, column: usize| table[(*row, column)] == 1;
    let mut extents = HashSet::from([Vec::from_iter(0..table.nrows())]);
    for column in 0..table.ncols() {
        let narrow =
            |rows: &Vec<usize>| Vec::from_iter(rows.iter().copied().filter(|row| has(row, column)));
        let narrower: Vec<_> = extents.iter().map(narrow).collect();
        extents.extend(
            narrower
                .into_iter()
                .filter(|rows| rows.len() >= min_support),
        );
    }
    let concept = |rows: &Vec<usize>| {
        let intent = (0..table.ncols()).filter(|&column| rows.iter().all(|row| has(row, column)));
        (
            intent.map(|column| column as u32).collect(),
            rows.len() as u64,
        )
    };
    extents.iter().map(concept).collect()
}

fn assert_matches_oracle(table: &Array2<u8>, min_support: usize) -> Miner {
    let miner = miner(table, min_support);
    let found = Job::run(2, |job| miner.collect(job)).unwrap();
    let expected = oracle(table, min_support);
    let intents = found.intents.iter().map(<[u32]>::to_vec);
    assert_eq!(found.len(), expected.len());
    assert!(intents.zip(found.supports).collect::<BTreeSet<_>>() == expected);
    miner
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum Event {
    Start(Representation),
    Switch(Representation, Representation),
    Weighted(Representation),
    Merged,
    Compacted,
}

fn note_events(
    miner: &Miner,
    worker: &mut dyn Work,
    parent: &Arc<Node>,
    seen: &mut HashSet<Event>,
) {
    for child in 0..parent.table.n_candidates() {
        let child = worker.child(miner, parent, child).unwrap();
        let Some(child) = child.filter(|child| child.table.n_candidates() > 1) else {
            continue;
        };
        let (above, below) = (parent.table.outline(), child.table.outline());
        seen.insert(Event::Switch(above.representation, below.representation));
        seen.extend(
            below
                .is_weighted
                .then_some(Event::Weighted(below.representation)),
        );
        if (above.representation, below.representation) == (Bitset, Bitset) {
            if below.merged_at < above.merged_at {
                seen.insert(Event::Merged);
            } else if below.height < above.height / 2 {
                seen.insert(Event::Compacted);
            }
        }
        note_events(miner, worker, &child, seen);
    }
}

#[test]
fn every_form_and_every_switch_matches_the_oracle() {
    let cases = [
        (random_table(0, (40, 14), |_| 0.5), 0),
        (random_table(10, (11, 600), |_| 0.5), 0),
        (random_table(11, (40, 400), |_| 0.2), 4),
        (random_table(1, (4000, 24), |_| 0.15), 10),
        (random_table(2, (1500, 16), |_| 0.85), 350),
        (random_table(3, (2500, 9), |_| 0.7), 1),
        (
            random_table(4, (2000, 200), |j| if j < 10.0 { 0.3 } else { 0.005 }),
            6,
        ),
        (random_table(5, (2500, 100), |_| 0.035), 4),
    ];
    let mut seen = HashSet::new();
    for (table, min_support) in cases {
        let miner = assert_matches_oracle(&table, min_support);
        seen.insert(Event::Start(miner.root.table.outline().representation));
        note_events(&miner, &mut *(miner.counter)(), &miner.root, &mut seen);
    }
    let all = HashSet::from([
        Event::Start(Sparse),
        Event::Start(Bitset),
        Event::Start(Word),
        Event::Switch(Sparse, Sparse),
        Event::Switch(Sparse, Bitset),
        Event::Switch(Sparse, Word),
        Event::Switch(Bitset, Bitset),
        Event::Switch(Bitset, Word),
        Event::Switch(Word, Word),
        Event::Weighted(Bitset),
        Event::Weighted(Word),
        Event::Merged,
        Event::Compacted,
    ]);
    assert_eq!(seen, all);
}

#[test]
fn long_tables_match_the_oracle_whether_or_not_their_rows_are_merged() {
    let table = random_table(12, (4500, 130), |j| 0.012 + 0.4 / (1.0 + j * j));
    let rows = Vec::from_iter((0..4500).flat_map(|row| [row; 2]));
    let doubled = table.select(ndarray::Axis(0), &rows);
    for (table, min_support, weight_gcd) in [(table, 9, 1), (doubled, 24, 2)] {
        assert_eq!(
            assert_matches_oracle(&table, min_support).weight_gcd,
            weight_gcd
        );
    }
}

#[test]
fn columns_that_become_equal_below_the_top_give_one_concept() {
    for seed in 0..20 {
        let mut table = random_table(seed, (300, 8), |j| 0.3 + j / 12.0);
        for mut row in table.rows_mut() {
            let other = 1 + seed as usize % 6;
            if row[0] == 1 {
                row[7] = row[other];
            }
        }
        assert_matches_oracle(&table, 1);
    }
}

#[test]
fn a_path_deeper_than_the_stack_limit_is_resumed() {
    // Row `i` has the first `i` columns and one of its own, so no closure skips a step.
    let table = Array2::from_shape_fn((200, 400), |(i, j)| u8::from(j < i || j == 200 + i));
    assert_matches_oracle(&table, 1);
    let ladder = Array2::from_shape_fn((300, 300), |(i, j)| u8::from(j > i + 1 || j == i));
    assert_matches_oracle(&ladder, 1);
}

fn stretch<'a>(start: &'a [u32], end: Option<&'a [u32]>) -> Plan<'a> {
    Plan {
        start,
        end,
        has_extents: false,
        sink: None,
    }
}

pub(crate) fn spelled_out(mut mined: Mined) -> Concepts {
    let mut results = Concepts::default();
    mined.take(u64::MAX, &mut results).unwrap();
    results
}

#[test]
fn a_sink_gets_the_shards_that_counting_plans() {
    let miner = miner(&random_table(6, (120, 22), |_| 0.5), 0);
    let sunk = Mutex::new(Vec::new());
    let sink = |index, start, mined| {
        sunk.lock()
            .unwrap()
            .push((index, start, spelled_out(mined)));
        Ok(())
    };
    Job::run(3, |job| {
        let mut plan = stretch(&[], None);
        let shards = miner.plan_within(plan, 5000, job)?;
        plan.sink = Some(&sink);
        assert_eq!(miner.plan_within(plan, 5000, job)?, shards);
        let sunk = sunk.lock().unwrap();
        assert!(sunk.len() > 50);
        assert_eq!(
            sunk.len(),
            shards.iter().filter_map(|shard| shard.n_results).count()
        );
        for (index, start, results) in sunk.iter() {
            let n_results = shards[*index].n_results.unwrap();
            assert_eq!(*start, shards[*index].start);
            assert!(*results == spelled_out(miner.mine(start, n_results, job)?));
        }
        Ok(())
    })
    .unwrap();
}

/// Plans in rounds until every shard is counted. Returns the shards and the number of plans made.
pub(crate) fn plan_fully(miner: &Miner, most_work: u64, n_threads: usize) -> (Vec<Shard>, usize) {
    let mut shards = vec![Shard {
        start: Vec::new(),
        n_results: None,
    }];
    let mut n_plans = 0;
    while let Some(place) = shards.iter().rposition(|shard| shard.n_results.is_none()) {
        let end = shards.get(place + 1).map(|next| &next.start[..]);
        let plan =
            |job: &Job| miner.plan_within(stretch(&shards[place].start, end), most_work, job);
        shards.splice(place..=place, Job::run(n_threads, plan).unwrap());
        n_plans += 1;
    }
    (shards, n_plans)
}

#[test]
fn shards_join_to_the_whole_result_and_do_not_depend_on_threads() {
    let cases = [
        (random_table(6, (120, 22), |_| 0.5), 0),
        (random_table(7, (3000, 300), |j| 0.8 / (j + 1.0)), 2),
        (random_table(8, (900, 15), |_| 0.8), 90),
    ];
    for (table, min_support) in cases {
        let miner = miner(&table, min_support);
        let (shards, n_plans) = plan_fully(&miner, 2000, 1);
        assert!(n_plans > 8, "{n_plans} plans");
        assert_eq!(shards, plan_fully(&miner, 2000, 3).0);
        Job::run(1, |job| {
            let mut joined = Concepts::default();
            for shard in &shards {
                let mined = spelled_out(miner.mine(&shard.start, shard.n_results.unwrap(), job)?);
                joined.append(&mined, 0..mined.len())?;
            }
            assert!(joined == miner.collect(job)?);
            Ok(())
        })
        .unwrap();
    }
}

#[test]
fn positions_that_are_not_in_the_search_are_refused() {
    let miner = miner(&random_table(9, (30, 6), |_| 0.5), 1);
    let is_refused = |outcome| matches!(outcome, Err(Error::Invalid(_)));
    for start in [&[6][..], &[5, 0], &[0, 0], &[u32::MAX]] {
        assert!(is_refused(Job::run(1, |job| miner
            .mine(start, 1, job)
            .map(drop))));
        assert!(is_refused(Job::run(1, |job| miner
            .plan(stretch(&[1], Some(start)), job)
            .map(drop))));
    }
    assert!(is_refused(Job::run(1, |job| miner
        .mine(&[], u64::MAX, job)
        .map(drop))));
}

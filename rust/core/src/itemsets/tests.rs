//! Each kind against its definition, on tables that go through every representation.

use std::collections::BTreeMap;
use std::sync::Arc;

use ndarray::Array2;

use super::{Kind, miner};
use crate::concepts::tests::random_table;
use crate::concepts::{Bounds, Concepts, Stream};
use crate::{Context, Incidence, Job};

type Found = BTreeMap<Vec<u32>, u64>;

fn frequent(table: &Array2<u8>, min_support: usize) -> Found {
    let mut sets = vec![(Vec::new(), Vec::from_iter(0..table.nrows()))];
    for column in 0..table.ncols() {
        for index in 0..sets.len() {
            let (set, rows) = &sets[index];
            let rows = Vec::from_iter(
                rows.iter()
                    .copied()
                    .filter(|&row| table[(row, column)] == 1),
            );
            if rows.len() >= min_support {
                sets.push(([set, &[column as u32][..]].concat(), rows));
            }
        }
    }
    sets.into_iter()
        .map(|(set, rows)| (set, rows.len() as u64))
        .collect()
}

fn of_kind(frequent: &Found, kind: Kind) -> Found {
    let mut kept = frequent.clone();
    for (set, support) in frequent {
        for place in 0..set.len() {
            let subset = [&set[..place], &set[place + 1..]].concat();
            match (kind, frequent[&subset] == *support) {
                (Kind::Closed, true) | (Kind::Maximal, _) => kept.remove(&subset),
                (Kind::Generators, true) => kept.remove(set),
                _ => None,
            };
        }
    }
    kept
}

#[test]
fn each_kind_matches_its_definition() {
    let repeated = |table: Array2<u8>| {
        let rows =
            Vec::from_iter((0..table.nrows()).flat_map(|row| vec![row; 1 + row % 7 / 4 * 5]));
        let columns = Vec::from_iter((0..table.ncols()).chain([0, 3]));
        table
            .select(ndarray::Axis(0), &rows)
            .select(ndarray::Axis(1), &columns)
    };
    let cases = [
        (random_table(0, (40, 12), |j| 0.5 + j / 22.0), 1),
        (random_table(1, (30, 150), |_| 0.2), 4),
        (random_table(2, (1500, 15), |_| 0.85), 400),
        (random_table(3, (2500, 60), |_| 0.035), 3),
        (repeated(random_table(4, (40, 11), |_| 0.6)), 9),
        (repeated(random_table(5, (900, 14), |_| 0.4)), 20),
        (
            repeated(random_table(6, (2500, 250), |j| 0.6 / (j + 1.0))),
            7,
        ),
    ];
    for (table, min_support) in cases {
        let context = Context::new(Incidence::from_cells(table.view()).unwrap());
        let frequent = frequent(&table, min_support);
        for kind in [
            Kind::Frequent,
            Kind::Closed,
            Kind::Maximal,
            Kind::Generators,
        ] {
            let mut expected = of_kind(&frequent, kind);
            for max_size in [usize::MAX, 3, 0] {
                expected.retain(|set, _| set.len() <= max_size);
                let bounds = Bounds {
                    min_support,
                    max_intent_size: Some(max_size),
                };
                let found =
                    Job::run(2, |job| miner(&context, kind, bounds, job)?.collect(job)).unwrap();
                assert_eq!(found.len(), expected.len(), "{kind:?} {:?}", table.dim());
                let sets = found.intents.iter().map(<[u32]>::to_vec);
                assert!(sets.zip(found.supports).collect::<Found>() == expected);
            }
        }
    }
}

#[test]
fn streams_and_shards_join_to_the_whole_result() {
    let table = random_table(7, (14, 17), |_| 0.8);
    let context = Context::new(Incidence::from_cells(table.view()).unwrap());
    for kind in [Kind::Frequent, Kind::Maximal, Kind::Generators] {
        for max_intent_size in [None, Some(5)] {
            Job::run(2, |job| {
                let bounds = Bounds {
                    min_support: 2,
                    max_intent_size,
                };
                let miner = Arc::new(miner(&context, kind, bounds, job)?);
                let whole = miner.collect(job)?;
                let (mut streamed, mut mined) = (Concepts::default(), Concepts::default());
                let mut stream = Stream::new(miner.clone(), 7)?;
                while let Some(batch) = stream
                    .pop()
                    .or_else(|| stream.advance(job).ok().and(stream.pop()))
                {
                    streamed.append(&batch, 0..batch.len())?;
                }
                for shard in crate::concepts::tests::plan_fully(&miner, 2000, 1).0 {
                    let sets = miner.mine(&shard.start, shard.n_results.unwrap(), job)?;
                    let sets = crate::concepts::tests::spelled_out(sets);
                    mined.append(&sets, 0..sets.len())?;
                }
                assert!(streamed == whole && mined == whole, "{kind:?}");
                Ok(())
            })
            .unwrap();
        }
    }
}

#[test]
fn a_hypercube_that_several_threads_spell_out_keeps_its_order() {
    for (width, max_intent_size) in [(17, None), (40, Some(4))] {
        let table = Array2::from_shape_fn((3, width + 1), |(i, j)| u8::from(j < width - i));
        let context = Context::new(Incidence::from_cells(table.view()).unwrap());
        let bounds = Bounds {
            min_support: 1,
            max_intent_size,
        };
        Job::run(2, |job| {
            let miner = miner(&context, Kind::Frequent, bounds, job)?;
            let in_turn = miner.mine(&[], miner.count(job)?, job)?;
            assert!(miner.collect(job)? == crate::concepts::tests::spelled_out(in_turn));
            Ok(())
        })
        .unwrap();
    }
}

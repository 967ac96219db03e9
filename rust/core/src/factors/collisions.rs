//! Objects of different classes that get the same factors.

use super::Labels;
use crate::{Context, Error, Result};

/// What grouping objects with equal rows does to their classes.
#[derive(Clone, Debug)]
pub struct Collisions {
    /// For each object, the heaviest class in its group. Ties go to the lower class.
    pub majorities: Vec<u32>,
    /// For each object, whether its group holds more than one class.
    pub is_mixed: Vec<bool>,
}

pub fn collisions(context: &Context, labels: Labels<'_>, weights: &[f64]) -> Result<Collisions> {
    if weights.len() != context.n_objects() {
        return Err(Error::Invalid("each object needs one weight".into()));
    }
    let groups = context.rows().equal_rows()?.class_of_row;
    let mut objects =
        Vec::from_iter((0..weights.len()).map(|at| (groups[at], labels.classes[at], weights[at])));
    // By weight too, so that the order of the objects changes no sum.
    objects.sort_unstable_by_key(|&(group, class, weight)| (group, class, weight.to_bits()));
    let by_group = Vec::from_iter(objects.chunk_by(|a, b| a.0 == b.0).map(|group| {
        let (first, last) = (group[0].1, group[group.len() - 1].1);
        let heaviest = (group.chunk_by(|a, b| a.1 == b.1))
            .map(|class| (class[0].1, class.iter().map(|each| each.2).sum::<f64>()))
            .reduce(|best, class| if class.1 > best.1 { class } else { best });
        (heaviest.map_or(first, |(class, _)| class), first != last)
    }));
    let (majorities, is_mixed) = groups.iter().map(|&at| by_group[at as usize]).unzip();
    Ok(Collisions {
        majorities,
        is_mixed,
    })
}

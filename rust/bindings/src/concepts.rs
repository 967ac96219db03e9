//! Finding concepts and itemsets.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use bytemuck::cast_slice_mut;
use fcars_core::concepts::{self, Bounds, Plan, Position, Sink};
use fcars_core::{Error, itemsets};
use numpy::{Element, PyArrayMethods};
use pyo3::prelude::*;

use crate::arrays::{Array, ConceptsOut, concepts_out};
use crate::contexts::CoreContext;
use crate::parts::Mined;
use crate::runtime::{JobOptions, OrRaise};

/// See [`itemsets::Count`].
type Subsets = BTreeMap<(usize, usize), u64>;

/// Unlike the constructors of `PyArray`, this raises MemoryError where they would panic.
fn zeros<T: Element>(py: Python<'_>, len: usize) -> PyResult<Array<'_, T>> {
    let array = py
        .import("numpy")?
        .call_method1("zeros", (len, T::get_dtype(py)))?;
    Ok(array.cast_into()?)
}

#[pyclass(frozen, module = "fcars._core.concepts")]
pub struct Miner(pub Arc<concepts::Miner>);

#[pymethods]
impl Miner {
    /// With no `kind` of itemset, it finds concepts. One that `only_counts` may find other results.
    #[new]
    #[pyo3(signature = (table, min_support, max_intent_size, kind, run, only_counts=false))]
    fn new(
        py: Python<'_>,
        table: &CoreContext,
        min_support: usize,
        max_intent_size: Option<usize>,
        kind: Option<&str>,
        run: JobOptions,
        only_counts: bool,
    ) -> PyResult<Self> {
        let bounds = Bounds {
            min_support,
            max_intent_size,
        };
        let miner = run.execute(py, |job| match kind {
            None | Some("closed") if only_counts => {
                concepts::Miner::for_counting(&table.0, bounds, job)
            }
            Some(kind) => itemsets::miner(&table.0, kind.parse()?, bounds, job),
            None => concepts::Miner::new(&table.0, bounds, job),
        })?;
        Ok(Self(Arc::new(miner)))
    }

    fn count(&self, py: Python<'_>, run: JobOptions) -> PyResult<(u128, Subsets)> {
        let count = run.execute(py, |job| itemsets::count(&self.0, job))?;
        Ok((count.plain, count.subsets))
    }

    fn collect<'py>(&self, py: Python<'py>, run: JobOptions) -> PyResult<ConceptsOut<'py>> {
        if !self.0.has_hypercubes {
            return Ok(concepts_out(
                py,
                run.execute(py, |job| self.0.collect(job))?,
            ));
        }
        let cubes = run.execute(py, |job| self.0.collect_hypercubes(job))?;
        // numpy asks for huge pages. With small ones, page faults take as long as the rest.
        let offsets = zeros::<isize>(py, cubes.n_sets + 1)?;
        let (items, supports) = (
            zeros::<i32>(py, cubes.n_items)?,
            zeros::<i64>(py, cubes.n_sets)?,
        );
        let mut borrows = (offsets.readwrite(), items.readwrite(), supports.readwrite());
        let out = (
            cast_slice_mut(borrows.0.as_slice_mut()?),
            cast_slice_mut(borrows.1.as_slice_mut()?),
            cast_slice_mut(borrows.2.as_slice_mut()?),
        );
        run.execute(py, |job| {
            job.advance(cubes.n_sets as u64);
            cubes.expand_into(out.0, out.1, out.2, job)
        })?;
        drop(borrows);
        Ok(((offsets, items), supports))
    }

    /// The job's threads call `sink` with each shard's number, start, size and results.
    fn plan(
        &self,
        py: Python<'_>,
        start: Position,
        end: Option<Position>,
        has_extents: bool,
        sink: Option<Py<PyAny>>,
        run: JobOptions,
    ) -> PyResult<Vec<(Position, Option<u64>)>> {
        let raised = &OnceLock::new();
        let sink = sink.as_ref().map(|sink| {
            move |index: usize, start: Position, mined: concepts::Mined| {
                let arguments = (index, start, mined.len(), Mined(mined));
                let is_done = Python::try_attach(|py| {
                    let outcome = sink.call1(py, arguments);
                    outcome.map_err(|error| raised.set(error)).is_ok()
                });
                (is_done == Some(true))
                    .then_some(())
                    .ok_or(Error::Cancelled)
            }
        });
        let plan = Plan {
            start: &start,
            end: end.as_deref(),
            has_extents,
            sink: sink.as_ref().map(|sink| sink as Sink<'_>),
        };
        // A Ctrl-C is raised by the watcher, and outranks the error of a sink.
        let outcome = run.execute(py, |job| match self.0.plan(plan, job) {
            Err(Error::Cancelled) if raised.get().is_some() => Ok(Vec::new()),
            shards => shards,
        });
        let shards = outcome?.into_iter();
        match raised.get() {
            Some(error) => Err(error.clone_ref(py)),
            None => Ok(shards.map(|shard| (shard.start, shard.n_results)).collect()),
        }
    }

    fn mine(
        &self,
        py: Python<'_>,
        start: Position,
        n_results: u64,
        run: JobOptions,
    ) -> PyResult<Mined> {
        Ok(Mined(
            run.execute(py, |job| self.0.mine(&start, n_results, job))?,
        ))
    }
}

#[pyclass(module = "fcars._core.concepts")]
struct Stream {
    stream: concepts::Stream,
    #[pyo3(get)]
    n_delivered: usize,
}

#[pymethods]
impl Stream {
    #[new]
    fn new(miner: &Miner, batch_size: usize) -> PyResult<Self> {
        let stream = concepts::Stream::new(miner.0.clone(), batch_size).or_raise()?;
        Ok(Self {
            stream,
            n_delivered: 0,
        })
    }

    fn next_batch<'py>(
        &mut self,
        py: Python<'py>,
        run: JobOptions,
    ) -> PyResult<Option<ConceptsOut<'py>>> {
        let mut batch = self.stream.pop();
        if batch.is_none() {
            run.execute(py, |job| self.stream.advance(job))?;
            batch = self.stream.pop();
        }
        self.n_delivered += batch.as_ref().map_or(0, concepts::Concepts::len);
        Ok(batch.map(|batch| concepts_out(py, batch)))
    }
}

#[pyfunction]
fn largest<'py>(
    py: Python<'py>,
    table: &CoreContext,
    k: usize,
    run: JobOptions,
) -> PyResult<ConceptsOut<'py>> {
    Ok(concepts_out(
        py,
        run.execute(py, |job| concepts::largest_concepts(&table.0, k, job))?,
    ))
}

#[pyfunction]
fn top<'py>(py: Python<'py>, table: &CoreContext, run: JobOptions) -> PyResult<ConceptsOut<'py>> {
    Ok(concepts_out(
        py,
        run.execute(py, |job| concepts::top_concepts(&table.0, job))?,
    ))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Miner>()?;
    module.add_class::<Stream>()?;
    module.add_function(wrap_pyfunction!(largest, module)?)?;
    module.add_function(wrap_pyfunction!(top, module)?)
}

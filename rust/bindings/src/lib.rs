//! `fcars._core`: converts arguments, releases the GIL and maps errors. It holds no algorithm.

mod arrays;
mod association;
mod boosting;
mod concepts;
mod conditions;
mod contexts;
mod factors;
mod formats;
mod lattice;
mod logic;
mod pairs;
mod parts;
mod rmcs;
mod runtime;
mod subgroups;
mod supervised;

use pyo3::prelude::*;

type Register = fn(&Bound<'_, PyModule>) -> PyResult<()>;

#[pymodule]
fn _core(core: &Bound<'_, PyModule>) -> PyResult<()> {
    let submodules: &[(&str, Register)] = &[
        ("association", association::register),
        ("boosting", boosting::register),
        ("concepts", concepts::register),
        ("conditions", conditions::register),
        ("contexts", contexts::register),
        ("factors", factors::register),
        ("formats", formats::register),
        ("lattice", lattice::register),
        ("logic", logic::register),
        ("parts", parts::register),
        ("rmcs", rmcs::register),
        ("runtime", runtime::register),
        ("subgroups", subgroups::register),
        ("supervised", supervised::register),
    ];
    let importable = core.py().import("sys")?.getattr("modules")?;
    for &(name, register) in submodules {
        let full_name = format!("fcars._core.{name}");
        let part = PyModule::new(core.py(), &full_name)?;
        register(&part)?;
        core.add(name, &part)?;
        importable.set_item(full_name, part)?;
    }
    core.add("__version__", env!("CARGO_PKG_VERSION"))
}

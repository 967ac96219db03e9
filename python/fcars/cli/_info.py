"""`fcars info`."""

from pathlib import Path

import click
import numpy as np

from fcars.cli._options import context_input, jsonl_option, n_jobs_option, out_option
from fcars.cli._output import print_aligned, write_rows
from fcars.fca._context import Context, table_of


@click.command("info")
@context_input
@out_option()
@jsonl_option
@n_jobs_option
def command(context: Context, out: Path | None, jsonl: bool, n_jobs: int) -> None:
    """Show a context's size and density.

    An empty object has no attribute, and a full one has all; likewise for attributes.

    \b
    Examples:
      fcars info animals.cxt
      fcars info survey.xlsx --scale
      fcars info purchases.csv --format pairs --jsonl
    """
    facts = _facts(context)
    if out or jsonl:
        write_rows(list(facts), [list(facts.values())], out, jsonl)
        return
    shown = {**facts, "density": f"{facts['density']:.3g}"}
    print_aligned([(name.replace("_", " "), value) for name, value in shown.items()])


def _facts(context: Context) -> dict[str, float]:
    table = table_of(context).cells
    n_objects, n_attributes = table.shape
    offsets, items = table.to_sets()
    row_sizes, column_sizes = np.diff(offsets), np.bincount(items, minlength=n_attributes)
    distinct_objects, distinct_attributes = table.distinct()
    return {
        "objects": n_objects,
        "attributes": n_attributes,
        "crosses": table.n_ones,
        "density": table.n_ones / max(1, n_objects * n_attributes),
        "distinct_objects": len(distinct_objects),
        "distinct_attributes": len(distinct_attributes),
        "empty_objects": int((row_sizes == 0).sum()),
        "empty_attributes": int((column_sizes == 0).sum()),
        "full_objects": int((row_sizes == n_attributes).sum()),
        "full_attributes": int((column_sizes == n_objects).sum()),
    }

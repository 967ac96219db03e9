"""The default rule. The vote itself is in the core's ``rmcs/coalition.rs``."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

from fcars._core import rmcs as core
from fcars._native.records import Evidence, Settings
from fcars._native.running import Run
from fcars._native.sets import Indices
from fcars.fca._context import Context, table_of
from fcars.learn.rmcs._encoding import Floats
from fcars.learn.rmcs._members import logits_of, votes_of
from fcars.learn.rmcs._space import Space, nearest, sample_rows

#: Gives what a function reads from each member, with the members along the second axis.
Ask: TypeAlias = Callable[[Any], NDArray[Any]]
#: Gives the space of neighbours from a rule's coordinates, and its metric for them alone.
FitSpace: TypeAlias = Callable[[str, NDArray[Any]], Space]

# These values were chosen on the design half of the tables in benchmarks/tables.py.
_RIDGE = 0.5
# The default pool's members are all good, so on few rows their weights should stay near equal.
# This one was chosen on the tuning half of benchmarks/tasks.py.
_TRUSTED_RIDGE = 15.0
# Shared out among all members, so that one with no weight overall can still win a region.
_SPARE_WEIGHT = 0.12
_LOCALITIES = (4.0, 12.0, 36.0)
_MAX_CORRECTION = 1.3
_N_LOCATING_MEMBERS = 3

# A single number is settled well by a sample, and fit stays cheap beside the members.
_CALIBRATION_ROWS = 2000
_LEAVE_ONE_OUT_ROWS = 1000


class Coalition(TypedDict):
    sharpness: Floats
    #: The members whose outputs help to place a row among its neighbours.
    locating: NDArray[np.intp]
    settings: Settings
    evidence: Evidence


class Vote(NamedTuple):
    probabilities: Floats
    weights: Floats
    corrections: Floats | None


class Held(NamedTuple):
    """What the members said about the held-out objects."""

    context: Context
    votes: Indices
    logits: Any
    labels: Indices
    weights: Floats
    #: How many rows an object stands for, on average.
    mean_count: float
    accuracy: Floats
    #: Whether to correct the members' probabilities only where that is shown to help.
    is_trusted: bool = False


@dataclass
class CoalitionRule:
    """Its outputs are calibrated probabilities, by row, member and class."""

    state: Coalition
    context: Context
    run: Run

    default_neighbours = 50
    wants_logits = True

    @classmethod
    def fit(cls, held: Held, fit_space: FitSpace, k: int, run: Run) -> tuple[Space, Coalition]:
        """Turns the logits of `held` into probabilities in place."""
        context, _, outputs, labels, object_weights, mean_count, accuracy, is_trusted = held
        rows = sample_rows(len(labels), _CALIBRATION_ROWS)
        # Both steps are the more cautious the fewer the rows, so they must see counts as rows.
        rows = rows.repeat(int(np.clip(mean_count, 1, _CALIBRATION_ROWS // len(rows))))
        counts = object_weights * mean_count
        sharpness = core.fit_sharpness(outputs[rows], labels[rows], counts[rows], run)
        core.calibrate(outputs, sharpness, run)
        ridge = _TRUSTED_RIDGE if is_trusted else _RIDGE
        weights = _least_brier_mixture(outputs, labels, counts, ridge)
        state = Coalition(
            sharpness=sharpness,
            locating=np.argsort(-weights, kind="stable")[:_N_LOCATING_MEMBERS],
            settings=Settings(
                weights=weights + _SPARE_WEIGHT / len(weights),
                locality=_LOCALITIES[0],
                max_correction=1.0 if is_trusted else _MAX_CORRECTION,
            ),
            evidence=Evidence(
                labels=labels,
                expected=np.ascontiguousarray(weights @ outputs),
                object_weights=object_weights,
                accuracy=accuracy,
            ),
        )
        rule = cls(state, context, run)
        space = fit_space("outputs", rule.coordinates(outputs))
        state["settings"] = _choose_settings(rule, space, outputs, k)
        return space, state

    def outputs(self, ask: Ask) -> Floats:
        outputs = ask(logits_of)
        core.calibrate(outputs, self.state["sharpness"], self.run)
        return outputs

    def votes(self, ask: Ask, outputs: Floats) -> Indices:
        return ask(votes_of)

    def coordinates(self, outputs: Floats) -> Floats:
        """The outputs that place each row. Of two classes, one says it all."""
        first_class = int(outputs.shape[2] == 2)
        return outputs[:, self.state["locating"], first_class:].reshape(len(outputs), -1)

    def settled(self, outputs: Floats) -> Indices:
        """For each row, the class that wins whatever its neighbours are, or else -1."""
        return core.settled(self.state["settings"], outputs, self.run)

    def vote(self, outputs: Floats, neighbours: Indices, settings: Settings | None = None) -> Vote:
        settings, evidence = settings or self.state["settings"], self.state["evidence"]
        cells = table_of(self.context).cells
        flat = core.vote(cells, settings, evidence, outputs, neighbours, self.run)
        return Vote(*(array.reshape(len(outputs), -1) for array in flat))


def _least_brier_mixture(
    outputs: Floats, labels: Indices, object_weights: Floats, ridge: float = _RIDGE
) -> Floats:
    """The weights, at least 0 and with sum 1, whose mixture has the least Brier score."""
    n_objects, n_members, _ = outputs.shape
    misses = outputs.transpose(1, 0, 2).copy()
    misses[:, np.arange(n_objects), labels] -= 1
    misses *= np.sqrt(object_weights)[:, None]
    flat = misses.reshape(n_members, -1)
    gram = flat @ flat.T + ridge * np.eye(n_members)
    # The score is w'Gw, so asking only roughly for a sum of 1 changes w by a factor alone.
    system = np.vstack([np.linalg.cholesky(gram / gram.trace()).T, np.ones(n_members)])
    weights, _ = nnls(system, np.eye(n_members + 1)[-1], maxiter=30 * n_members)
    # Rounding hides the last bits, which depend on the linear algebra library.
    mixture: Floats = (weights / weights.sum()).round(9)
    return mixture


def _choose_settings(rule: CoalitionRule, space: Space, outputs: Floats, k: int) -> Settings:
    """The usual settings, unless others win by two standard errors under leave-one-out."""
    usual, evidence = rule.state["settings"], rule.state["evidence"]
    k = min(k, len(outputs) - 1)
    if k == 0:
        return usual
    rows = sample_rows(len(outputs), _LEAVE_ONE_OUT_ROWS)
    found = nearest(space, space["points"][rows], k + 1, rule.run)
    is_itself = found == rows[:, None]
    is_itself[:, -1] |= ~is_itself.any(axis=1)  # earlier equal objects crowded it out
    neighbours = found[~is_itself].reshape(-1, k)

    is_best = np.arange(outputs.shape[1]) == evidence["accuracy"].argmax()
    candidates: list[Settings] = [{**usual, "locality": locality} for locality in _LOCALITIES]
    candidates += [
        Settings(weights=weights, locality=0.0, max_correction=1.0)
        for weights in (usual["weights"], np.where(is_best, 1.0, 1e-9))
    ]
    if usual["max_correction"] == 1:
        candidates.append({**usual, "max_correction": _MAX_CORRECTION})
    outputs = outputs[rows]
    truth = evidence["labels"][rows, None] == np.arange(outputs.shape[2])
    votes = (rule.vote(outputs, neighbours, settings) for settings in candidates)
    losses = np.array([np.square(v.probabilities - truth).sum(axis=1) for v in votes])
    excess = (losses - losses[0]) * evidence["object_weights"][rows]
    pessimistic = excess.mean(axis=1) + 2 * excess.std(axis=1) / np.sqrt(len(rows))
    return candidates[int(pessimistic.round(9).argmin())]

"""Attribute exploration. The search for the next question is in the core's ``rules/logic.rs``."""

from __future__ import annotations

import json
import os
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fcars._atomic import atomic_write
from fcars._core import logic as core
from fcars._core.contexts import CoreContext, named_sets
from fcars._native.names import Names, visible
from fcars._native.running import Run
from fcars._native.sets import Indices, as_sets, concatenate
from fcars._native.stored import restoring
from fcars.baskets._rule import Rule
from fcars.baskets._rules import measured_rule
from fcars.fca._context import Context
from fcars.fca._implications import (
    Implication,
    ImplicationLike,
    Implications,
    as_sides,
    implications_of,
    positions_of,
)
from fcars.results.display import caption_of, table_html

_VERSION = 1
_FILE_KIND = "fcars exploration"


class _Example(NamedTuple):
    name: Hashable
    attributes: tuple[Hashable, ...]


class _Step(NamedTuple):
    """An answer, and the premise of the question that it answered."""

    premise: Indices
    answer: Implication | _Example


class Exploration:
    """Find the implications of a whole domain by asking an expert as little as possible.

    Each `question` is an implication that the examples so far respect, and that does not follow
    from what is known. The expert accepts it, or rejects it with a counterexample (Ganter 1984).

    Parameters
    ----------
    context : Context
        The attributes, with the examples that are known, if any. It is not changed.
    background : Implications, Rules or iterable of (premise, conclusion), optional
        Implications that are known to hold. Nothing that follows from them is asked.

    Examples
    --------
    >>> import fcars
    >>> e = fcars.Exploration(fcars.Context.from_sets({2: ["even", "prime"], 4: ["even"]}))
    >>> print(e.question)
    ∅ → even
    >>> e.reject(3, ["prime"])
    >>> e.question is None
    True
    """

    __module__ = "fcars"

    def __init__(
        self, context: Context, background: Iterable[ImplicationLike] | None = None
    ) -> None:
        if not isinstance(context, Context):
            raise TypeError(f"context must be a Context, not a {type(context).__name__}")
        self._start = context
        self._background = list(Implications(() if background is None else background))
        for implication in self._background:
            if objects := context.counterexamples(*implication):
                raise ValueError(
                    f"the object {objects[0]!r} breaks the background implication {implication}"
                )
        self._steps: list[_Step] = []
        self._go_to([], context, np.empty(0, np.int32))

    @property
    def question(self) -> Rule | None:
        """The implication to accept or reject, or None when the exploration is done."""
        return self._question

    @property
    def context(self) -> Context:
        """The first context, with the counterexamples as its last objects."""
        return self._context

    @property
    def implications(self) -> Implications:
        """The accepted implications, in order. The background is not among them."""
        names = self._start._attributes
        return implications_of(names, as_sides(_accepted(self._steps), names))

    def accept(self) -> None:
        """Say that the question holds for every object of the domain."""
        premise, asked = self._open_question()
        self._go_to([*self._steps, _Step(premise, asked)], self._context, premise)

    def reject(self, name: Hashable, attributes: Iterable[Hashable]) -> None:
        """Answer with a new object that has the premise and lacks some of the conclusion.

        `attributes` are all that it has: it is taken to lack every other.

        Raises
        ------
        ValueError
            If the object is no counterexample, breaks a known implication, or has a name that is
            taken. Nothing is changed then.
        """
        premise, asked = self._open_question()
        names = self._start._attributes
        row = np.unique(names.find(attributes))
        example = _Example(name.item() if isinstance(name, np.generic) else name, names.at(row))
        self._check(example, asked)
        rows = concatenate(self._context._table.to_sets(), as_sets([0, len(row)], row))
        cells = CoreContext.from_sets(rows, len(names.sequence))
        context = Context(cells, [*self._context.objects, name], names.sequence)
        self._go_to([*self._steps, _Step(premise, example)], context, premise)

    def undo(self) -> None:
        """Take back the last answer, so that its question is asked again."""
        if not self._steps:
            raise ValueError("there is no answer to undo")
        *steps, (premise, answer) = self._steps
        context = self._context
        if isinstance(answer, _Example):
            context = context.subcontext(np.arange(context.shape[0]) < context.shape[0] - 1)
        self._go_to(steps, context, premise)

    def _open_question(self) -> tuple[Indices, Implication]:
        if self._question is None:
            raise ValueError("the exploration is done: there is no question to answer")
        asked = Implication(self._question.premise, self._question.conclusion)
        return self._start._attributes.find(asked.premise), asked

    def _check(self, example: _Example, asked: Implication) -> None:
        name, has = example.name, set(example.attributes)

        def lacking(side: tuple[Hashable, ...]) -> str:
            return ", ".join(repr(attribute) for attribute in side if attribute not in has)

        if name in self._context.objects:
            raise ValueError(f"there is an object named {name!r} already")
        if not has.issuperset(asked.premise):
            raise ValueError(
                f"{name!r} is no counterexample to {asked}: it lacks {lacking(asked.premise)} of "
                "the premise"
            )
        if has.issuperset(asked.conclusion):
            raise ValueError(f"{name!r} is no counterexample to {asked}: it has the conclusion")
        for kind, known in (("background", self._background), ("accepted", _accepted(self._steps))):
            for implication in known:
                if has.issuperset(implication.premise) and lacking(implication.conclusion):
                    raise ValueError(
                        f"{name!r} breaks the {kind} implication {implication}: "
                        f"it lacks {lacking(implication.conclusion)}"
                    )

    def _go_to(self, steps: list[_Step], context: Context, start: Indices) -> None:
        # Nothing is stored before the search ends, so Ctrl-C leaves the last question open.
        known = as_sides(self._background + _accepted(steps), context._attributes)
        premise = core.next_question(known, context._table, start, Run())
        question = None
        if premise is not None:
            closure = context._table.intent(context._table.extent(premise))
            question = measured_rule(context._named, premise, closure)
        self._steps, self._context, self._question = steps, context, question

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the exploration as JSON, whole or not at all. Names must be text or numbers."""
        for name in (*self._context.objects, *self._context.attributes):
            if not isinstance(name, str | int | float) or name != name:
                raise TypeError(f"JSON cannot hold the name {name!r}; pickle the exploration")
        text = json.dumps({"kind": _FILE_KIND, **self.__getstate__()}, indent=1)
        with atomic_write(path) as stream:
            stream.write(text.encode())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Exploration:
        """Open what `save` or ``fcars explore`` wrote, with every answer still open to `undo`."""
        try:
            state = json.loads(Path(path).read_bytes())
        except (ValueError, RecursionError):
            state = None
        if not isinstance(state, dict) or state.get("kind") != _FILE_KIND:
            raise ValueError(f"{path} is not a saved exploration, or is damaged")
        exploration = cls.__new__(cls)
        try:
            exploration.__setstate__(state)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        return exploration

    def __repr__(self) -> str:
        n_accepted = len(_accepted(self._steps))
        state = "done" if self._question is None else f"asking {self._question}"
        return (
            f"<Exploration: {n_accepted:,} accepted, {len(self._steps) - n_accepted:,} rejected, "
            f"{state}>"
        )

    def _repr_html_(self) -> str:
        def row(index: int) -> list[object]:
            answer = self._steps[index].answer
            if isinstance(answer, Implication):
                return [index, "accepted", answer]
            return [index, "counterexample", f"{answer.name}: {_listed(answer.attributes)}"]

        return table_html(caption_of(self), ["", "answer", ""], len(self._steps), row)

    def __getstate__(self) -> dict[str, Any]:
        start = self._start
        return {
            "version": _VERSION,
            "attributes": start.attributes,
            "objects": start.objects,
            "rows": named_sets(start._table.to_sets(), start.attributes).tolist(),
            "background": [implication._asdict() for implication in self._background],
            "answers": [step.answer._asdict() for step in self._steps],
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        # The answers are given again, so a state that was edited by hand is checked like any other.
        with restoring(state, "exploration", _VERSION):
            names = Names(state["attributes"], len(state["attributes"]), "attribute")
            cells = CoreContext.from_sets(positions_of(state["rows"], names), len(names.sequence))
            background = [Implication(**implication) for implication in state["background"]]
            Exploration.__init__(self, Context(cells, state["objects"], names.sequence), background)
            for answer in state["answers"]:
                if "name" in answer:
                    self.reject(**answer)
                    continue
                accepted = Implication(tuple(answer["premise"]), tuple(answer["conclusion"]))
                if accepted != self._open_question()[1]:
                    raise ValueError(f"it accepts {accepted}, but the question is {self._question}")
                self.accept()


def _accepted(steps: list[_Step]) -> list[Implication]:
    return [step.answer for step in steps if isinstance(step.answer, Implication)]


def _listed(names: Iterable[Hashable]) -> str:
    return ", ".join(map(visible, names)) or "∅"


def opening_of(exploration: Exploration) -> tuple[Context, Implications]:
    """The context and the background with which an exploration began."""
    return exploration._start, Implications(exploration._background)

"""Stepwise selection of terms."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from pandas.api.types import is_list_like

from formda.checks import check_choice, check_count, check_number
from formda.design.columns import Column
from formda.design.margins import margins_of
from formda.discriminants.solver.covariances import varying_columns
from formda.discriminants.solver.sweep import CRITERIA, Moves, Sweep
from formda.errors import FormdaError, suggestion
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.gaps import pair_counts
from formda.numerics.moments import Moments
from formda.numerics.rank import dependencies

F_ENTER, F_REMOVE = 3.84, 2.71


@dataclass(frozen=True)
class Limits:
    """How terms are chosen. With `by_p`, `enter` and `remove` are p-values and not F values."""

    criterion: str
    direction: str
    enter: float
    remove: float
    by_p: bool
    tolerance: float
    max_steps: int | None

    @staticmethod
    def of(
        criterion: str,
        direction: str,
        f_enter: float,
        f_remove: float,
        p_enter: float | None,
        p_remove: float | None,
        tolerance: float,
        max_steps: int | None,
    ) -> Limits:
        """Check the user's options."""
        check_choice("criterion", criterion, CRITERIA)
        check_choice("direction", direction, ("both", "forward", "backward"))
        check_number("tolerance", tolerance, 1e-9, 1)
        if max_steps is not None:
            check_count("max_steps", max_steps, 0)
        enter, remove = check_number("f_enter", f_enter), check_number("f_remove", f_remove)
        by_p = p_enter is not None or p_remove is not None
        if by_p and (enter, remove) != (F_ENTER, F_REMOVE):
            raise FormdaError("Give F limits or p limits, not both.")
        if p_remove is not None:
            remove = check_number("p_remove", p_remove, 0, 1)
            enter = remove / 2
        if p_enter is not None:
            enter = check_number("p_enter", p_enter, 0, 1)
            remove = min(2 * enter, 1) if p_remove is None else remove
        if direction == "both" and (enter > remove if by_p else enter < remove):
            rule = (
                "p_remove must be at least p_enter" if by_p else "f_remove must be at most f_enter"
            )
            raise FormdaError(
                f"{rule}, or a term would leave as it entered; they are {remove:g} and {enter:g}."
            )
        return Limits(criterion, direction, enter, remove, by_p, tolerance, max_steps)

    def may_enter(self, moves: Moves) -> Array:
        """Which entries are eligible."""
        strong = moves.pvalues <= self.enter if self.by_p else moves.partial[0] >= self.enter
        return np.asarray(strong & (moves.least_tolerance >= self.tolerance))

    def may_leave(self, moves: Moves) -> Array:
        """Which removals are eligible."""
        return moves.pvalues > self.remove if self.by_p else moves.partial[0] < self.remove

    def best(self, moves: Moves, eligible: Array) -> int:
        """The eligible move that leaves the criterion best; a tie goes to the first."""
        value, rising, _ = CRITERIA[self.criterion]
        utility = np.where(eligible, value(moves) * (1 if rising else -1), -np.inf)
        return int(np.argmax(utility >= utility.max() - 1e-11 * abs(utility.max())))


class Step(NamedTuple):
    """One entry or removal, and the terms selected after it."""

    action: str
    term: int
    selected: tuple[int, ...]


@dataclass(eq=False)
class Selection:
    """A search among terms, and its record."""

    moments: Moments
    names: list[str]
    terms: list[Array]  # each term's columns in `moments`
    shares: Array  # of the cases that have each term together with another
    limits: Limits
    margins: dict[int, set[int]] = field(default_factory=dict)  # the terms inside an interaction
    blocks: list[list[int]] = field(default_factory=list)  # forced in, in order
    start: tuple[int, ...] = ()
    steps: list[Step] = field(default_factory=list)

    @cached_property
    def widths(self) -> Array:
        """The number of columns of each term."""
        return np.array([len(columns) for columns in self.terms], dtype=int)

    def selected(self, step: int | None = None) -> tuple[int, ...]:
        """The terms in the model after a step, by default the last, in order of entry."""
        step = len(self.steps) if step is None else step
        return self.steps[step - 1].selected if step else self.start

    def sweep(self, selected: Sequence[int]) -> Sweep:
        """The state with these terms selected."""
        return Sweep(self.moments, self.terms, self.shares, selected)

    def entries(self, sweep: Sweep, among: Sequence[int] | None = None) -> Moves:
        """The entries of some terms, by default of all that are out."""
        out = np.delete(np.arange(len(self.terms)), sweep.selected) if among is None else among
        return sweep.entries(np.asarray(out, dtype=int), self.widths)

    def admits(self, selected: Sequence[int], term: int) -> bool:
        """Whether a term passes the tolerance test."""
        moves = self.entries(self.sweep(selected), [term])
        return bool(moves.least_tolerance[0] >= self.limits.tolerance)

    def take_step(self) -> bool:
        """Remove a term if one is eligible, or else enter one; say whether anything moved.

        An interaction enters after its margins, and leaves before them.
        """
        limits, selected = self.limits, self.selected()
        sweep = self.sweep(selected)
        if limits.direction != "forward" and selected:
            moves = sweep.removals(self.widths)
            held = {term for block in self.blocks for term in block}
            held.update(*(self.margins.get(term, ()) for term in selected))
            eligible = limits.may_leave(moves) & [term not in held for term in selected]
            if eligible.any():
                term = selected[limits.best(moves, eligible)]
                self.steps.append(Step("remove", term, tuple(t for t in selected if t != term)))
                return True
        if limits.direction != "backward":
            moves = self.entries(sweep)
            waiting = [t for t, inside in self.margins.items() if not inside.issubset(selected)]
            if (eligible := limits.may_enter(moves) & ~np.isin(moves.terms, waiting)).any():
                self.enter(int(moves.terms[limits.best(moves, eligible)]))
                return True
        return False

    def enter(self, term: int) -> None:
        """Record an entry."""
        self.steps.append(Step("enter", term, (*self.selected(), term)))


def select(sample: Sample, limits: Limits, keep: Any) -> tuple[Selection, Array]:
    """Search, and give the record with the chosen columns in the formula's order."""
    usable = varying_columns(sample)
    moments, by_term = (
        sample.moments.select(usable),
        columns_by_term([sample.columns[j] for j in usable]),
    )
    terms, names = [_independent(moments, columns) for columns in by_term.values()], list(by_term)
    shares = observed_shares(sample, [usable[columns] for columns in by_term.values()])
    at, inside = {name: t for t, name in enumerate(names)}, margins_of(sample.blueprint)
    margins = {
        t: {at[m] for m in inside[name] if m in at} for name, t in at.items() if inside[name]
    }
    search = Selection(moments, names, terms, shares, limits, margins)
    for block in _blocks(keep):
        search.blocks.append([])
        for name in block:
            term = _position(name, search.names)
            if (
                term is not None
                and term not in search.selected()
                and search.admits(search.selected(), term)
            ):
                search.blocks[-1].append(term)
                search.enter(term)
            elif term is None and not sample.in_fold:
                raise FormdaError(
                    f"keep names {name!r}, which is no term that varies. "
                    f"{suggestion(name, by_term)}"
                )
            elif not sample.in_fold:
                raise FormdaError(
                    f"{name!r} cannot be kept: the terms before it in keep determine it."
                )
    if limits.direction == "backward":
        _start_from_all(search, sample.notes)
    for _ in range(2 * len(terms) if limits.max_steps is None else limits.max_steps):
        if not search.take_step():
            break
    return search, usable[np.sort(search.sweep(search.selected()).columns)]


def columns_by_term(columns: Sequence[Column]) -> dict[str, Array]:
    """The positions of each term's columns."""
    found: dict[str, list[int]] = {}
    for position, column in enumerate(columns):
        found.setdefault(column.term, []).append(position)
    return {term: np.array(positions) for term, positions in found.items()}


def observed_shares(sample: Sample, terms: Sequence[Array]) -> Array:
    """The share of the cases that have each term together with another."""
    if not sample.has_gaps:
        return np.ones(len(terms))
    together = pair_counts(np.isnan(sample.x), sample.frequencies).mean(axis=1)
    return np.asarray(together[[columns[0] for columns in terms]] / sample.counts.sum())


def _independent(moments: Moments, columns: Array) -> Array:
    if len(columns) == 1:
        return columns
    return np.delete(columns, list(dependencies(moments.select(columns).total)))


def _blocks(keep: Any) -> list[list[str]]:
    """Loose names make one block; among lists, each name is a block of its own."""
    items = list(keep) if is_list_like(keep) else [] if keep is None else [keep]
    nested = any(map(is_list_like, items))
    blocks = [item if is_list_like(item) else [item] for item in items] if nested else [items]
    return [list(map(str, block)) for block in blocks if len(block)]


def _position(name: str, names: list[str]) -> int | None:
    """Whatever the spaces, backticks and order of an interaction."""
    if name in names:
        return names.index(name)
    bare = [sorted("".join(n.split()).replace("`", "").split(":")) for n in (*names, name)]
    return bare.index(bare[-1]) if bare[-1] in bare[:-1] else None


def _start_from_all(search: Selection, notes: list[str]) -> None:
    if search.widths.sum() > search.moments.df:
        raise FormdaError(
            f"Backward selection starts from all {search.widths.sum():,} columns, but the cases "
            f'support at most {search.moments.df:,.0f}. Use direction="both" or "forward".'
        )
    start = list(search.selected())
    for term in np.delete(np.arange(len(search.terms)), start).tolist():
        if search.admits(start, term):
            start.append(term)
        else:
            notes.append(f"{search.names[term]!r} was skipped: it fails the tolerance test.")
    search.start, search.steps = tuple(start), []

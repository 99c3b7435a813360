"""Read the `methods` option, and train a member so that its troubles carry its name."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from formda.plugin import FormdaError, Method, Sample, Trained, find_method, train

Choice = str | tuple[str, Mapping[str, Any]]


@dataclass(frozen=True, eq=False)
class Member:
    """A method with its options, under a label."""

    label: str
    method: Method
    options: Mapping[str, Any]

    @staticmethod
    def of(choice: Any, label: object = None) -> Member:
        """From a name or a (name, options) pair."""
        if not isinstance(choice, str) and not _is_pair(choice):
            raise FormdaError(
                f"Each of methods must be a name or a (name, options) pair, not {choice!r}."
            )
        name, options = (choice, dict[str, Any]()) if isinstance(choice, str) else choice
        method = find_method(name).for_options(options)
        if method.kind == "regressor":
            raise FormdaError(f"{choice!r} predicts numbers, so it cannot be in an ensemble.")
        if options.get("rule", "bayes") != "bayes":
            raise FormdaError(f"An ensemble combines posteriors, so {name} cannot have a rule.")
        return Member(name if label is None else str(label), method, dict(options))

    @property
    def call(self) -> str:
        """Such as ``knn(k=5)``."""
        shown = (f"{name}={getattr(v, '__name__', v)}" for name, v in self.options.items())
        return f"{self.method.name}({', '.join(shown)})" if self.options else self.method.name

    def train(self, sample: Sample, where: str = "") -> Trained:
        """Train the method, passing on those of its notes that are news."""
        try:
            trained, seen = train(self.method, replace(sample, notes=[]), self.options)
        except FormdaError as error:
            raise FormdaError(
                f"The member {self.label!r} cannot be fitted{where}: {error}"
            ) from error
        for text in seen.notes:
            if text not in sample.notes:
                sample.note(f"Member {self.label!r}: {text}")
        return trained


def read_members(methods: Any) -> list[Member]:
    """The members, each with a label of its own."""
    if isinstance(methods, Mapping):
        members = [Member.of(choice, label) for label, choice in methods.items()]
    else:
        listed = isinstance(methods, list | tuple) and not _is_pair(methods)
        members = [Member.of(choice) for choice in (methods if listed else [methods])]
        names = [member.label for member in members]
        members = [replace(m, label=m.call) if names.count(m.label) > 1 else m for m in members]
    labels = [member.label for member in members]
    if len(members) < 2:
        raise FormdaError("An ensemble needs at least two methods, as in ['lda', 'knn'].")
    if repeated := [label for label in labels if labels.count(label) > 1]:
        raise FormdaError(f"methods lists {repeated[0]!r} more than once.")
    return members


def _is_pair(choice: Any) -> bool:
    return isinstance(choice, list | tuple) and len(choice) == 2 and isinstance(choice[1], Mapping)

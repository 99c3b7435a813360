"""Read ``methods=``, the list of classifiers that a comparison or an ensemble is given."""

from collections.abc import Mapping
from typing import Any

from formda.errors import FormdaError
from formda.model.method import Spec
from formda.options import SHARED
from formda.registry import as_method


def read_methods(methods: Any, owner: str, sample_size: int | None = None) -> dict[Any, Spec]:
    """Classifiers by label.

    Parameters
    ----------
    methods : list or mapping
        Each is a name, a `Method` or a scikit-learn classifier, alone or in a pair with a mapping
        of its options. In a list the label is the name, with the options if the name is repeated.
    owner : str
        What they are given to, for messages.
    sample_size : int, optional
        For the methods that take `dissimilarities`, unless their own options say otherwise.

    Examples
    --------
    >>> list(read_methods(["lda", ("knn", {"k": 1}), ("knn", {"k": 5})], "compare()"))
    ['lda', 'knn(k=1)', 'knn(k=5)']
    """
    if isinstance(methods, Mapping):
        specs = {label: _spec(choice, owner, sample_size) for label, choice in methods.items()}
    else:
        is_list = isinstance(methods, list | tuple) and not _is_pair(methods)
        listed = [
            _spec(choice, owner, sample_size) for choice in (methods if is_list else [methods])
        ]
        names, specs = [spec.method.name for spec in listed], {}
        for name, spec in zip(names, listed, strict=True):
            if (label := str(spec) if names.count(name) > 1 else name) in specs:
                raise FormdaError(
                    f"methods lists {label!r} more than once, so the label is taken. Give each "
                    "method its own in a mapping."
                )
            specs[label] = spec
    if not specs:
        raise FormdaError(f"methods is empty, and {owner} needs some.")
    return specs


def _is_pair(choice: Any) -> bool:
    return isinstance(choice, tuple | list) and len(choice) == 2 and isinstance(choice[1], Mapping)


def _spec(choice: Any, owner: str, sample_size: int | None) -> Spec:
    which, options = choice if _is_pair(choice) else (choice, dict[str, Any]())
    method = as_method(which, options.keys() - SHARED)
    if shared := [name for name in options if name in SHARED and name not in method.defaults]:
        raise FormdaError(f"Give {shared[0]} to {owner} itself: all methods share it.")
    if sample_size and method.dissimilarities:
        options = {"sample_size": sample_size, **options}
    spec = Spec.of(method, **options)
    if spec.method.kind == "regressor":
        raise FormdaError(f"{spec} predicts numbers, and {owner} is for classifiers.")
    return spec

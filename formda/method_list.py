"""Read ``methods=``, the list of classifiers that a comparison or an ensemble is given."""

from collections.abc import Mapping
from typing import Any

from formda.errors import FormdaError
from formda.model.method import Spec
from formda.options import SHARED
from formda.registry import as_method


def read_methods(methods: Any, owner: str, **defaults: Any) -> dict[Any, Spec]:
    """Classifiers by label.

    Parameters
    ----------
    methods : list or mapping
        Each is a name, a `Method` or a scikit-learn classifier, alone or in a pair with a mapping
        of its options. In a list the label is the name, with the options if the name is repeated.
    owner : str
        What they are given to, for messages.
    **defaults
        Options for those methods that have them, unless their own say otherwise.

    Examples
    --------
    >>> list(read_methods(["lda", ("knn", {"k": 1}), ("knn", {"k": 5})], "compare()"))
    ['lda', 'knn(k=1)', 'knn(k=5)']
    """
    if isinstance(methods, Mapping):
        specs = {label: _spec(choice, owner, defaults) for label, choice in methods.items()}
    else:
        is_list = isinstance(methods, list | tuple) and not _is_pair(methods)
        listed = [_spec(choice, owner, defaults) for choice in (methods if is_list else [methods])]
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


def _spec(choice: Any, owner: str, defaults: Mapping[str, Any]) -> Spec:
    which, options = choice if _is_pair(choice) else (choice, dict[str, Any]())
    method = as_method(which, options.keys() - SHARED)
    if shared := [name for name in options if name in SHARED and name not in method.defaults]:
        raise FormdaError(f"Give {shared[0]} to {owner} itself: all methods share it.")
    spec = Spec.of(
        method, **{k: v for k, v in defaults.items() if k in method.defaults} | dict(options)
    )
    if spec.method.kind == "regressor":
        raise FormdaError(f"{spec} predicts numbers, and {owner} is for classifiers.")
    return spec

"""The methods of a comparison, each fitted and then assessed in the same way."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from formda.discriminants.regularization import is_wide
from formda.errors import FormdaError
from formda.method_list import read_methods
from formda.model.fitted_model import FittedModel
from formda.model.method import Method, OpenOption, Spec, setting_text
from formda.model.sample import Sample
from formda.model.training import Constant, train
from formda.model.unsupervised import sample_size_of
from formda.report.wording import in_sentence, series
from formda.validation.assessment import Assessment
from formda.validation.resampling import FoldError

DEFAULT = "lda qda logistic cart mlp knn kmeans kmedoids hierarchical mds".split()
# For data with more than half as many predictors as cases, on which several of those cannot run.
WIDE = {
    "shrunk lda": ("lda", {"shrinkage": "cv"}),
    **{name: name for name in ("plsda", "pca_lda", "sparse", "kernel")},
    "ridge logistic": ("logistic", {"penalty": "cv"}),
    **{name: name for name in ("cart", "knn")},
}
# Methods that cost n² are fitted on a sample of this size, unless their options say otherwise.
SAMPLE_SIZE = 1000


def _fit_baseline(sample: Sample) -> Constant:
    return Constant(sample.priors)


BASELINE = Method(
    "baseline", _fit_baseline, title="Priors alone", weights=True, priors=True, gaps=True
)


def read_candidates(methods: Any, owner: str) -> dict[Any, Spec]:
    """The methods by label."""
    return read_methods(methods, owner, sample_size=SAMPLE_SIZE)


def read_specs(methods: Any, sample: Sample) -> dict[str, Spec]:
    """The methods by label, with the baseline last."""
    if methods is None:
        methods = WIDE if is_wide(sample.n_asked, sample.counts) else DEFAULT
    specs = read_candidates(methods, "compare()")
    if "baseline" in specs:
        raise FormdaError("The label 'baseline' is taken. Give each method its own in a mapping.")
    return {**specs, "baseline": Spec.of(BASELINE)}


def titles_of(specs: Mapping[Any, Spec]) -> dict[Any, str]:
    """Labels that are code give way to titles, with the settings that tell like methods apart."""
    titles = {}
    for label, spec in specs.items():
        method = spec.method
        own = label == "baseline" or method.title in {"", None, method.name}
        is_code = label in {method.name, str(spec)} or label in WIDE
        titles[label] = in_sentence(method.title) if is_code and not own else str(label)
        if not own and is_code:
            options = {k: v for k, v in spec.options.items() if v != method.defaults[k]}
            if method.dissimilarities:
                options.pop("sample_size", None)
            settings = [f"{_in_words(k)}: {_setting(v)}" for k, v in options.items()]
            titles[label] += f" ({', '.join(settings)})" if settings else ""
    uses = Counter(titles.values())
    return {label: title if uses[title] == 1 else label for label, title in titles.items()}


def described(label: Any, spec: Spec) -> str:
    """A label with what it does not tell: the method, its grids and the options that were set."""
    method, name = spec.method, str(label)
    title = method.name if method.title in {"", None, method.name} else in_sentence(method.title)
    if type(guest := getattr(method.fit, "estimator", None)).__name__ == method.name:
        from sklearn.base import BaseEstimator

        whole = BaseEstimator.__repr__(guest, N_CHAR_MAX=100_000)
        title = f"scikit-learn estimator {' '.join(whole.split())}"
    parts = [] if name == title or name.startswith(f"{title} (") else [title]
    for option, value in spec.options.items():
        is_told = any(words in name for words in (f"{option}=", f"{_in_words(option)}: "))
        if isinstance(value, OpenOption):
            by = f" by {by.replace('_', ' ')}" if (by := getattr(value, "by", "")) else ""
            parts.append(f"{option} tuned{by} over {', '.join(map(setting_text, value.values))}")
        elif repr(value) != repr(method.defaults[option]) and not is_told:
            is_implied = option == "sample_size" and sample_size_of(spec) == SAMPLE_SIZE
            parts += [] if is_implied else [f"{option} = {' '.join(setting_text(value).split())}"]
    return f"{name} ({'; '.join(parts)})" if parts else name


def fitting_sentences(specs: Mapping[Any, Spec], n: int) -> list[str]:
    """Which methods did without the labels, or without some of n cases."""
    blind = [label for label, spec in specs.items() if spec.method.unsupervised]
    said = [f"The group labels were withheld when fitting {series(blind)}."] if blind else []
    sizes = {label: sample_size_of(spec) for label, spec in specs.items()}
    for size in sorted({size for size in sizes.values() if size and size < n}):
        sampled = series([label for label in sizes if sizes[label] == size])
        said.append(f"At most {size:,} cases, drawn at random, were used to fit {sampled}.")
    return said


def _in_words(option: str) -> str:
    return option.removeprefix("n_").replace("_", " ")


def _setting(value: object) -> str:
    words = {"cv": "tuned", "auto": "estimated", "True": "on", "False": "off", "None": "off"}
    return "tuned" if isinstance(value, OpenOption) else words.get(str(value), str(value))


@dataclass(frozen=True, eq=False)
class Candidate:
    """How one method fared. After a failure it has no assessment, however many folds worked."""

    spec: Spec
    fitted: FittedModel | None = None
    assessment: Assessment | None = None
    seconds: float = 0.0
    status: str = "ok"

    @staticmethod
    def fit(spec: Spec, sample: Sample) -> Candidate:
        """Fit on all cases. What is refused here is not tried in folds, which are more lenient."""
        start = time.perf_counter()
        try:
            return Candidate(spec, train(spec, sample), seconds=time.perf_counter() - start)
        except Exception as error:  # a plugin's own fault must not sink the others
            return Candidate(spec, status=f"failed: {reason(error)}")

    def assessed(self, assess: Callable[[FittedModel], Assessment], held_out: bool) -> Candidate:
        """With its assessment in folds or on held-out rows, and the time that this took."""
        if self.fitted is None:
            return self
        start = time.perf_counter() - (self.seconds if held_out else 0)
        try:
            return replace(
                self, assessment=assess(self.fitted), seconds=time.perf_counter() - start
            )
        except Exception as error:
            where = "on the test data" if held_out else "in a fold"
            return replace(self, status=f"failed {where}: {reason(error)}")

    def remark(self, n: int) -> str:
        """What sets this row apart, for n cases."""
        size = sample_size_of(self.spec)
        sampled = f", on a sample of {size:,}" if size is not None and size < n else ""
        return f"fitted without labels{sampled}" if self.spec.method.unsupervised else ""


def reason(error: BaseException) -> str:
    """Why a method failed, on one line."""
    error = error.__cause__ or error if isinstance(error, FoldError) else error
    kind = "" if isinstance(error, FormdaError) else f"{type(error).__name__}: "
    return kind + " ".join(str(error).split())

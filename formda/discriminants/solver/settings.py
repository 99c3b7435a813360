"""The options that shape a discriminant analysis."""

from dataclasses import dataclass
from typing import Literal

from formda.checks import check_choice, check_count, check_flag, check_number
from formda.errors import FormdaError
from formda.model.sample import Sample

Covariance = Literal["pooled", "separate"]
Rotation = Literal["varimax"] | None
Shrinkage = float | Literal["auto", "cv"] | None
Rule = Literal[
    "bayes", "likelihood", "distance", "eigen-weighted", "small-sample", "size-cutoff", "sd-cutoff"
]

RULES = {
    "bayes": "least expected cost",
    "likelihood": "largest density",
    "distance": "least Mahalanobis distance",
    "eigen-weighted": "least distance, with functions weighted by their eigenvalues",
    "small-sample": "Ahrens and Läuter's small-sample rule",
    "size-cutoff": "cut-offs on LD1, weighted by group size",
    "sd-cutoff": "cut-offs on LD1, weighted by the groups' standard deviations",
}


@dataclass(frozen=True)
class Settings:
    """The options of the analysis, as `formda.discriminant` describes them."""

    covariance: str = "pooled"
    shrinkage: Shrinkage = None
    n_functions: int | None = None
    rule: str = "bayes"
    robust: bool = False
    rotate: str | None = None
    pooling: float = 0.0  # the share of the pooled covariance in each separate one

    def check(self, has_rows: bool) -> None:
        """Refuse options that are wrong or contradict each other."""
        check_choice("covariance", self.covariance, ("pooled", "separate"))
        check_choice("rule", self.rule, RULES)
        if self.rotate is not None:
            check_choice("rotate, unless None,", self.rotate, ("varimax",))
            if self.cutoff:
                raise FormdaError(f"{self.rule} cuts the first function, so it cannot be rotated.")
        if check_flag("robust", self.robust) and not has_rows:
            raise FormdaError("robust=True needs the rows in memory.")
        if isinstance(self.shrinkage, str) and self.shrinkage in {"auto", "cv"}:
            if not has_rows:
                raise FormdaError(
                    f"shrinkage={self.shrinkage!r} needs the rows in memory. Give a number instead."
                )
        elif self.shrinkage is not None:
            check_number("shrinkage, unless None, 'auto' or 'cv',", self.shrinkage, 0, 1)
        if self.n_functions is not None:
            check_count("n_functions", self.n_functions)
        if self.rule == "small-sample" and (self.separate or self.shrinkage):
            raise FormdaError("The small-sample rule needs the pooled covariance, unshrunk.")
        if self.cutoff and self.n_functions not in (None, 1):
            raise FormdaError(f"{self.rule} uses the first function only; leave n_functions out.")
        if self.separate and self.shrinkage and self.n_functions:
            raise FormdaError("With separate covariances, choose shrinkage or n_functions.")

    @property
    def separate(self) -> bool:
        """Whether each group has its own covariance."""
        return self.covariance == "separate"

    @property
    def cutoff(self) -> str:
        """What weights the cut-offs on the first function, if they are the rule; else empty."""
        return {"size-cutoff": "size", "sd-cutoff": "sd"}.get(self.rule, "")

    @property
    def uses_priors(self) -> bool:
        """Whether the rule reads the priors."""
        return self.rule in {"bayes", "small-sample"}

    @property
    def pooled_share(self) -> float:
        """The share of the pooled covariance in each group's."""
        return self.pooling if self.separate else 1.0

    def check_against(self, sample: Sample) -> None:
        """Refuse priors and costs that the rule would ignore, and what the sample lacks."""
        self.check(has_rows=sample.has_rows)
        if sample.decision_rule.costs_stated and self.rule != "bayes":
            raise FormdaError(f"The {self.rule} rule cannot use costs; the bayes rule can.")
        if sample.decision_rule.priors_stated and not self.uses_priors:
            raise FormdaError(f"The {self.rule} rule cannot use priors; the bayes rule can.")
        if not sample.data.knows_spreads and (self.separate or self.cutoff == "sd"):
            raise FormdaError("This needs each group's covariance, not just the pooled one.")

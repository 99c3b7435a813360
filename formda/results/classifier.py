"""What every classifier's results share: predictions, assessment and validation."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from formda.checks import check_seed
from formda.errors import FormdaError, Unavailable, attempt
from formda.model.decision_rule import DecisionRule
from formda.numerics.arrays import whole
from formda.plots import Axes
from formda.report.blocks import Picture
from formda.report.formats import show
from formda.report.prose import paragraph
from formda.report.summary import Passage
from formda.report.table import Table
from formda.report.wording import ALPHA
from formda.results import prose
from formda.results.base import Drawing, Model, Results
from formda.results.descriptives import Descriptives
from formda.results.lazy import lazy_on_dask
from formda.results.partition import draw_partition
from formda.validation import assessing
from formda.validation.assessment import PLOTS, Assessment
from formda.validation.case_scores import MeanScore, Measure
from formda.validation.importance import CHANGES, importance_table
from formda.validation.learning import learning_curve
from formda.validation.performance_tables import (
    MEASURES,
    cell_table,
    chance_table,
    classification_table,
    group_table,
    interval_tables,
    performance_table,
    record_of,
)
from formda.validation.permutation import HIT_RATE, Statistic, permutation_test
from formda.validation.predictions import Predictions
from formda.validation.procedure import TRAINING
from formda.validation.resampling import cross_predict
from formda.validation.schemes import Scheme
from formda.validation.workers import check_jobs

Missing = Literal["drop", "keep"] | None


class ClassifierResults(Results[Model]):
    """The results of a classifier.

    Examples
    --------
    >>> import formda
    >>> fit = formda.discriminant("group ~ price + lot", formda.datasets.load("homes"))
    >>> fit.predict({"price": [110_000, 400_000], "lot": [6_000, 12_000]}).tolist()
    ['Brookside', 'Stone Brook']
    >>> fit.cross_validate(cv=5).nobs
    203
    """

    @property
    def decision_rule(self) -> DecisionRule:
        """The priors and costs as arrays, and where they come from."""
        return self.fitted_model.decision_rule

    @property
    def groups(self) -> pd.Index:
        """The groups, in a categorical's order or else sorted."""
        return self.fitted_model.response.groups.copy()

    @property
    def counts(self) -> pd.Series[Any]:
        """The cases used in each group."""
        return pd.Series(whole(self.fitted_model.sizes), self.groups, name="count")

    @property
    def priors(self) -> pd.Series[float]:
        """The prior probability of each group."""
        return pd.Series(self.decision_rule.priors, self.groups, name="prior")

    @property
    def costs(self) -> pd.DataFrame:
        """The cost of each assignment (columns) for each true group (rows)."""
        matrix, groups = self.decision_rule.cost_matrix, self.groups
        return pd.DataFrame(matrix, groups.rename("actual"), groups.rename("predicted"))

    @lazy_on_dask
    def predict(
        self, newdata: Any = None, min_posterior: float | None = None, missing: Missing = None
    ) -> pd.Series[Any]:
        """The group of each row, on the rows' index.

        Parameters
        ----------
        newdata : DataFrame, optional
            By default the rows that were fitted.
        min_posterior : float, optional
            A row is undecided, and gets no group, if its group would have a smaller posterior.
        missing : {"drop", "keep"}, optional
            Whether an incomplete row gets no group, or one from what it has; by default as in the
            fit. A discriminant analysis can keep rows even if its own were complete.
        """
        return self.fitted_model.with_missing(missing).predict(self._design(newdata), min_posterior)

    @lazy_on_dask
    def predict_proba(self, newdata: Any = None, missing: Missing = None) -> pd.DataFrame:
        """The posterior probability of each group for each row; `missing` is as for `predict`."""
        return self.fitted_model.with_missing(missing).predict_proba(self._design(newdata))

    def assess(self, newdata: Any = None) -> Assessment:
        """Hold the predictions against the true groups of the training rows, or of new rows.

        New rows take their weights and subjects from the same columns as the fit, and are not
        called a hold-out if some are training rows. Data in chunks, or a Dask DataFrame, is reduced
        to counts, which give all but the AUC and the curves.
        """
        if newdata is not None and newdata is not self.collection:
            return assessing.assess_new(self.fitted_model, newdata, self.model_frame)
        if self.collection is not None:
            return assessing.assess_own_chunks(self.fitted_model, self.collection)
        return assessing.assess_cases(self.fitted_model, self.sample.frame, TRAINING)

    def loo(self) -> Assessment:
        """Leave out each case, or each subject, in turn, holding the priors."""
        return self.cross_validate("loo")

    def cross_validate(self, cv: Any = 10, repeats: int = 1, seed: int | None = None) -> Assessment:
        """Validate on stratified folds, learning everything again in each.

        Parameters
        ----------
        cv : int, "loo" or a scikit-learn splitter
        repeats : int
        seed : int, optional
            For the folds; by default the fit's, which is 0 unless another was given.
        """
        scheme = Scheme.of(self.sample, cv, repeats, seed)
        return assessing.validate(self.fitted_model, self.sample, scheme)

    def permutation_test(
        self, n: int = 200, seed: int | None = None, *, n_jobs: int | None = None
    ) -> pd.DataFrame:
        """Test the validated hit rate against n shuffles of the groups, which respect subjects.

        The whole analysis, with any tuning, is repeated for each. `seed` defaults to the fit's.
        """
        return self._permutation_test(HIT_RATE, n, seed, n_jobs)

    def permutation_importance(
        self,
        measure: MeanScore | None = None,
        *,
        seed: int | None = None,
        n_jobs: int | None = None,
    ) -> pd.DataFrame:
        """What held-out cases lose when a term is shuffled: `importance`, `lower` and `upper`.

        There is a row for each term of the formula, largest first, and the limits are 95% ones.

        Parameters
        ----------
        measure : {"brier", "log_loss", "accuracy", "expected_cost"}, optional
            By default the Brier score, or the expected cost if there are costs or no posteriors.
        seed : int, optional
            For the folds and shuffles; by default the fit's.
        n_jobs : int, optional

        References
        ----------
        Breiman, L. (2001). Random forests. *Machine Learning*, 45, 5–32.

        Examples
        --------
        >>> import formda
        >>> fit = formda.qda("group ~ price + bedrooms", formda.datasets.load("homes"))
        >>> fit.permutation_importance().index.tolist()
        ['price', 'bedrooms']
        """
        sample = replace(self.sample, seed=self._seed(seed))
        if measure is None:
            proba = self.fitted_model.posteriors(sample.design.take(slice(0, 1)))
            by_cost = self.decision_rule.costs is not None or np.isnan(proba).any()
            measure = "expected_cost" if by_cost else "brier"
        return importance_table(self.fitted_model.spec, sample, measure, n_jobs=check_jobs(n_jobs))

    def learning_curve(
        self,
        sizes: Sequence[float] | None = None,
        measure: Measure | None = None,
        *,
        seed: int | None = None,
        n_jobs: int | None = None,
    ) -> pd.DataFrame:
        """A row for each number of training cases: `training`, `validated`, `lower` and `upper`.

        Every size is tested on the same folds, and drawn by group with subjects whole.

        Parameters
        ----------
        sizes : list, optional
            Shares of a fold's training cases, or numbers of cases above 1. By default six, from a
            tenth to all, less any that are too few for the method.
        measure : str, optional
            As for `Assessment.interval`. By default the hit rate, or the expected cost if there
            are costs or other priors than proportional.
        seed : int, optional
            For the folds and draws; by default the fit's.
        n_jobs : int, optional
        """
        measure = measure or ("accuracy" if self.decision_rule.is_plain else "expected_cost")
        sample = replace(self.sample, seed=self._seed(seed))
        return learning_curve(self.fitted_model, sample, sizes, measure, check_jobs(n_jobs))

    def _seed(self, seed: int | None) -> int:
        return self.fitted_model.seed if seed is None else check_seed(seed)

    def _permutation_test(
        self,
        statistics: dict[str, Statistic],
        n: int,
        seed: int | None = None,
        n_jobs: int | None = None,
    ) -> pd.DataFrame:
        spec, seed = self.fitted_model.spec, self._seed(seed)
        return permutation_test(spec, self.sample, statistics, n, seed, check_jobs(n_jobs))

    @cached_property
    def _importance(self) -> pd.DataFrame:
        """The table that the plot shows."""
        return self.permutation_importance()

    @cached_property
    def validation(self) -> Assessment | Unavailable:
        """The validation that the summary and the plots show, or the reason why there is none.

        It is leave-one-out where that has a closed form or the data is a small table of counts,
        and else ten folds.
        """
        found = attempt(self._validate)
        if isinstance(found, Unavailable):
            return Unavailable(f"There is no cross-validation. {found.reason}")
        return found

    def _validate(self) -> Assessment:
        def known() -> list[Predictions]:
            return self._predictions_in(Scheme.default(self.sample))

        return assessing.validate(self.fitted_model, self.sample, known=known)

    def _predictions_in(self, folds: Any) -> list[Predictions]:
        """What `cross_predict` gives in the summary's folds, which a subclass may learn from."""
        return cross_predict(self.fitted_model.spec, self.sample, folds)

    @property
    def holdout(self) -> Assessment | None:
        """The assessment on the rows of the option ``test``, or None without it."""
        return self._holdout

    def _assessments(self) -> list[Assessment]:
        """Those of the training rows that the summary shows, ending with the one to trust."""
        if not self.has_rows and self.collection is None:
            return []
        validated = [] if isinstance(self.validation, Unavailable) else [self.validation]
        return [self.assess(), *validated]

    def _header(self) -> dict[str, str]:
        header = {
            "No. groups": str(len(self.groups)),
            "No. predictors": show(len(self.columns), "count"),
            "Priors": self.decision_rule.source,
            "Costs": "equal" if self.decision_rule.costs is None else "given",
        }
        if self.holdout:
            header["No. held out"] = show(self.holdout.nobs, "count")
        if n_subjects := self.fitted_model.case_counts.n_subjects:
            header["No. subjects"] = show(n_subjects, "count")
        return header

    def _validation_tables(self, full: bool) -> list[Table]:
        tables, has_costs = [], self.decision_rule.costs is not None
        if has_costs:
            note = "Rows are the actual groups, columns the predicted."
            tables.append(Table("Costs", self.costs.rename_axis(index=None), "number", [note]))
        if not (shown := [*self._assessments(), *filter(None, [self.holdout])]):
            return tables
        tables.append(classification_table({a.label: a.confusion for a in shown}))
        if full:
            shares = {a.label: a.percentages() / 100 for a in shown}
            counts = {a.label: a.chance_counts for a in shown}
            random = "The cases expected if the same predictions were dealt out at random."
            tables += [
                cell_table("Classification in percent", shares, "percent", "Of each actual group."),
                cell_table("Classification by chance", counts, "statistic", random),
            ]
        chance = chance_table({a.label: a.chance for a in shown})
        notes = dict.fromkeys(note for a in shown for note in a.notes)
        # The hold-out's note on the test begins the validation's.
        own = [note for note in notes if sum(other.startswith(note) for other in notes) == 1]
        tables.append(chance.noting(*own))
        if full or has_costs:
            tables.append(performance_table({a.label: a.metrics for a in shown}, chance=False))
        if full:
            tables.append(group_table(shown[-1].by_group).noting(f"{shown[-1].label} predictions."))
            intervals = {a.label: a.conf_int() for a in shown}
            tables += interval_tables(intervals, self.groups)
        return tables

    def _tuned_in_folds(self) -> Sequence[Mapping[str, Any]]:
        return [] if isinstance(self.validation, Unavailable) else self.validation.runs[0].tuned

    def _performance(self) -> dict[str, pd.Series[float]]:
        return {a.label: record_of(a.nobs, a.metrics, a.by_group) for a in self._trusted}

    def _conventions(self) -> list[str]:
        if isinstance(self.validation, Unavailable) and not self.fitted_model.performance:
            return [self.validation.reason]
        return []

    def _method_section(self) -> list[Passage]:
        analysis = paragraph(
            prose.opening(self.fitted_model, self.title),
            *self._method_sentences(),
            self._priors_sentence(),
            prose.costs_sentence(self.fitted_model),
        )
        return [analysis, prose.procedure_sentences(self._descriptives, self._trusted)]

    def _results_section(self) -> list[Passage]:
        described = self._descriptives
        findings = self._findings()
        has_figure = any(isinstance(item, Picture) for item in findings)
        own = self._trusted[:1] if len(self.groups) == 2 or not has_figure else []
        return [
            *(described.passages(self._groups_differ) if described else ()),
            *findings,
            *prose.classification(self._trusted, own),
        ]

    def _method_sentences(self) -> list[str]:
        """What the report's Method section says of the model and its tuning."""
        return []

    def _priors_sentence(self) -> str:
        return prose.priors_sentence(self.decision_rule)

    def _findings(self) -> list[Passage]:
        """The model's own paragraphs, tables and pictures, which precede the classification."""
        return [paragraph(*self._result_sentences())]

    def _result_sentences(self) -> list[str]:
        """Findings that need no table. Name predictors only if `_beats_chance`."""
        return []

    @property
    def _beats_chance(self) -> bool:
        """Whether the validation shows a difference, so that predictors are worth naming."""
        return any(found.chance["pvalue"] < ALPHA for found in self._trusted[:1])

    @property
    def _groups_differ(self) -> bool:
        return self._beats_chance

    @property
    def _trusted(self) -> list[Assessment]:
        """The assessments on cases that the rule did not see."""
        found = (self.validation, self.holdout)
        return [a for a in found if isinstance(a, Assessment) and a.procedure.kind != "training"]

    @cached_property
    def _descriptives(self) -> Descriptives | None:
        if not self.has_rows:
            return None
        return Descriptives.of_rows(self.fitted_model, self.sample)

    def _plots(self) -> dict[str, Drawing]:
        plots: dict[str, Drawing] = {kind: partial(self._draw_assessment, kind) for kind in PLOTS}
        plots["partition"] = lambda ax: draw_partition(ax, self.fitted_model, self.sample)
        return plots | {"importance": self._draw_importance, "learning": self._draw_learning}

    def _draw_importance(self, ax: Axes) -> None:
        from formda.plots.refit_plots import importance

        importance(ax, self._importance, self.label, CHANGES[str(self._importance.columns.name)])

    def _draw_learning(self, ax: Axes) -> None:
        from formda.plots.refit_plots import learning

        table, rule = self.learning_curve(), self.decision_rule
        least_cost = (rule.priors @ rule.cost_matrix).min()
        baseline = 1 - least_cost if rule.is_plain else least_cost
        learning(ax, table, MEASURES[str(table.columns.name)], baseline)

    def _draw_assessment(self, kind: str, ax: Axes) -> None:
        """From validated predictions, since those for the training rows flatter."""
        if isinstance(self.validation, Unavailable):
            raise FormdaError(f"{self.validation.reason} Plot assess() or assess(newdata) instead.")
        self.validation.plot(kind, ax)

"""The results of discriminant analyses of components."""

from __future__ import annotations

from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from formda.plugin import (
    Array,
    Axes,
    CanonicalResults,
    Drawing,
    FormdaError,
    Heading,
    Passage,
    Picture,
    Table,
    check_choice,
    in_words,
    lazy_on_dask,
    paragraph,
    say,
    see,
    series,
)
from formda_components import plots
from formda_components.decompositions import partial_least_squares
from formda_components.model import MARGIN, Components
from formda_components.nested import Nested

MAX_LISTED = 20
MAX_CURVES = 3
HEADINGS = {"r2x": "R²X", "r2y": "R²Y", "q2": "Q²", "log_loss": "Log loss", "vip": "VIP"}

Basis = Literal["components", "canonical"]


class ComponentResults(CanonicalResults[Components]):
    """What the two methods share."""

    _prefix: ClassVar[str]
    _component: ClassVar[str]

    @property
    def n_components(self) -> int:
        """The number of components used."""
        return len(self.model.x_shares)

    @property
    def components(self) -> pd.Index:
        """The names of the components."""
        return pd.Index([f"{self._prefix}{a + 1}" for a in range(self.n_components)])

    @property
    def loadings(self) -> pd.DataFrame:
        """The regression of each predictor, as it was scaled, on the components."""
        return pd.DataFrame(self.model.loadings, self.predictors, self.components, copy=True)

    @property
    def explained(self) -> pd.DataFrame:
        """The cumulative shares of the predictors' (`r2x`) and indicators' (`r2y`) variance."""
        shares = {"r2x": self.model.x_shares, "r2y": self.model.y_shares}
        return pd.DataFrame(shares, self.components).cumsum()

    def _own_tuning(self) -> pd.DataFrame:
        """The cross-validated `log_loss` and `q2` of each number of components that was tried."""
        if (tuning := self.model.tuning) is None:
            raise FormdaError("Nothing was cross-validated in this fit, so there is no table.")
        sizes = pd.Index(tuning.candidates, name="n_components")
        return pd.DataFrame({"log_loss": tuning.losses, "q2": self.model.q2}, sizes)

    @property
    def _was_chosen(self) -> bool:
        return self.model.tuning is not None and len(self.model.tuning.candidates) > 1

    def _transform(self, newdata: Any, basis: Basis) -> pd.DataFrame:
        if check_choice("basis", basis, ("components", "canonical")) == "canonical":
            return super().transform(newdata)
        return self._evaluate(self.model.components, newdata, self.components)

    def _header(self) -> dict[str, str]:
        how = " (chosen)" if self._was_chosen else ""
        return super()._header() | {"No. components": f"{self.n_components}{how}"}

    def _tables(self, full: bool) -> list[Table]:
        tables = [self._tuning_table(full)] if self._was_chosen else []
        return [*tables, *self._component_tables(full), *super()._tables(full)]

    def _component_tables(self, full: bool) -> list[Table]:
        shares = pd.DataFrame(
            {"Share": self.model.x_shares, "Cumulative": self.explained["r2x"]}, self.components
        )
        if len(shares) > MAX_LISTED and not full:
            shares = shares.iloc[[*range(MAX_LISTED // 2), -1]]
        return [Table("Variance of the predictors", shares, "percent")]

    def _tuning_table(self, full: bool) -> Table:
        data: Any = self._own_tuning().rename_axis("Components")
        note = (
            "On held-out folds, with calibrated posteriors. * The fewest components whose summed "
            f"loss is within {MARGIN:g} of the least."
        )
        data["Chosen"] = np.where(data.index == self.n_components, "*", "")
        if len(data) > MAX_LISTED // 2 and not full:
            near = abs(np.arange(len(data)) - data.index.get_loc(self.n_components)) <= 3
            data = data[near | data.index.isin(data.index[[0, -1]])]
            note += " summary(full=True) lists all that were tried."
        return Table("Choice of components", data, "fixed", [note], HEADINGS)

    def _conventions(self) -> list[str]:
        scaled = "standardized" if self.options["standardize"] else "centred, unscaled"
        notes = [f"The components are those of the {scaled} predictors."]
        if self._was_chosen:
            notes.append("Their number is chosen again in every fold of the validation.")
        return [" ".join(notes), *super()._conventions()]

    def _method_sentences(self) -> list[str]:
        scaled = "standardized" if self.options["standardize"] else "centred"
        sentences = [
            f"The predictors were {scaled} and reduced to "
            f"{in_words(self.n_components, self._component)}, whose scores entered a linear "
            "discriminant analysis."
        ]
        if self._was_chosen:
            sizes = self._own_tuning().index
            sentences.append(
                f"That number was chosen, from {sizes[0]} to {sizes[-1]}, by cross-validated log "
                "loss, and chosen again within every fold of the validation."
            )
        return sentences

    def _findings(self) -> list[Passage]:
        shares = self.explained.iloc[:MAX_LISTED].rename_axis("Component")
        headings = {"r2x": "Predictors", "r2y": "Group indicators"}
        notes = ["These are for the training cases."]
        if self.n_components > MAX_LISTED:
            notes.append(f"The first {MAX_LISTED} of {self.n_components:,} components are shown.")
        table = Table("Cumulative variance explained", shares, "percent", notes, headings)
        text = paragraph(
            say(
                "The {} held {:percent} of the predictors' variance{}.",
                in_words(self.n_components, "component"),
                self.explained["r2x"].iloc[-1],
                see(table),
            ),
            *self._component_sentences(picture := self._component_picture()),
        )
        shown = [picture] if self._beats_chance else []
        return [Heading("Components", 3), text, table, *shown, *super()._findings()]

    def _component_picture(self) -> Picture:
        return self._picture("loadings", "Loadings of the predictors on the first components")

    def _component_sentences(self, picture: Picture) -> list[str]:
        return [say("{} shows their loadings.", picture)]

    def _plots(self) -> dict[str, Drawing]:
        own: dict[str, Drawing] = {
            "components": self._draw_components,
            "loadings": self._draw_loadings,
            "coefficients": self._draw_coefficients,
        }
        if self._was_chosen:
            own["tuning"] = lambda ax: plots.tuning(
                ax, self._own_tuning()["log_loss"], self.n_components
            )
        if not self.has_rows or self.n_components == 1:
            del own["components"]
        return super()._plots() | own

    def _figure_captions(self) -> dict[str, str]:
        captions = super()._figure_captions()
        del captions["biplot"]
        return captions | {"loadings": "Loadings of the predictors on the first components."}

    def _plane(self) -> tuple[Array, list[str]]:
        """The cases on the first two components, and the labels of those axes."""
        shares = zip(self.components[:2], self.model.x_shares, strict=False)
        labels = [f"{name} ({share:.1%} of the predictors' variance)" for name, share in shares]
        return self.model.components(self.sample.x)[:, :2], labels

    def _draw_components(self, ax: Axes) -> None:
        from formda.plugin import drawing

        points, (across, up) = self._plane()
        drawing.scatter(ax, points, self.sample.y, self.groups.tolist())
        ax.set(xlabel=across, ylabel=up)
        drawing.legend(ax, self.label(self.fitted_model.response.name))

    def _draw_loadings(self, ax: Axes) -> None:
        self._draw_profiles(ax, self.loadings, "Loading")

    def _draw_coefficients(self, ax: Axes) -> None:
        self._draw_profiles(ax, self.standardized_params, "Standardized coefficient")

    def _draw_profiles(self, ax: Axes, values: pd.DataFrame, label: str) -> None:
        from formda.plugin import drawing

        shown, names = values.iloc[:, :MAX_CURVES], [*map(self.label, values.index)]
        drawing.profiles(ax, shown.to_numpy(), names, label, shown.columns.tolist())
        if values.shape[1] > MAX_CURVES:
            drawing.caption(ax, f"The first {MAX_CURVES} of {values.shape[1]}.")


class PCAResults(ComponentResults):
    """The results of `formda.pca_lda`. `params` has the coefficients in the user's columns.

    Examples
    --------
    >>> import formda
    >>> fit = formda.pca_lda("species ~ .", formda.datasets.load("iris"), n_components=3)
    >>> fit.transform().columns.tolist(), fit.transform(basis="components").columns.tolist()
    (['LD1', 'LD2'], ['PC1', 'PC2', 'PC3'])
    """

    _prefix, _component = "PC", "principal component"

    @lazy_on_dask
    def transform(self, newdata: Any = None, basis: Basis = "canonical") -> pd.DataFrame:
        """Each row's scores on the discriminant functions, or on the components."""
        return self._transform(newdata, basis)


class PLSResults(ComponentResults):
    """The results of `formda.plsda`.

    Examples
    --------
    >>> import formda
    >>> fit = formda.plsda("diagnosis ~ .", formda.datasets.load("tumours"), n_components=2)
    >>> fit.transform().columns.tolist(), fit.q2 < fit.r2y
    (['PLS1', 'PLS2'], True)
    """

    _prefix, _component = "PLS", "PLS component"

    @lazy_on_dask
    def transform(self, newdata: Any = None, basis: Basis = "components") -> pd.DataFrame:
        """Each row's scores on the components, or on the discriminant functions."""
        return self._transform(newdata, basis)

    @property
    def vip(self) -> pd.Series[float]:
        """Each predictor's importance in the projection. The mean of the squares is 1."""
        weights = np.linalg.qr(self.model.features)[0]  # those on the deflated predictors
        shares = self.model.y_shares + 1e-300
        values = np.sqrt(len(weights) * weights**2 @ (shares / shares.sum()))
        return pd.Series(values, self.predictors, name="vip")

    @property
    def r2y(self) -> float:
        """The share of the group indicators' variance that is fitted. It flatters: see `q2`."""
        return float(self.model.y_shares.sum())

    @property
    def q2(self) -> float:
        """The share that is predicted in held-out folds; on noise, about 0 or below."""
        tuning, q2 = self.model.tuning, self.model.q2
        return np.nan if tuning is None or q2 is None else float(q2[tuning.chosen])

    def _component_tables(self, full: bool) -> list[Table]:
        figures = {"r2x": self.model.x_shares.sum(), "r2y": self.r2y, "q2": self.q2}
        fit = pd.DataFrame(figures, [in_words(self.n_components, "component").capitalize()])
        note = "R²Y is high even on noise when the predictors are many; Q² is from held-out cases."
        shown = self.vip.sort_values(ascending=False).iloc[: None if full else MAX_LISTED]
        notes = ["The mean square is 1, so some pass 1 even on noise."]
        if len(shown) < len(self.columns):
            notes.append(f"The {len(shown)} largest of {len(self.columns):,}.")
        return [
            Table("Variance explained", fit, "fixed", [note], HEADINGS),
            Table("Importance in the projection", shown.to_frame(), "fixed", notes, HEADINGS),
        ]

    def _component_picture(self) -> Picture:
        return self._picture("vip", "Importance of the predictors in the projection (VIP)")

    def _component_sentences(self, picture: Picture) -> list[str]:
        sentences: list[str] = []
        if not np.isnan(self.q2):
            text = (
                "The components fitted {:percent} of the variance of the group indicators; the "
                "cross-validated *Q*² was {:correlation}."
            )
            sentences.append(say(text, self.r2y, self.q2))
        if self._beats_chance and len(self.columns) > 1:
            top = [
                say("{} ({:statistic})", self.label(str(name)), value)
                for name, value in self.vip.nlargest(3).items()
            ]
            text = "Importance in the projection (VIP) was greatest for {}{}."
            sentences.append(say(text, series(top), see(picture)))
        return sentences

    def _plots(self) -> dict[str, Drawing]:
        return super()._plots() | {"vip": self._draw_vip}

    def _figure_captions(self) -> dict[str, str]:
        return super()._figure_captions() | {"vip": "Importance of the predictors (VIP)."}

    def _draw_vip(self, ax: Axes) -> None:
        self._draw_profiles(ax, self.vip.to_frame(), "Importance in the projection (VIP)")

    def _plane(self) -> tuple[Array, list[str]]:
        """Where fitted scores flatter, each fold's are turned to match them on its own cases."""
        whole, labels = super()._plane()
        if not self.scores_flatter:
            return whole, labels
        sample, points = self.sample, np.empty(whole.shape)
        for train, test in sample.folds():
            scores = Nested.of(sample, train, partial_least_squares, 2).scores(sample.x)
            products = scores[train].T * sample.frequencies[train] @ whole[train]
            left, _, right = np.linalg.svd(products, full_matrices=False)
            points[test] = scores[test] @ left @ right
        return points, [f"{name} score, cross-validated" for name in self.components[:2]]

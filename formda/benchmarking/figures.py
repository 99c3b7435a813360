"""The plots of a benchmark."""

from functools import partial

from formda.benchmarking.study import Study
from formda.comparison.ranking import CRITERIA, format_of
from formda.errors import FormdaError
from formda.plots import Axes, Figure, benchmark_plots
from formda.plots.canvas import draw
from formda.report.wording import series


def _scores(study: Study, ax: Axes | None) -> Figure:
    if study.ranked.empty:
        raise FormdaError(f"There is nothing to draw. {study.left_out[0]}")
    notes = ["Bars reach one Monte Carlo standard error."] if study.errors.any(axis=None) else []
    notes += ["† No point where it failed."] if study.failures else []
    drawing = partial(
        benchmark_plots.scores,
        sets=study.table.index.tolist(),
        methods=list(study.specs),
        marks=["†" if failed else "" for failed in study.table.isna().any()],
        values=study.table.to_numpy(),
        errors=study.errors.to_numpy(),
        title=f"Validated {CRITERIA[study.criterion]}",
        as_percent=format_of(study.criterion) == "percent",
        note=" ".join(notes),
    )
    return draw(drawing, ax)


def _critical_difference(study: Study, ax: Axes | None) -> Figure:
    if study.untestable:
        raise FormdaError(study.untestable)
    test, cliques, starred = "(Wilcoxon–Holm, 5%)", [], set()
    if study.too_few:
        note = study.too_few
    elif study.control is not None:
        starred = {label for pair in study.differing for label in pair} - {study.control}
        note = f"{'* Differs' if starred else 'None was shown to differ'} from {study.control}"
        note += f" {test}."
    elif len(study.differing) == len(study.pairs):
        note = f"Each method differs from every other {test}."
    else:
        cliques = study.cliques
        note = f"A bar joins methods of which no two were shown to differ {test}."
    failed = study.ranked.isna().any()
    if absent := [label for label in study.specs if label not in study.ranked.columns]:
        note += f"\nLeft out, with no figure on any data set: {series(absent)}."
    drawing = partial(
        benchmark_plots.critical_difference,
        methods=study.ranks.index.tolist(),
        marks=["*" * (k in starred) + "†" * bool(failed[k]) for k in study.ranks.index],
        ranks=study.ranks.to_numpy(),
        cliques=cliques,
        title=f"Mean rank by {CRITERIA[study.criterion]} over {len(study.ranked):,} data sets",
        note=note + ("\n† Ranked last where it failed." if failed.any() else ""),
    )
    return draw(drawing, ax)


PLOTS = {"scores": _scores, "cd": _critical_difference}

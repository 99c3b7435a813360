"""What the report of any clusterer says: how many clusters there are, and what they are like."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from formda.errors import Unavailable
from formda.report.blocks import Heading
from formda.report.formats import Format
from formda.report.prose import Text, paragraph, say, see
from formda.report.summary import Passage
from formda.report.table import Table
from formda.report.wording import ALPHA, in_words, number_word, series
from formda.validation.stability import SHARE
from formda.validation.structure import N_REFERENCES, Structure

MAX_DESCRIBED, MAX_TRAITS = 8, 4
# A cluster's mean is worth naming this many standard deviations from the overall mean.
MARKED = 0.5


def choice_sentences(k: int, tried: pd.DataFrame | None, test: object, for_groups: bool) -> Text:
    """How the number of clusters was set, and how they were tested."""
    how = f"The number of clusters was set to {number_word(k)}"
    how += ", the number of groups." if for_groups else "."
    if tried is not None:
        span = _span(tried.index.tolist())
        how = f"Solutions with {span} clusters were compared by their mean silhouette width."
    tested = say(
        "Because any sample can be divided, we tested whether the clusters were distinct. The mean "
        "silhouette width had to exceed those of up to {:count} reference samples, which had the "
        "data's margins and correlations but no clusters and were analysed alike, and the cases "
        "had to thin out between some cluster and each of the others. The larger of the two *p* "
        "values is reported; it cannot be less than {:correlation}.",
        N_REFERENCES,
        1 / (N_REFERENCES + 1),
    )
    return paragraph(how, tested if isinstance(test, Structure) else "")


def _span(ks: list[int]) -> str:
    return f"{ks[0]} to {ks[-1]}" if ks[-1] - ks[0] + 1 == len(ks) > 2 else series(ks)


def verdict(test: Structure | Unavailable, k: int, n: float) -> Text:
    """Whether the data have clusters; `n` is the number of cases."""
    mere = f"The {in_words(k, 'cluster')} below may be mere parts of one population."
    if isinstance(test, Unavailable):
        untested = "Whether the data have distinct clusters could not be tested."
        return paragraph(untested, mere if k > 1 else "")
    figures = say(
        "*p* = {:p} ({}mean silhouette width {:correlation}, against {:correlation} in the "
        "reference samples)",
        test.pvalue,
        say("in a random {:count} cases, ", test.cases) if test.cases < n else "",
        test.silhouette,
        test.reference,
    )
    if not test.shown:
        ks = sorted(test.valleys)
        which = f"the solution with {number_word(ks[0])}"
        which = f"solutions with {_span(ks)}" if len(ks) > 1 else which
        lead = say("The test gave no evidence of distinct clusters in {}, {}.", which, figures)
        if min(test.valleys.values()) >= ALPHA:
            lead = paragraph(lead, "The cases were not shown to thin out between clusters.")
        return paragraph(lead, mere if k > 1 else "The cases were left undivided.")
    text = say("The test showed that the data have clusters, {}.", figures)
    if k in test.shown:
        return paragraph(text, "It does not establish their exact number.")
    return paragraph(text, f"They lay apart only with {series(test.shown, 'or')} clusters.")


def choice(tried: pd.DataFrame, k: int) -> tuple[Text, Table]:
    """The solutions that were compared."""
    data = tried.rename_axis("Clusters")
    headings = ["Within sum of squares", "Silhouette width", "Calinski–Harabasz index"]
    formats: list[Format] = ["statistic", "correlation", "statistic"]
    table = Table(
        "Solutions by number of clusters",
        data,
        dict(zip(data, formats, strict=True)),
        headings=dict(zip(data, headings, strict=True)),
    )
    widths = tried["silhouette"]
    if k == 1:
        return say("{} lists the solutions that were tried.", table), table
    among = "" if k == widths.idxmax() else " among those that passed the test"
    text = "The solution with {} had the highest mean silhouette width{}, {:correlation}{}."
    return say(text, in_words(k, "cluster"), among, widths[k], see(table)), table


def sizes(clusters: pd.DataFrame, names: str, notes: list[str]) -> tuple[Text, Table]:
    """From the summary's table of clusters; `names` heads its column of cases, if that is shown."""
    formats: dict[str, Format] = {"Cases": "count", "Share": "percent", "Silhouette": "correlation"}
    headings = {"Cases": say("*n*"), "Silhouette": "Silhouette width", "Typical cases": names}
    data = clusters if names else clusters.drop(columns="Typical cases")
    table = Table("Size and cohesion of the clusters", data, formats, notes, headings)
    shares = clusters["Share"].iloc[:-1]
    span = "{:percent} and {:percent}" if len(shares) == 2 else "from {:percent} down to {:percent}"
    text = say(
        "The {} held {} of the cases, and their mean silhouette width was {:correlation}{}.",
        in_words(len(shares), "cluster"),
        say(span, shares.max(), shares.min()),
        clusters["Silhouette"].iloc[-1],
        see(table),
    )
    return text, table


def portraits(scores: pd.DataFrame, is_level: list[bool], counts: pd.DataFrame) -> Text:
    """A sentence for each cluster, from its means in standard deviations from the overall mean."""
    if len(scores) > MAX_DESCRIBED:
        return Text()
    levels, said = np.array(is_level), []
    for i, (cluster, z) in enumerate(scores.iterrows()):
        parts = {"high in {}": z[~levels], "low in {}": -z[~levels], "marked by {}": z[levels]}
        traits = [say(text, _marked(part)) for text, part in parts.items() if part.max() >= MARKED]
        said.append(
            say(
                "Cluster {} (*n* = {:count}, {:percent}) was {}.",
                cluster,
                counts["Cases"].iloc[i],
                counts["Share"].iloc[i],
                say(", and ".join(["{}"] * len(traits)), *traits) or "near the overall means",
            )
        )
    rule = "Below, high and low mean at least half a standard deviation from the overall mean."
    return paragraph(rule * bool((~levels).any()), *said)


def _marked(z: pd.Series[float]) -> str:
    names = z[z >= MARKED].sort_values(ascending=False).index.tolist()
    if len(names) <= MAX_TRAITS + 1:
        return series(names)
    return series([*names[:MAX_TRAITS], in_words(len(names) - MAX_TRAITS, "other")])


def agreement(crosstab: pd.DataFrame, adjusted_rand: float) -> list[Passage]:
    """The clusters against the known groups."""
    table = Table("Cases by cluster and group", crosstab.rename_axis("Cluster"), "count")
    text = say(
        "The adjusted Rand index between the clusters and the groups was {:correlation}, where 0 "
        "is expected by chance and 1 is full agreement{}.",
        adjusted_rand,
        see(table),
    )
    return [Heading("Clusters and groups", 3), text, table]


def stability(jaccards: pd.Series[Any], n: int, subjects: bool) -> list[Passage]:
    """The figures without a verdict, for parts of one cloud can be stable too."""
    data = jaccards.to_frame("Mean Jaccard index").rename_axis("Cluster")
    table = Table("Stability of the clusters", data, "correlation")
    text = say(
        "The analysis was repeated on {:count} random subsamples, each with {} of the {}, and "
        "each cluster was matched with the most similar one found there. The mean Jaccard index of "
        "that match, which is 1 if the cluster always recurs, ranged from {:correlation} for "
        "Cluster {} to {:correlation} for Cluster {}{}. Parts of one population can also recur, "
        "so these figures are no evidence that the clusters are distinct.",
        n,
        f"{SHARE:.0%}",
        "subjects" if subjects else "cases",
        jaccards.min(),
        jaccards.sort_values(kind="stable").index[0],
        jaccards.max(),
        jaccards[::-1].idxmax(),
        see(table),
    )
    return [Heading("Stability", 3), text, table]

"""Write the model files that every later release must open, with the answers that they gave.

Run ``python -m tests.export.write_saved`` after adding a method or a version of the format. It
writes only the files that are missing: one that exists is never made again.
"""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import formda
from formda.export.model_file import VERSION
from tests.support import simulate

FOLDER = Path(__file__).with_name("saved")
PLAIN = "group ~ x0 + log(x1 + 20) + kind"
CURVES = "group ~ poly(x0, 2) + ns(x1, 2) + bs(x2, df=3) + cr(x3, 3, constraints='center')"
WORDS = "group ~ C(kind, Sum) + scale(x0) * flag + cut(x1, c(-Inf, 0, Inf)) + as.numeric(item)"
SHARED = {"missing": "keep", "priors": "equal", "costs": {("g0", "g1"): 3}}
VARIANTS = {
    "lda-curves": (CURVES, {"shrinkage": formda.tune([0.1, 0.9]), "test": 0.3}),
    "lda-words": (WORDS, {"rule": "distance", "rotate": "varimax", "weights": "count"}),
    "lda-robust": ("group ~ x0 + x1", {"robust": True, "variable_labels": {"x0": "Größe"}}),
    "lda-wide": (
        "group ~ (x0 + x2 + x3)^3 + I(x0^2) + I(x2^2) + I(x3^2)",
        {"shrinkage": "auto", "subset": "count > 5"},
    ),
    "logistic-separated": ("I(x0 > 0) ~ copy + x1", {}),
    "logistic-counts": ("cbind(count, 7 - count) ~ x0", {"penalty": "firth"}),
    "logistic-ridge": (PLAIN, {"penalty": "cv"}),
    "cart-regression": ("x0 ~ x2 + kind", {"task": "regression", "cp": 0, "min_split": 9}),
    "ensemble-stack": (PLAIN, {"methods": ["lda", "linear"], "combine": "stack"}),
    "kmeans-open": ("~ x0 + x2", {}),
    "hierarchical-ward": ("~ x0 + x2", {"k": 2}),
    "hierarchical-average": ("~ x0 + kind", {"k": 3, "linkage": "average"}),
    "mds-projection": ("~ x0 + x2 + x3", {}),
    "mds-ordinal": ("~ x0 + x2 + x3", {"scaling": "ordinal", "n_init": 1}),
}


def cases():
    data, turn = simulate(56, 4, 3, seed=1, effect=1.5).round(2), np.arange(56)
    return data.assign(
        x1=data["x1"].mask(turn % 9 == 4),
        copy=data["x0"],
        kind=np.array([*"uvw"])[turn % 3],
        flag=turn % 5 < 2,
        item=pd.Categorical.from_codes(turn // 2 % 3, ["low", "mid", "high"], ordered=True),
        count=1 + turn % 6,
    )


def answers(rule, new):
    members = [name for name in ("predict", "transform", "assign") if hasattr(rule, name)]
    members += ["predict_proba"] * rule.is_classifier
    tables = {name: pd.DataFrame(getattr(rule, name)(new)).astype(object) for name in members}
    return {name: t.where(t.notna(), None).to_numpy().tolist() for name, t in tables.items()}


def main():
    folder, data, table = FOLDER / str(VERSION), cases()[:48], formda.methods()
    folder.mkdir(exist_ok=True)
    if not (folder / "new.csv").exists():
        cases()[48:].to_csv(folder / "new.csv", index=False)
    new = pd.read_csv(folder / "new.csv")
    fits = dict.fromkeys(table.index[table["source"] == "formda"], (PLAIN, SHARED)) | VARIANTS
    for name, (formula, options) in fits.items():
        if not (path := folder / f"{name}.json").exists():
            fit = formda.fit(name.partition("-")[0], formula, data, **options)
            found = json.dumps(answers(fit, new))
            fit.save(path)
            path.with_suffix(".answers").write_text(found + "\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore", formda.FormdaWarning)
    main()

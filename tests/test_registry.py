import ast
import inspect
import os
import pydoc
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import formda
from formda.plugin import Method
from tests.support import code_blocks
from tests.write_stub import STUB, stub


def test_a_method_is_a_function_with_a_signature_and_help(iris):
    parameters = inspect.signature(formda.cart).parameters
    assert (parameters["min_split"].default, parameters["priors"].kind) == (
        20,
        inspect.Parameter.KEYWORD_ONLY,
    )
    assert "min_leaf" in pydoc.render_doc(formda.cart)
    assert "cart" in dir(formda)
    assert (
        formda.fit("qda", "species ~ .", iris)
        .predict_proba()
        .equals(formda.qda("species ~ .", iris).predict_proba())
    )
    assert not hasattr(formda, "no_such_method")


def test_the_stub_for_editors_is_current():
    def functions(source):
        return [
            ast.dump(node) for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)
        ]

    assert functions(STUB.read_text(encoding="utf-8")) == functions(stub()), (
        "run python -m tests.write_stub"
    )


class Shares:
    def __init__(self, sample):
        self.shares = sample.counts / len(sample)

    def predict_proba(self, x):
        return np.tile(self.shares, (len(x), 1))


@pytest.mark.parametrize("name", ["lda", "compare", "read", "not a name", "class"])
def test_a_taken_or_bad_name_cannot_be_registered(name):
    with pytest.raises(formda.FormdaError, match="Cannot register"):
        formda.register(Method(name, Shares))


def test_the_core_applies_priors_and_refuses_weights(homes):
    formda.register(Method("shares", Shares), replace=True)
    assert_allclose(
        formda.shares("group ~ .", homes, priors=[0.1, 0.2, 0.7]).predict_proba().iloc[0],
        [0.1, 0.2, 0.7],
    )
    with pytest.raises(formda.FormdaError, match="cannot use weights"):
        formda.shares("group ~ .", homes, weights="bedrooms")


def test_the_docs_plugin_installs_and_appears_everywhere_beside_broken_ones(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    source.mkdir()
    (source / "formda_centroid.py").write_text(code_blocks("docs/plugins.md", "python")[0])
    (source / "pyproject.toml").write_text(code_blocks("docs/plugins.md", "toml")[0])
    install = [
        "-m",
        "pip",
        "install",
        "-q",
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
        "--target",
        site,
        source,
    ]
    subprocess.run([sys.executable, *install], check=True)
    rogue = site / "a_rogue-1.dist-info"
    rogue.mkdir()
    (rogue / "METADATA").write_text("Metadata-Version: 2.1\nName: a-rogue\nVersion: 1\n")
    (rogue / "entry_points.txt").write_text(
        "[formda.methods]\nwreck = nowhere:METHOD\nlda = os:sep\nread = os:sep\n"
    )

    def run(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(site), "PYTHONUTF8": "1"}
        return subprocess.run(
            [sys.executable, "-m", "formda", *arguments],
            capture_output=True,
            encoding="utf-8",
            env=environment,
        )

    listed = " ".join(run("methods").stdout.split())
    for text in (
        "Nearest centroid",
        "'wreck' from a-rogue is broken",
        "lda (a-rogue) is ignored",
        "read (a-rogue) is ignored",
    ):
        assert text in listed
    assert (
        "Nearest Centroid Results"
        in run("centroid", "species ~ .", "iris", "--sharpness", "2").stdout
    )
    compared = run("compare", "species ~ .", "iris", "--methods", "lda,centroid")
    assert "\ncentroid " in compared.stdout
    assert "\nlda " in compared.stdout
    assert "No module named 'nowhere'" in run("wreck", "species ~ .", "iris").stderr

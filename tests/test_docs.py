"""The manual's examples run, and print what it says."""

import doctest
import re
import shlex
import sys
import types
from typing import Protocol

import pytest

import formda
import formda.plugin
from formda.cli import main
from tests.support import ROOT, code_blocks

PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(python|pycon|console)\n(.*?)^```", re.S | re.M)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if FENCE.search((ROOT / p).read_text(encoding="utf-8"))]
)
@pytest.mark.filterwarnings("ignore::formda.FormdaWarning")
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = types.ModuleType("example")
    monkeypatch.setitem(sys.modules, "example", module)  # so that its classes pickle
    for language, code in FENCE.findall((ROOT / page).read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(code, "<example>", "exec"), vars(module))
        elif language == "console":
            assert {
                main(shlex.split(line)[2:]) for line in code.replace("\\\n", "").splitlines()
            } == {0}
        else:
            example = doctest.DocTestParser().get_doctest(code, vars(module), page, page, 0)
            runner = doctest.DocTestRunner(
                optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
            )
            assert not runner.run(example, clear_globs=False).failed
            vars(module).update(example.globs)


def test_a_study_takes_five_lines_from_file_to_word():
    (paper,) = [code for code in code_blocks("docs/reports.md", "python") if "paper.docx" in code]
    assert len(paper.strip().splitlines()) <= 5


def test_public_names_have_an_example():
    public = [
        getattr(module, name) for module in (formda, formda.plugin) for name in module.__all__
    ]
    ours = [item for item in public if callable(item) and item.__module__.startswith("formda")]
    ours = [item for item in ours if Protocol not in getattr(item, "__bases__", ())]
    assert [item.__name__ for item in ours if ">>>" not in (item.__doc__ or "")] == []


def test_the_reference_lists_every_name_that_plugins_may_use():
    listed = set(re.findall(r"formda\.plugin\.(\w+)", (ROOT / "docs/api.md").read_text("utf-8")))
    assert listed == set(formda.plugin.__all__)

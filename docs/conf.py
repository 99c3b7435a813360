"""Sphinx's settings. Build the site with: sphinx-build docs site."""

import contextlib
import re
from pathlib import Path

project = "formda"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_title = "formda"
html_show_copyright = False
default_role = "code"
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_member_order = "bysource"
napoleon_use_ivar = True

# The gallery's pictures are made by the code that it shows.
_here = Path(__file__).parent
(_here / "gallery").mkdir(exist_ok=True)
with contextlib.chdir(_here / "gallery"):
    _page = (_here / "gallery.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"^```python\n(.*?)^```", _page, re.S | re.M)), {})

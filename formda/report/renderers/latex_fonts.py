"""Which engine and fonts a LaTeX document needs for the characters in its labels."""

import re
from typing import NamedTuple

# What pdfLaTeX sets without help: Western and Central European letters, dashes and quotes.
_PLAIN = "\\x00-\u017f\u0218-\u021b–—‘’‚“”„…€"


class Script(NamedTuple):
    """A range of characters, OpenType's name for it, and fonts that commonly have it."""

    letters: str
    opentype: str
    fonts: tuple[str, ...]


_SCRIPTS = {
    "european": Script(
        "\u0370-\u052f\u1e00-\u1fff", "Default", ("Noto Serif", "Times New Roman", "DejaVu Serif")
    ),
    "hebrew": Script(
        "\u0590-\u05ff", "Hebrew", ("Noto Serif Hebrew", "Times New Roman", "DejaVu Sans")
    ),
    "arabic": Script(
        "\u0600-\u06ff\u200c", "Arabic", ("Noto Naskh Arabic", "Times New Roman", "DejaVu Sans")
    ),
    "hindi": Script(
        "\u0900-\u097f",
        "Devanagari",
        ("Noto Serif Devanagari", "Nirmala UI", "Kohinoor Devanagari"),
    ),
    "thai": Script("\u0e00-\u0e7f", "Thai", ("Noto Serif Thai", "Leelawadee UI", "Thonburi")),
    "asian": Script(
        "\u2e80-\ud7af\uff00-\uffef", "Default", ("Noto Serif CJK SC", "SimSun", "Songti SC")
    ),
}
_SCRIPTS["other"] = Script(
    "^" + _PLAIN + "".join(script.letters for script in _SCRIPTS.values()),
    "Default",
    ("DejaVu Sans", "Segoe UI Symbol", "Arial Unicode MS"),
)


def needs_unicode_engine(text: str) -> bool:
    """Whether pdfLaTeX would stop at some character."""
    return re.search(f"[^{_PLAIN}]", text) is not None


def with_fonts(body: str) -> tuple[str, list[str]]:
    """The body with each script's runs in their own font, and the preamble that this needs."""
    if not needs_unicode_engine(body):
        return body, [
            r"\usepackage[T1]{fontenc}",
            r"\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}",
        ]
    preamble = [r"\usepackage{iftex}\RequireXeTeX", r"\usepackage{fontspec}\TeXXeTstate=1"]
    for name, (letters, opentype, fonts) in _SCRIPTS.items():
        pattern, run = f"[{letters}]+(?: [{letters}]+)*", r"\g<0>"
        if name in {"arabic", "hebrew"}:
            # XeTeX sets from right to left only when told to, so a whole label must be one run.
            word = rf"(?:[{letters}]+|\([{letters}]+\))"
            pattern = rf"[{letters}]+(?:(?:[ 0-9]|\\_)+{word})*"
            run = r"\\beginR \g<0>\\endR"
        body, found = re.subn(pattern, rf"{{\\{name}script {run}}}", body)
        choice = rf"\let\{name}script\relax"
        for font in reversed(fonts):
            define = rf"\newfontfamily\{name}script{{{font}}}[Script={opentype}]"
            choice = rf"\IfFontExistsTF{{{font}}}{{{define}}}{{{choice}}}"
        preamble += [choice] if found else []
    return body, preamble

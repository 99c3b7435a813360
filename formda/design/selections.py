"""Many columns in a few words, after dplyr: ranges, patterns, a function of each, log-ratios."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from formda.design.names import column_of, literal, resolve
from formda.design.tokens import Token, as_call, as_written, source, split_at, tokenize
from formda.design.variables import Variable
from formda.errors import FormdaError

_PATTERNS = {"starts_with": "^{}", "ends_with": "{}$", "contains": "{}", "matches": "{}"}


@dataclass(frozen=True)
class Selector:
    """Turns what stands between a formula's operators into variables."""

    text: str  # the formula
    columns: Collection[str]
    dot: list[str]  # the columns that are free to be predictors

    def variables(self, tokens: list[Token]) -> list[Variable]:
        """One variable, or one for each column of a selection."""
        name, arguments = as_call(tokens)
        if name == "across":
            return self._across(arguments)
        if name == "clr":
            return [self._log_ratios(source(tokens, self.text), arguments)]
        if name in _PATTERNS or is_dot(tokens):
            return list(map(Variable.of_column, self._select([tokens])))
        return [resolve(tokens, source(tokens, self.text), self.columns)]

    def _across(self, arguments: list[list[Token]]) -> list[Variable]:
        if len(arguments) > 2 or not all(arguments):
            raise FormdaError(
                "across takes columns and perhaps a function, as in across(v1:v9, log) or "
                "across(c(a, b), ~ log(.x + 1))."
            )
        columns = self._select(arguments[:1])
        if len(arguments) == 1:
            return list(map(Variable.of_column, columns))
        text = source(arguments[1], self.text).removeprefix("~").strip()
        if not any(map(_is_placeholder, tokenize(text))):
            text += "(.x)"
        template = tokenize(text)
        if not as_call(template)[0]:
            template = tokenize(text := f"I({text})")
        return [self._filled(template, text, column) for column in columns]

    def _filled(self, template: list[Token], text: str, column: str) -> Variable:
        """The column goes in as a token, so that its name is never read as code."""
        for hole in filter(_is_placeholder, reversed(template)):
            text = text[: hole.start] + as_written(column) + text[hole.start + len(hole.text) :]
        tokens = [_quoted(column) if _is_placeholder(token) else token for token in template]
        return resolve(tokens, text, self.columns)

    def _log_ratios(self, text: str, arguments: list[list[Token]]) -> Variable:
        settings = [a for a in arguments if len(a) > 1 and a[1].text == "="]
        parts = self._select([a for a in arguments if a not in settings])
        if len(parts) < 2:
            raise FormdaError(f"{text} needs at least two columns, as in clr(a, b, c) or clr(a:c).")
        name, opening, comma, closing = tokenize("clr(,)")
        listed = [[_quoted(part)] for part in parts] + settings
        tokens = [name, opening, *(t for argument in listed for t in (*argument, comma)), closing]
        return replace(resolve(tokens, text, self.columns), headings=tuple(parts))

    def _select(self, arguments: list[list[Token]]) -> list[str]:
        """The columns of the arguments, less those after a minus sign."""
        chosen: dict[str, None] = {}
        for i, tokens in enumerate(arguments):
            if tokens and tokens[0].text in {"-", "!"}:
                unwanted = set(self._columns(tokens[1:]))
                chosen = {c: None for c in (chosen if i else self.dot) if c not in unwanted}
            else:
                chosen |= dict.fromkeys(self._columns(tokens))
        return list(chosen)

    def _columns(self, tokens: list[Token]) -> list[str]:
        if is_dot(tokens):
            return self.dot
        name, arguments = as_call(tokens)
        if name in {"c", "across"}:
            return self._select(arguments)
        if name in _PATTERNS:
            return self._matching(name, arguments, source(tokens, self.text))
        match [column_of(end, self.columns) for end in split_at(tokens, {":"})]:
            case [str(column)]:
                return [column]
            case [str(first), str(last)]:
                order, free = list(self.columns), set(self.dot)
                i, j = order.index(first), order.index(last)
                span = order[i : j + 1] if i <= j else order[j : i + 1][::-1]
                return [column for column in span if column in free]
        raise FormdaError(
            f"Cannot select columns by {source(tokens, self.text)!r}. Give a name, a range such as "
            "v1:v9, a pattern such as starts_with('v'), or several inside c()."
        )

    def _matching(self, name: str, arguments: list[list[Token]], text: str) -> list[str]:
        if [[token.kind for token in argument] for argument in arguments] != [["string"]]:
            raise FormdaError(f"{name} takes one text in quotes, as in {name}('item').")
        wanted = literal(arguments[0][0])
        try:
            pattern = _PATTERNS[name].format(wanted if name == "matches" else re.escape(wanted))
            found = list(filter(re.compile(pattern, re.IGNORECASE).search, self.dot))
        except re.error as error:
            raise FormdaError(f"Cannot read the pattern in {text}: {error}.") from None
        if not found:
            raise FormdaError(f"{text} selects no column of the data.")
        return found


def is_dot(tokens: list[Token]) -> bool:
    """Whether this is the `.` that stands for all the other columns."""
    return [token.text for token in tokens] == ["."]


def _is_placeholder(token: Token) -> bool:
    return token.kind == "name" and token.text in {".x", "."}


def _quoted(column: str) -> Token:
    return Token("quoted", f"`{column}`", 0)

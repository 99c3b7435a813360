"""Which terms an interaction contains."""

from itertools import combinations

from formda.design.blueprint import Blueprint


def margins_of(blueprint: Blueprint) -> dict[str, set[str]]:
    """Each term that has a column, with the others of them that it contains.

    ``a:b`` contains ``a`` and ``b``. As in R, ``I(a * b)`` and ``I(a^2)`` contain nothing.

    Examples
    --------
    >>> import formda
    >>> fit = formda.lda("group ~ price + price:lot", formda.datasets.load("homes"))
    >>> margins_of(fit.encoder)
    {'price': set(), 'price:lot': {'price'}}
    """
    formula = blueprint.formula
    variables = dict(zip(formula.term_names, map(frozenset, formula.terms), strict=True))
    names = {variables[column.term]: column.term for column in blueprint.columns}

    def inside(term: frozenset[int]) -> set[str]:
        if 2 ** len(term) > len(names):  # the terms are fewer than its subsets
            return {name for other, name in names.items() if other < term}
        subsets = (frozenset(s) for k in range(1, len(term)) for s in combinations(term, k))
        return {names[subset] for subset in subsets if subset in names}

    return {name: inside(term) for term, name in names.items()}

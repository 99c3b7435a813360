"""Small real data sets for examples. docs/files.md describes and credits each."""

from importlib import resources

import pandas as pd

from formda.errors import FormdaError, suggestion


def names() -> list[str]:
    """The names that `load` takes.

    Examples
    --------
    >>> "homes" in names()
    True
    """
    files = resources.files(__name__).iterdir()
    return sorted(file.name.removesuffix(".csv") for file in files if file.name.endswith(".csv"))


def load(name: str) -> pd.DataFrame:
    """Load a bundled data set.

    Parameters
    ----------
    name : str
        - ``"homes"``: 203 house sales in three neighbourhoods of Ames, Iowa (De Cock, 2011).
        - ``"iris"``: 150 flowers of three species (Anderson, 1935; Fisher, 1936).
        - ``"penguins"``: 344 penguins of three species (Gorman, Williams and Fraser, 2014).
        - ``"tumours"``: 569 benign and malignant breast masses (Wolberg, Street and
          Mangasarian, 1995).
        - ``"cities"``: road distances in km between 21 European cities, as a square table.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> load("homes").columns.tolist()
    ['group', 'price', 'bedrooms', 'lot']
    """
    if name not in names():
        raise FormdaError(f"There is no bundled data set {name!r}. {suggestion(name, names())}")
    with (resources.files(__name__) / f"{name}.csv").open("rb") as file:
        return pd.read_csv(file, index_col=0 if name == "cities" else None)

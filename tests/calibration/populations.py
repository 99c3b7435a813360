"""Data whose truth is known."""

import numpy as np
import pandas as pd


def normal_groups(rng, sizes, p=3, delta=0.0, sds=None, shape=None):
    """Columns x0, x1, … and groups a, b, … in "g", whose means lie `delta` apart along x0.

    `sds` scales each group's columns, and `shape` turns standard normal values into others.
    """
    y = np.repeat(np.arange(len(sizes)), sizes)
    x = rng.standard_normal((len(y), p))
    x = x if shape is None else shape(x)
    x *= 1 if sds is None else np.asarray(sds)[y, None]
    x[:, 0] += delta * y
    return frame(x, y)


def frame(x, y):
    data = pd.DataFrame(x, columns=[f"x{j}" for j in range(x.shape[1])])
    return data.assign(g=pd.Categorical.from_codes(y, list("abcdefghij")[: y.max() + 1]))


def nested_subjects(rng, sizes, rows, p=3, delta=0.0):
    """Subjects, in "id", who each stay in one group and give several rows like each other."""
    data = normal_groups(rng, sizes, p, delta).assign(id=np.arange(sum(sizes)))
    data = data.loc[data.index.repeat(rows)].reset_index(drop=True)
    data.iloc[:, :p] += 0.5 * rng.standard_normal((len(data), p))
    return data


def crossed_subjects(rng, subjects, rows, p=3, delta=0.0, spread=1.0):
    """Subjects with `rows` in each of two groups; their own effects average `delta`."""
    y, unit = np.tile(np.repeat([0, 1], rows), subjects), np.repeat(np.arange(subjects), 2 * rows)
    levels, effects = rng.standard_normal((2, subjects, p))
    effects = spread * effects + delta * (np.arange(p) == 0)
    x = levels[unit] + (y[:, None] - 0.5) * effects[unit] + rng.standard_normal((len(y), p))
    return frame(x, y).assign(id=unit)


def spoil(rng, data, gaps):
    """Blank a share of the cells, or follow one of the named patterns."""
    x = data.drop(columns="g", errors="ignore")
    chance, later = rng.random(x.shape), np.arange(x.shape[1]) >= x.shape[1] / 2
    masks = {
        "a block": lambda: later & (chance[:, :1] < 0.6),
        "one column": lambda: (np.arange(x.shape[1]) == 1) & (chance < 0.8),
        "by group": lambda: chance < np.where(data[["g"]] == "a", 0.05, 0.4),
        "by x0": lambda: later & (x[["x0"]].to_numpy() + chance > 0.5),
    }
    return data.assign(**x.mask(masks[gaps]() if isinstance(gaps, str) else chance < gaps))


def survey_weights(rng, n):
    """In the thousands, and as uneven as a real survey's."""
    return 1500 * rng.lognormal(0, 0.7, n)

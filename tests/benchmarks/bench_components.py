"""`plsda` and `pca_lda` against scikit-learn's grid search, on as many folds and sizes."""

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

import formda
from tests.benchmarks.harness import Timing, benchmark, best, make_data

SIZES = list(range(1, 21))


class PLSScores(PLSRegression):
    def fit_transform(self, x, y):
        return self.fit(x, np.eye(y.max() + 1)[y]).transform(x)


@benchmark
def choosing_among_sizes(rng):
    data, x, codes = make_data(rng, 200, 2000, 3, effect=0.1)
    for name, reducer in {"plsda": PLSScores(scale=False), "pca_lda": PCA()}.items():
        steps = {"scale": StandardScaler(), "reduce": reducer, "lda": LinearDiscriminantAnalysis()}
        grid = {"reduce__n_components": SIZES}
        peer = GridSearchCV(Pipeline([*steps.items()]), grid, scoring="neg_log_loss", cv=10)
        ours = best(lambda name=name: formda.fit(name, "group ~ .", data, n_components=SIZES))
        theirs = best(lambda peer=peer: peer.fit(x, codes), 1)
        yield Timing(
            f"`{name}`, among 20 sizes", "200 × 2,000, 3", ours, "scikit-learn", theirs, 10
        )


@benchmark
def to_the_summary(rng):
    data = make_data(rng, 1000, 20, 3)[0]
    for name in ("plsda", "pca_lda"):
        time = best(lambda name=name: formda.fit(name, "group ~ .", data).summary().as_text())
        yield Timing(f"`{name}` and its summary", "1,000 × 20, 3", time)

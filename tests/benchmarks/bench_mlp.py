"""The network against scikit-learn's, which gets arrays that are standardized already."""

import numpy as np
from sklearn.neural_network import MLPClassifier

import formda
from tests.benchmarks.harness import Timing, against_release, benchmark, best, make_data, make_messy


def race(rng, n, job, options, make_peer, target=None):
    data, x, codes = make_data(rng, n + 20_000, 20, 3)
    x = (x - x[:n].mean(axis=0)) / x[:n].std(axis=0, ddof=1)
    fit = formda.mlp("group ~ .", data[:n], **options)
    peer = make_peer(fit)
    ours = best(lambda: formda.mlp("group ~ .", data[:n], **options))
    theirs = best(lambda: peer.fit(x[:n], codes[:n]))
    their_loss = -np.log(peer.predict_proba(x[n:])[np.arange(20_000), codes[n:]]).mean()
    assert fit.assess(data[n:]).metrics["log_loss"] < their_loss + 0.01
    return Timing(job, f"{n:,} × 20, 3", ours, "scikit-learn", theirs, target)


def by_lbfgs(fit):
    settings = {"solver": "lbfgs", "alpha": fit.decay, "max_iter": 1000}
    return MLPClassifier(fit.hidden, "tanh", random_state=0, **settings)


def by_adam(fit):
    """As many epochs, with the same share held out."""
    epochs = {"max_iter": fit.model.iterations, "n_iter_no_change": 1000, "early_stopping": True}
    return MLPClassifier(fit.hidden, "tanh", batch_size=256, random_state=0, **epochs)


@benchmark
def training(rng):
    yield race(rng, 10_000, "`mlp`, decay given", {"decay": 30}, by_lbfgs, 0.9)
    yield race(rng, 10_000, "`mlp`, choosing the decay; the peer is told it", {}, by_lbfgs)
    yield race(rng, 20_000, "`mlp`, stopping early", {}, by_adam, 0.9)
    yield race(rng, 200_000, "`mlp`, stopping early", {}, by_adam, 0.9)


@benchmark
def small_messy_and_output(rng):
    data, size = make_messy(rng, 300, 10, 3), "300 × 12, 3"
    yield Timing("`mlp`, factors and gaps", size, best(lambda: formda.mlp("group ~ .", data)))
    summary = best(lambda: formda.mlp("group ~ .", data).summary().as_text())
    yield Timing("`mlp` and its summary", size, summary)
    fit = formda.mlp("group ~ .", data)
    yield Timing("`mlp` plot", size, best(lambda: fit.plot().draw_without_rendering()))


@benchmark
def to_the_summary(rng):
    """The value is the cross-validated hit rate."""
    yield against_release(
        "`mlp` and its summary",
        "10,000 × 12, 3",
        "formda.mlp('group ~ .', data).summary()['Hit rate against chance'].iloc[0, -1]",
        2,
        check=lambda ours, theirs: theirs - 0.003 < ours < 1,
        data=make_data(rng, 10_000, 12, 3)[0],
    )

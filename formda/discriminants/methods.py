"""Discriminant analysis under the same contract as any plugin."""

from functools import partial

from formda.discriminants import fits
from formda.discriminants.closed_form import leave_one_out
from formda.discriminants.incomplete_rows import takes_gaps
from formda.discriminants.results.analysis import DiscriminantResults
from formda.discriminants.results.stepwise import StepwiseResults
from formda.discriminants.shuffles.shortcut import batched
from formda.model.method import Method

_method = partial(
    Method,
    screens=True,
    weights=True,
    priors=True,
    gaps=takes_gaps,
    chunks=fits.check_without_rows,
    results=DiscriminantResults,
    leave_one_out=leave_one_out,
    permutations=batched,
)

LDA = _method("lda", fits.fit_lda, title="Linear discriminant analysis")
QDA = _method("qda", fits.fit_qda, title="Quadratic discriminant analysis")
RDA = _method(
    "rda", fits.fit_rda, title="Regularized discriminant analysis", chunks=None, gaps=False
)
STEPWISE = _method(
    "stepwise", fits.fit_stepwise, title="Stepwise discriminant analysis", results=StepwiseResults
)

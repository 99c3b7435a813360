"""Classical (Torgerson) scaling."""

import numpy as np

from formda.numerics.arrays import Array

# Up to this size a full decomposition is quicker than Lanczos' method.
DENSE = 200


def classical_scaling(d: Array, n_dims: int) -> tuple[Array, Array]:
    """Points (n, n_dims) and leading eigenvalues of −J d² J / 2, for a square matrix d.

    An axis whose eigenvalue is not positive is 0. Each axis has its furthest point on the
    positive side.

    Examples
    --------
    >>> points, values = classical_scaling(np.array([[0.0, 1, 4], [1, 0, 3], [4, 3, 0]]), 1)
    >>> points.ravel().round(2)
    array([-1.67, -0.67,  2.33])
    """
    n, squared = len(d), d * d
    # Lanczos' test of convergence is absolute for small eigenvalues, so they must not be small.
    unit = squared[0].max() or squared.max()
    if not unit:
        return np.zeros((n, n_dims)), np.zeros(n_dims)

    def inner_products(v: Array) -> Array:
        product = squared @ (v - v.mean(axis=0))
        return np.asarray((product.mean(axis=0) - product) / (2 * unit))

    if n <= max(DENSE, 3 * n_dims):
        values, vectors = np.linalg.eigh(inner_products(np.eye(n)))
    else:
        from scipy.sparse.linalg import LinearOperator, eigsh

        start = np.random.default_rng(0).standard_normal(n)
        operator = LinearOperator((n, n), inner_products, dtype=float)
        values, vectors = eigsh(operator, n_dims, which="LA", v0=start, tol=1e-12)
    values, vectors = unit * values[::-1][:n_dims], vectors[:, ::-1][:, :n_dims]
    signs = np.sign(vectors[abs(vectors).argmax(axis=0), np.arange(len(values))])
    return vectors * signs * np.sqrt(np.where(values > 1e-12 * values[0], values, 0)), values

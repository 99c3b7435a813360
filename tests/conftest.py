import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

import formda

settings.register_profile(
    "quick",
    max_examples=30,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def one_thread():
    """Test workers already fill the cores, and BLAS threads would only fight them."""
    import scipy.linalg  # noqa: F401
    import sklearn.cluster  # noqa: F401

    with threadpool_limits(1):
        yield


@pytest.fixture
def threads():
    """Let blocks of rows run on several threads, as they do for users."""
    with threadpool_limits(3, "blas"):
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(20)


@pytest.fixture
def iris():
    return formda.datasets.load("iris")


@pytest.fixture
def homes():
    return formda.datasets.load("homes")


@pytest.fixture
def penguins():
    return formda.datasets.load("penguins")


@pytest.fixture
def tumours():
    return formda.datasets.load("tumours")

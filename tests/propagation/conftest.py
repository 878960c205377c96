import numpy as np
import pytest

from hldn.propagation import draw_seeds, macro_accuracy, planted


class Problem:
    """A planted graph with seeds, and a score on the other nodes."""

    def __init__(self, fraction=0.02, **settings):
        settings = {"num_nodes": 4000, "mean_degree": 10, "skew": 8} | settings
        self.edges, self.truth = planted(**settings)
        self.labels = draw_seeds(self.truth, fraction, settings.get("seed", 0))

    def score(self, result):
        return macro_accuracy(result.labels, np.where(self.labels < 0, self.truth, -1))


@pytest.fixture(scope="session")
def make_problem():
    return Problem


@pytest.fixture(scope="session")
def problem():
    return Problem()


@pytest.fixture(scope="session", params=[False, True], ids=["unweighted", "weighted"])
def dense(request):
    """A connected 30-node adjacency matrix with many short cycles. Its weights have mean 1."""
    rng = np.random.default_rng(0)
    upper = np.triu((rng.random((30, 30)) < 0.12) | np.eye(30, k=1, dtype=bool), 1).astype(float)
    if request.param:
        upper *= rng.uniform(0.2, 2, upper.shape)
        upper /= upper[upper > 0].mean()
    return upper + upper.T


@pytest.fixture(scope="session")
def dense_labels(dense):
    """Two seeds of each of three classes."""
    labels = np.full(len(dense), -1)
    labels[[0, 5, 11, 17, 22, 28]] = [0, 1, 2, 0, 1, 2]
    return labels

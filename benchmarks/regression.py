"""The regression that the scripts for pairs and for relevance share."""

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]


def logistic_regression(
    evidence: Numbers, labels: NDArray[np.bool_], shares: Numbers, pull: float = 1
) -> tuple[Numbers, float]:
    """The weights and the bias, by Newton's method, with this pull towards zero."""
    centre, spread = evidence.mean(axis=0), evidence.std(axis=0) + 1e-9
    inputs = np.column_stack([(evidence - centre) / spread, np.ones(len(labels))])
    pulls = np.diag([*np.full(len(spread), pull), 0])
    fitted = np.zeros(inputs.shape[1])
    for _ in range(30):
        chances = 1 / (1 + np.exp(-inputs @ fitted))
        slope = inputs.T @ (shares * (labels - chances)) - pulls @ fitted
        curvature = (inputs.T * shares * chances * (1 - chances)) @ inputs + pulls
        step = np.linalg.solve(curvature, slope)
        fitted += step / max(1, np.abs(step).max())
    weights = fitted[:-1] / spread
    return weights, float(fitted[-1] - centre @ weights)

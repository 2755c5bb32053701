"""Shaffer's rho: could two coders who agree too little have reached this kappa on this many rows by luck?"""

import numpy as np
from numpy.typing import NDArray

# The poor coders of the null hypothesis, as in the method's reference implementation, rhoR.
LOWEST_KAPPA = 0.4
LOWEST_PRECISION = 0.6
REPLICATES = 20_000


def shaffer_rho(kappa: float, base_rate: float, rows: int, threshold: float, seed: int = 0) -> float:
    """The share of simulated coder pairs, each with a true kappa below `threshold`, whose sample reaches `kappa`.

    `base_rate` is how often the first coder uses the code.
    """
    if np.isnan(kappa) or not 0 < base_rate < 1:
        return float("nan")
    random = np.random.default_rng(seed)
    true_kappa = random.uniform(LOWEST_KAPPA, threshold, REPLICATES)
    # Below this precision the second coder would need a recall above 1 to reach that kappa.
    feasible = (2 * base_rate * (1 - true_kappa) + true_kappa) / (2 - true_kappa)
    precision = random.uniform(np.maximum(feasible, LOWEST_PRECISION), 1)
    second_rate = true_kappa * base_rate / (2 * (precision - base_rate) - true_kappa * (1 - 2 * base_rate))
    both = precision * second_rate
    cells = np.column_stack([both, base_rate - both, second_rate - both, 1 - base_rate - second_rate + both])
    sampled = _kappas(random.multinomial(rows, cells.clip(0, 1)))
    return 1.0 if kappa < sampled.mean() else float((sampled >= kappa - 1e-12).mean())


def _kappas(tables: NDArray[np.int64]) -> NDArray[np.float64]:
    """Cohen's kappa of 2 by 2 tables. One with a single filled cell counts as 1, which can only raise rho."""
    both, first, second, neither = tables.T.astype(float)
    room = (both + first) * (first + neither) + (both + second) * (second + neither)
    return np.divide(2 * (both * neither - first * second), room, out=np.ones(len(tables)), where=room > 0)

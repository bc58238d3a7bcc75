"""How often forecast intervals hold, on families of series whose future can be drawn."""

import numpy as np
from scipy.signal import lfilter

HORIZON = 12
FUTURES = 200


def draw_series(family, rows, seed, futures=FUTURES):
    """A series of one family, and many continuations of it, ``(futures, HORIZON)``."""
    rng = np.random.default_rng([seed, rows, *family.encode()])
    time = np.arange(rows + HORIZON)
    noise = np.hstack(
        [np.tile(rng.normal(size=rows), (futures, 1)), rng.normal(size=(futures, HORIZON))]
    )
    if family == "random walk":
        paths = 100 + noise.cumsum(axis=1)
    elif family == "AR":
        paths = 20 + lfilter([1], [1, -rng.uniform(0.3, 0.9)], noise)
    elif family == "seasonal":
        turn = time / rng.choice([4, 7, 12]) + rng.random()
        paths = 50 + rng.uniform(2, 10) * np.sin(2 * np.pi * turn) + noise
    else:
        paths = 50 + rng.uniform(0.05, 0.5) * time + noise
    return paths[0, :rows], paths[:, rows:]

"""The model of Hu et al. (2024), beside the error rates that they publish.

The protocol is that of their notebook. There are 100 messages of 100 symbols for training. Each is
convolved circularly and meets a reservoir that has settled under zero input. The readout is a
logistic regression with a penalty of 1e-6 (their C = 1e6) on the outcomes' unscaled probabilities.
"""

import numpy as np
from qiskit.quantum_info import SparsePauliOp
from sklearn.linear_model import LogisticRegression

import qrc_qiskit as qrc

from .classifier import ECHOES, SYMBOLS
from .measure import heading, row

EXACT_ERRORS = {10: 0.0282, 15: 0.0061, 20: 0.0021, 25: 0.0011}
LENGTH, SETTLING, TRAINING, THEIR_TEST, OUR_TEST, SEEDS = 100, 50, 10_000, 10_000, 50_000, range(5)


def reservoir():
    rng = np.random.RandomState(17462)
    h, g, couplings = 2 * (1 + rng.randn(6)), 0.5 * (1 + rng.randn(6)), rng.rand(6, 6)
    pairs = [("ZZ", [i, j], couplings[i, j]) for j in range(6) for i in range(j)]
    fixed = SparsePauliOp.from_sparse_list([("X", [i], h[i]) for i in range(6)] + pairs, 6)
    drive = SparsePauliOp.from_sparse_list([("Z", [i], g[i]) for i in range(6)], 6)
    return qrc.HamiltonianReservoir(fixed, drives=[drive], measure=[2, 3, 4, 5])


def error_rate(decibels, seed, test=OUR_TEST):
    rng = np.random.default_rng([seed, decibels])
    sent = rng.choice(SYMBOLS, ((TRAINING + test) // LENGTH, LENGTH))
    f = sum(echo * np.roll(sent, lag, axis=1) for lag, echo in enumerate(ECHOES))
    received = f + 0.06 * f**2 - 0.01 * f**3 + rng.normal(0, 10 ** (-decibels / 20), f.shape)
    laws = qrc.probabilities(reservoir(), np.pad(received, [(0, 0), (SETTLING, 0)]).ravel())
    features, sent = laws.reshape(len(sent), -1, 16)[:, SETTLING:].reshape(-1, 16), sent.ravel()
    readout = LogisticRegression(alpha=1e-6, solver="newton-cholesky", tol=1e-10)
    readout.fit(features[:TRAINING], sent[:TRAINING])
    return 1 - readout.score(features[TRAINING:], sent[TRAINING:])


def hu_errors():
    heading(
        f"Hu et al.'s model without shots: {len(SEEDS)} fits, each tested on {OUR_TEST:,}",
        *("SNR (dB)", "Published", "Ours", "Lowest", "Highest", "Standard errors apart"),
    )
    for decibels, published in EXACT_ERRORS.items():
        rates = np.array([error_rate(decibels, seed) for seed in SEEDS])
        # Their figure is one fit on 10,000 test symbols, so it has both kinds of spread.
        spread = np.sqrt(rates.mean() * (1 - rates.mean()) / THEIR_TEST + rates.var(ddof=1))
        row(
            decibels,
            published,
            rates.mean(),
            rates.min(),
            rates.max(),
            (published - rates.mean()) / spread,
        )

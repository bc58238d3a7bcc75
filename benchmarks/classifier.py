"""The classifier on the channel-equalisation task of Hu et al. (2024)."""

import time

import numpy as np

import qrc_qiskit as qrc

from .measure import heading, row

SYMBOLS = np.array([-3, -1, 1, 3])
ECHOES = [1, 0.18, -0.1, 0.091, -0.05, 0.04, 0.03, 0.01]
TRAINING, TEST = 10_000, 100_000


def channel(steps, seed, decibels=20):
    """The received signal, and the symbol that was sent at the same step."""
    rng = np.random.default_rng(seed)
    sent = rng.choice(SYMBOLS, steps)
    f = np.convolve(sent, ECHOES)[:steps]
    return f + 0.06 * f**2 - 0.01 * f**3 + rng.normal(0, 10 ** (-decibels / 20), steps), sent


def symbol_errors():
    heading(
        f"Wrong symbols in percent, at 20 dB: {TRAINING:,} for training and {TEST:,} for testing",
        *("Seed", "Classifier", "Its window", "Its fit (s)", "Rounded regressor", "Its fit (s)"),
    )
    for seed in range(10):
        received, sent = channel(TRAINING + TEST, seed)
        cells = []
        for kind in (qrc.QRCClassifier, qrc.QRCRegressor):
            started = time.process_time()
            model = kind(seed=seed).fit(received[:TRAINING], sent[:TRAINING])
            seconds = time.process_time() - started
            outputs = model.predict(received[TRAINING:], history=received[:TRAINING])
            nearest = SYMBOLS[np.abs(outputs[:, None] - SYMBOLS).argmin(axis=1)]
            window = [model.window_] if kind is qrc.QRCClassifier else []
            cells += [100 * float(np.mean(nearest != sent[TRAINING:])), *window, seconds]
        row(seed, *cells)

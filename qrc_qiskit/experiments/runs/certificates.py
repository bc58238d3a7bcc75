"""The certificate on a test part, which every run has."""

import numpy as np

from ... import bounds
from ...learning import Learner

DELTA = 0.05


def certifier_after(
    learner: Learner, steps: int, delta: float = DELTA, loss: bounds.Loss | None = None
) -> bounds.Certifier:
    """For the ``steps`` after a fit's own. The cap comes from its errors on the validation part."""
    rows = learner.parts[1]
    held_out = learner.problem.decoded(learner.tuned[0](learner.deployed[rows]), rows)
    truth = learner.dataset.truth[rows]
    return bounds.Certifier.for_test_part(held_out, truth, steps, delta, loss or bounds.Loss())


def run_certificate(learner: Learner, predictions: np.ndarray) -> bounds.Certificate:
    """That of a run's ``predictions`` for every step, on the test steps that are scored."""
    scored, truth = learner.dataset.test_scorer.known, learner.dataset.truth
    certifier = certifier_after(learner, int(scored.sum()))
    return certifier.certificate(predictions[scored], truth[scored])

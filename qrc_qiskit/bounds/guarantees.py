"""The shot bound, inverted: how many shots guarantee a risk."""

from collections.abc import Callable
from functools import cache

import numpy as np

from .._bisection import fewest
from .._checks import real
from ..errors import InputError
from ..storage import Record
from .certificates import Certifier, rounded_up, three_digits

# Each count of two significant digits, up to a billion. The bounds hold for all of them at once,
# so a search may stop at any.
_COUNTS = sorted({digits * 10**power for digits in range(1, 101) for power in range(8)})


class Guarantee(Record):
    """The shots per step with which a fixed readout reaches a ``risk``. It prints as sentences.

    Both guarantees hold together with probability ``1 - delta``. Each count has two significant
    digits, and is None if no number of shots will do.

    Attributes:
        guaranteed_shots: By the shot bound, which adds the price of shots to ``ideal_bound``.
        certified_shots: By the certificate that is taken at those shots. It is usually lower.
        estimated_shots: Where the measured risk falls to the goal. That guarantees nothing.
        least_shot_bound: The shot bound at a billion shots.
        ideal_risk: The measured risk at infinitely many shots, which ``ideal_bound`` bounds.
        cap: A larger loss counts as this much.
        covers: What the risk is, in a sentence or two.
    """

    risk: float
    guaranteed_shots: int | None
    certified_shots: int | None
    estimated_shots: int | None
    least_shot_bound: float
    ideal_bound: float
    ideal_risk: float
    delta: float
    loss: str
    cap: float
    covers: str

    def __str__(self) -> str:
        goal = f"a risk (mean {self.loss} loss) of at most {self.risk:g}"
        lines = [
            f"By the shot bound, {self.guaranteed_shots:,} shots guarantee {goal}."
            if self.guaranteed_shots
            else f"By the shot bound, no number of shots guarantees {goal}: with a billion, it "
            f"is still {rounded_up(self.least_shot_bound)}.",
            f"The certificate, which is tighter, needs {self.certified_shots:,} shots."
            if self.certified_shots
            else "The certificate reaches that goal at no number of shots. Here it must hold for "
            "all counts at once, so it is looser than a run's own.",
            f"The estimate, without a guarantee, is {self.estimated_shots:,} shots."
            if self.estimated_shots
            else f"Even without shot noise, the risk is about {three_digits(self.ideal_risk)}.",
        ]
        lines.append(
            f"The bound holds with probability {100 * (1 - self.delta):g}%, for this readout as it "
            f"is, and counts a step's loss up to {three_digits(self.cap)}. {self.covers}"
        )
        return " ".join(lines)


def guarantee(
    certifier: Certifier,
    predict: Callable[[int | None], np.ndarray],
    targets: np.ndarray,
    risk: float,
    least_shots: int = 1,
) -> Guarantee:
    """Search the shots at which the bounds, and the measured risk, fall to ``risk``.

    Args:
        certifier: For the steps of ``targets``.
        predict: From a number of shots, or None for infinitely many, to fresh predictions.
        targets: ``(steps, outputs)``.
        risk: The goal.
        least_shots: The fewest that the readout can use.
    """
    risk, counts = real("risk", risk, 0, strict=True), [n for n in _COUNTS if n >= least_shots]
    if risk >= certifier.cap:
        raise InputError(
            f"a step's loss counts only up to {certifier.cap:.3g}, so a risk of {risk:g} needs no "
            "shots to guarantee it; ask for less"
        )
    ideal, share = predict(None), 1 / 3  # for the ideal bound, the prices and the certificates
    ideal_losses = certifier.losses(ideal, targets)

    @cache
    def figures(index: int) -> dict[str, float]:
        made, each = predict(counts[index]), share / len(counts)
        losses = certifier.losses(made, targets)
        parts = certifier.shot_bounds(made, ideal, targets, (share, each))
        return {
            "guaranteed_shots": parts.shot_bound,
            "certified_shots": certifier.bound(losses, each),
            "estimated_shots": float(losses.mean()),
        }

    def needed(name: str) -> int | None:
        if figures(last := len(counts) - 1)[name] > risk:
            return None
        return counts[fewest(lambda index: figures(index)[name] <= risk, -1, last)]

    return Guarantee(
        risk=risk,
        guaranteed_shots=needed("guaranteed_shots"),
        certified_shots=needed("certified_shots"),
        estimated_shots=needed("estimated_shots"),
        least_shot_bound=figures(len(counts) - 1)["guaranteed_shots"],
        ideal_bound=certifier.bound(ideal_losses, share),
        ideal_risk=float(ideal_losses.mean()),
        delta=certifier.delta,
        loss=certifier.loss.name,
        cap=certifier.cap,
        covers=certifier.covers,
    )

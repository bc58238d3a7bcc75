"""Rademacher constants (Theorem 4, Propositions 8 and 9) and the risk bound (Theorem 25)."""

import math
from collections.abc import Callable

from .._bisection import fewest
from .._checks import real, whole
from ..errors import InputError
from .assumptions import DataModel, Loss
from .readout_classes import ReadoutClass
from .reservoir_classes import ReservoirClass
from .statement import Bound, Hypothesis, checked

_CHAINING = 48 * 0.89
_MOST_STEPS = 10**60


def rademacher_constant(
    reservoirs: ReservoirClass, readouts: ReadoutClass, outputs: int = 1
) -> float:
    """Q such that the Rademacher complexity of k samples is at most ``Q / sqrt(k)``.

    A finite class takes Proposition 9; any other takes Theorem 4, which is Proposition 8 or
    Corollary 11 or 14 according to the readouts. Several outputs multiply it, as in Remark 5.
    """
    form, size, outputs = reservoirs.form, reservoirs.size, whole("outputs", outputs)
    if size is not None:
        weight = sum(readouts.weight_by_degree())
        count = min(math.sqrt(size), math.sqrt(2 * math.log(2 * size)))
        return outputs * (
            weight * (count if form == "sharp" else size * readouts.degree) + readouts.at_zero
        )
    functional, lipschitz = reservoirs.functional_lipschitz, readouts.lipschitz(form)
    if form == "printed" and reservoirs.appendix:
        functional = reservoirs.parameter_lipschitz / reservoirs.r
    if form == "printed" and readouts.kind == "multiplexed":
        lipschitz /= readouts.degree
    roots = math.sqrt(reservoirs.dimension) + math.sqrt(readouts.dimension)
    spread = max(
        lipschitz * functional * reservoirs.diameter,
        readouts.parameter_lipschitz * readouts.diameter,
    )
    return outputs * _CHAINING * roots * spread


def risk_bound(
    reservoirs: ReservoirClass,
    readouts: ReadoutClass,
    data: DataModel,
    steps: int,
    delta: float = 0.05,
    loss: Loss | None = None,
) -> Bound:
    """With probability ``1 - delta``, the largest gap between risk and empirical risk in a class.

    This is Theorem 25. With ``ptr_class`` and ``rrr_class`` it is Appendix L, the explicit form of
    Theorems 17 and 18.
    """
    m, delta = whole("steps", steps, 2), real("delta", delta, 0, 1, strict=True)
    loss, r, printed = loss or Loss(), reservoirs.r, reservoirs.form == "printed"
    hypotheses, trivial = [*reservoirs.hypotheses, data.hypothesis], data.trivial_risk(loss)
    if reservoirs.qubits not in (None, readouts.qubits):
        raise InputError(
            f"the reservoirs have {reservoirs.qubits} qubits, the readouts {readouts.qubits}"
        )
    if reservoirs.input_range and data.input_range:
        (low, high), (first, last) = reservoirs.input_range, data.input_range
        inside = low - 1e-15 <= first and last <= high + 1e-15
        hypotheses.append(checked("the inputs stay in the range where contraction holds", inside))
    if r >= 1:
        already = any(one.status == "violated" for one in hypotheses)
        return Bound({}, (*hypotheses, *[checked("r < 1", False)] * (not already)), trivial)
    zeta = max(r, data.inputs.decay, data.targets.decay)
    rate, log_m = -math.log(zeta), math.log(m)
    hypotheses.append(checked("the series is long enough: log m < m log(1/zeta)", log_m < m * rate))
    if printed and reservoirs.appendix:
        hypotheses.append(Hypothesis("Appendix L is derived without error", "violated"))

    ell, lh, lr = (
        loss.lipschitz,
        reservoirs.K * readouts.lipschitz(reservoirs.form),
        reservoirs.input_lipschitz,
    )
    c_v, c_y = (2 * one.total_slope * data.innovation_mean for one in (data.inputs, data.targets))
    moved_v, moved_y = (
        data.innovation_bound * one.total_slope for one in (data.inputs, data.targets)
    )
    largest_loss = ell * (lh + readouts.at_zero) + data.loss_at_zero(loss)
    rademacher = rademacher_constant(reservoirs, readouts)
    target_factor = 1 if printed and reservoirs.appendix == "rrr" else 2 * ell
    constants = {
        "C0": 2 * r * ell * lh / (1 - r),
        "C1": ell * (2 * lh + c_y) / zeta,
        "C2": (2 * largest_loss + ell * lr * lh * c_v / zeta) / rate,
        "C3": 2 * ell * rademacher / math.sqrt(rate),
        "C_bd": 2 * ell * lh / (1 - r) * (r + lr * moved_v) + target_factor * moved_y,
    }
    terms = {
        "initial state": (1 - r**m) * constants["C0"] / m,
        "dependence": (constants["C1"] + constants["C2"] * log_m) / m,
        "complexity": constants["C3"] * math.sqrt(log_m / m),
        "confidence": constants["C_bd"] * math.sqrt(math.log(4 / delta) / (2 * m)),
    }
    constants |= {
        "C_QRC": rademacher,
        "K": reservoirs.K,
        "r": r,
        "L_R": lr,
        "L_h": lh / reservoirs.K,
    }
    return Bound(
        terms, tuple(hypotheses), trivial, constants, sum(terms.values()) if printed else None
    )


def steps_needed(bound: Callable[[int], Bound], gap: float) -> int:
    """The fewest steps m for which ``bound(m)`` is at most ``gap``."""
    gap, best = real("gap", gap, 0, strict=True), bound(_MOST_STEPS)
    if best.value is None or best.value > gap:
        raise InputError(f"no number of steps gives a gap of {gap:g}; the best bound is {best}")
    # The terms fall from m = 3 on.
    return fewest(lambda m: (value := bound(m).value) is not None and value <= gap, 2, _MOST_STEPS)

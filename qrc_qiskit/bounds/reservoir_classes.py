"""The constants of classes of reservoirs: Lemmas 2, 15 and 16."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from .._checks import one_of, real, whole
from ..errors import InputError
from ..reservoirs import PTR_HALF_WIDTH, Reservoir, input_domain
from .forgetting import contraction
from .statement import FORMS, Hypothesis, checked


@dataclass(frozen=True)
class ReservoirClass:
    """Any j steps have a norm of at most ``K r**j`` on traceless operators.

    Attributes:
        input_lipschitz: L_R.
        parameter_lipschitz: L_Theta.
        dimension, diameter: Those of Theta.
        size: The number of reservoirs, if it is finite.
        form: The form of the lemmas that gave these constants, and so of every bound on them.
        appendix: ``"ptr"`` or ``"rrr"`` if Appendix L prints a bound for this class.
        qubits, input_range: What the constants hold for, where that is known.
    """

    r: float
    K: float = 1.0
    input_lipschitz: float = math.sqrt(2)
    parameter_lipschitz: float = 0.0
    dimension: int = 0
    diameter: float = 0.0
    size: int | None = None
    form: str = "sharp"
    appendix: str | None = None
    hypotheses: tuple[Hypothesis, ...] = (Hypothesis("the given (K, r) holds", "assumed"),)
    qubits: int | None = None
    input_range: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        one_of("form", self.form, FORMS)
        real("r", self.r, 0)
        real("K", self.K, 1)
        for name in ("input_lipschitz", "parameter_lipschitz", "diameter", "dimension"):
            real(name, getattr(self, name), 0)
        if self.size is not None:
            whole("size", self.size)

    @property
    def functional_lipschitz(self) -> float:
        """Lemma 2's L'_Theta; infinite without contraction."""
        return self.K * self.parameter_lipschitz / (1 - self.r) if self.r < 1 else math.inf


def ptr_class(
    qubits: int,
    epsilon: float = 0.05,
    couplings: tuple[float, float] = (-1.0, 1.0),
    fields: tuple[float, float] = (0.0, 1.0),
    time: float = 1.0,
    form: str = "sharp",
) -> ReservoirClass:
    """Lemma 15's box of PTRs. Its contraction is false, so no form gives a valid bound."""
    n, (_, high) = whole("qubits", qubits), input_domain("ptr", epsilon)
    pairs, lipschitz = n * (n + 1) // 2, time * math.sqrt(2 * (n + 1) * (3 * n + 1))
    r, input_lipschitz = math.sqrt(2 * (high**2 + (1 - high) ** 2)), math.sqrt(2)
    if form == "printed":
        pairs, lipschitz = n * (n - 1), 2 ** (n + 1) * math.sqrt(n * (4 * n - 3))
        r, input_lipschitz = 2 * math.sqrt(2) * (epsilon**2 - 2 * epsilon * PTR_HALF_WIDTH) + 1, 2.0
    diameter = math.sqrt(pairs * (couplings[1] - couplings[0]) ** 2 + (fields[1] - fields[0]) ** 2)
    false = Hypothesis("every PTR in a box contracts (Lemma 15); some never forget", "violated")
    return ReservoirClass(
        r,
        1.0,
        input_lipschitz,
        lipschitz,
        pairs + 1,
        diameter,
        None,
        form,
        "ptr",
        (false,),
        n,
        (1 - high, high),
    )


def rrr_class(
    qubits: int,
    alphas: tuple[float, float],
    rates: tuple[float, float] | None = None,
    epsilon: float = 0.05,
    form: str = "sharp",
) -> ReservoirClass:
    """Lemma 16's RRRs, with alpha in a range and any sigma.

    ``rates`` is (r0, r1), the contraction constants of T0 and T1. Without it they may be any
    channels, and the inputs may fill [0, 1].
    """
    least = real("the least alpha", alphas[0], 0, 1, strict=True)
    most, inputs = real("the largest alpha", alphas[1], least, 1), input_domain("rrr", epsilon)
    survival, sharp, factor = 1 - least, form == "sharp", 1.0
    if rates is None:
        r, factor = survival, math.sqrt(2.0 ** (qubits - 1))
        hypotheses = [checked("reinitialisation contracts the trace norm", holds=True)]
    else:
        first, second = (real("each rate", rate, 0) for rate in rates)
        hypotheses = [Hypothesis("T0 and T1 have the given rates", "assumed")]
        if sharp:
            r = survival * max(v * first + (1 - v) * second for v in inputs)
        else:
            r = survival * first if first == second else 1 - epsilon
            hypotheses.append(checked("r0 >= r1 and r0 + r1 < 1", second <= first < 1 - second))
    return ReservoirClass(
        r,
        factor,
        input_lipschitz=survival * (math.sqrt(2) if sharp else 2),
        parameter_lipschitz=math.sqrt(2 + most**2) if sharp else 2.0,
        dimension=4 ** whole("qubits", qubits, 1, 500),
        diameter=math.hypot(most - least, math.sqrt(2)),
        form=form,
        appendix="rrr",
        hypotheses=tuple(hypotheses),
        qubits=qubits,
        input_range=(0.0, 1.0) if rates is None else inputs,
    )


def certified_class(
    reservoirs: Sequence[Reservoir],
    input_range: tuple[float, float] = (0.0, 1.0),
    form: str = "sharp",
) -> ReservoirClass:
    """Finitely many reservoirs, with a (K, r) that is proven for all of them."""
    if form == "printed":
        raise InputError("the paper prints no bound with a certified K; use ptr_class or rrr_class")
    try:
        factors, rates = zip(*(contraction(one, input_range) for one in reservoirs), strict=True)
    except InputError as error:
        failed = Hypothesis(f"the reservoir contracts ({error})", "violated")
        return ReservoirClass(1.0, size=len(reservoirs), form=form, hypotheses=(failed,))
    survival = 1 - min(one.alpha for one in reservoirs)
    proven = checked(
        f"the reservoir contracts, with K = {max(factors):.4g} and r = {max(rates):.9g}", True
    )
    lipschitz = survival * (math.sqrt(2) if form == "sharp" else 2)
    return ReservoirClass(
        max(rates),
        max(factors),
        lipschitz,
        size=len(reservoirs),
        form=form,
        hypotheses=(proven,),
        qubits=max(one.qubits for one in reservoirs),
        input_range=input_range,
    )

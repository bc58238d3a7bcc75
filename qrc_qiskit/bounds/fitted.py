"""The bounds for a model that was really fitted, paying for each choice that used the data."""

import math
from dataclasses import replace

import numpy as np

from ..learning import Model
from ..sampling import resolve_backend
from . import device_terms
from .assumptions import DataModel, Loss
from .forgetting import NOT_AFFINE
from .readout_classes import ReadoutClass
from .reservoir_classes import certified_class
from .statement import Bound, Hypothesis, checked
from .theorems import risk_bound


def readout_class(model: Model) -> tuple[ReadoutClass, float]:
    """The class that holds the model's readout, and the share of delta that this class gets.

    Free weights fall in the j-th of the boxes [-2**j, 2**j]. Which one depends on the data, so
    the j-th gets ``1 / ((j + 1) (j + 2))`` of delta, and the bound holds for all at once.
    """
    assert model.readout is not None
    settings, qubits = model.recipe.readout, model.design.sizes[0]
    if settings.box:
        return ReadoutClass(settings.kind, qubits, settings.degree, settings.bias_limit), 1.0
    largest = max(np.abs(model.readout.weights).max(), np.abs(model.readout.intercept).max(), 1.0)
    j = math.ceil(math.log2(largest))
    return ReadoutClass("polynomial", qubits, settings.degree, 2.0**j, 2.0**j), 1 / (
        (j + 1) * (j + 2)
    )


def _coverage(model: Model, data: DataModel | None) -> list[Hypothesis]:
    design, readout, framing = model.design, model.recipe.readout, model.framing
    plain = len(design.groups) == 1 and not (readout.zz or readout.lags or readout.needs_laws)
    scalar = (
        model.readout is not None and len(design.scaler.low) == len(model.readout.intercept) == 1
    )
    unframed = framing is None or (framing.name, framing.trust) == ("level", 1)
    found = [checked("the readout maps one reservoir's Z's to one output", plain and scalar)]
    if not design.ideal[0].is_affine:
        found.append(Hypothesis(NOT_AFFINE, "violated"))
    if not unframed:
        found.append(
            Hypothesis("the series is neither transformed nor mixed with persistence", "violated")
        )
    if data is None:
        found.append(Hypothesis("the data's constants are known", "violated"))
    elif data.unscaled_range and data.input_range:
        scaler, assumed = design.scaler, (*data.unscaled_range, *data.input_range)
        fixed = (*scaler.low, *scaler.high, *scaler.domain) == assumed
        found.append(
            checked("the inputs are scaled by their known range, not by the data's", fixed)
        )
    return found


def ideal_bound(
    model: Model,
    data: DataModel | None,
    steps: int,
    delta: float = 0.05,
    loss: Loss | None = None,
    form: str = "sharp",
) -> Bound:
    """The gap between risk and empirical risk for the ideal map, exact Z's and the whole history.

    The candidates of a search are drawn before the data, so each has its own bound at an equal
    share of delta, and only the chosen one needs a certificate of contraction.
    """
    coverage = _coverage(model, data)
    if data is None or any(one.status == "violated" for one in coverage):
        return Bound({}, tuple(coverage), math.inf)
    readouts, share = readout_class(model)
    low, high = model.design.scaler.domain
    reservoirs = certified_class(model.design.ideal, (low, high), form)
    bound = risk_bound(
        reservoirs, readouts, data, steps, delta * share / model.design.candidates, loss
    )
    constants = {
        "weight_limit": readouts.weight_limit or 1.0,
        "candidates": model.design.candidates,
    }
    return replace(
        bound, hypotheses=(*coverage, *bound.hypotheses), constants=bound.constants | constants
    )


def device_bound(
    model: Model,
    data: DataModel | None,
    steps: int,
    delta: float = 0.05,
    loss: Loss | None = None,
    form: str = "sharp",
    radius: float = 1.0,
) -> Bound:
    """The same gap for what really runs: circuits over a window, read from finitely many shots.

    With mitigation, ``radius`` is the samples' ``single_shot_range``.
    """
    execution, design, loss = model.recipe.execution, model.design, loss or Loss()
    ideal = ideal_bound(model, data, steps, delta / 2, loss, form)
    noiseless = not (resolve_backend(execution.backend).has_device or execution.reset_error)
    hypotheses = (
        *ideal.hypotheses,
        checked("gates and resets are noiseless", noiseless),
        checked("training and use have the same shots", model.recipe.readout.deploy_shots is None),
    )
    if ideal.value is None:
        return replace(ideal, hypotheses=hypotheses)
    readouts, share = readout_class(model)
    n, shots, window = readouts.qubits, execution.shots, design.window
    slope, wide_slope = readouts.z_lipschitz(), readouts.z_lipschitz(radius)
    contraction = ideal.constants["K"], ideal.constants["r"]
    # Both risks move, so each term counts twice; only the empirical one also fluctuates.
    added = {
        "window": 2 * device_terms.window_term(slope, n, *contraction, window) if window else 0.0
    }
    exact, formula = design.ideal[0].xy, design.reservoirs[0].xy
    if exact and formula and exact != formula:
        error = device_terms.trotter_error(exact, formula)
        added["Trotter"] = 2 * device_terms.trotter_term(slope, n, *contraction, error, window)
    if shots is not None:
        added["shots"] = 2 * device_terms.shot_term(wide_slope, n, shots, radius)
        added["shots"] += device_terms.shot_deviation_term(
            wide_slope, n, shots, steps, delta * share / 2, radius
        )
        added["unbiased products"] = 2 * device_terms.product_term(readouts, shots, radius)
    terms = ideal.terms | {name: loss.lipschitz * term for name, term in added.items()}
    return replace(ideal, terms=terms, hypotheses=hypotheses)

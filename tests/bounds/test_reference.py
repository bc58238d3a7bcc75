"""The formulas against values that were computed independently, to 15 digits."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from qrc_qiskit import bounds

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())
KINDS = {"poly": "polynomial", "linear": "linear", "multiplex": "multiplexed"}


def close(value):
    return pytest.approx(value, rel=1e-10)


def readouts_of(p):
    degree = p.get("R") or p["l_max"]
    return bounds.ReadoutClass(
        KINDS[p.get("readout", "poly")], p["n"], degree, p["C_max"], p.get("B")
    )


def bound_of(p, reservoirs):
    processes = (bounds.Process(p[f"L_{i}"], p[f"D_{i}"]) for i in "vy")
    data = bounds.DataModel(*processes, p["M_xi"], p["E_xi"], (-9, 9), p["E_loss0"])
    loss = bounds.Loss("huber", p["L"])
    return bounds.risk_bound(reservoirs, readouts_of(p), data, p["m"], p["delta"], loss)


def assert_matches(bound, expected):
    assert bound.constants == close(
        {name: expected.get(name, 1) for name in bound.constants} | {"K": bound.constants["K"]}
    )
    assert (bound.as_printed or bound.value) == close(expected["risk"])


@pytest.mark.parametrize("form", bounds.FORMS)
@pytest.mark.parametrize("name", ["poly", "linear", "multiplex"])
def test_theorem_4(name, form):
    p, expected = REFERENCE[name]["parameters"], REFERENCE[name][form]
    readouts = readouts_of(p)
    reservoirs = bounds.ReservoirClass(
        p["r"],
        parameter_lipschitz=p["L_Theta"],
        dimension=p["dim_Theta"],
        diameter=p["D_Theta"],
        form=form,
    )
    constant = bounds.rademacher_constant(reservoirs, readouts)
    assert expected == close(
        {
            "L_h": readouts.lipschitz(form),
            "L_Omega": readouts.parameter_lipschitz,
            "D_Omega": readouts.diameter,
            "dim_Omega": readouts.dimension,
            "L_h0": readouts.at_zero,
            "L_Theta_prime": reservoirs.functional_lipschitz,
            "C_QRC": constant,
            "rademacher": constant / p["k"] ** 0.5,
        }
    )
    assert bounds.rademacher_constant(reservoirs, readouts, outputs=3) == close(3 * constant)


@pytest.mark.parametrize("form", bounds.FORMS)
def test_proposition_9(form):
    p = REFERENCE["finite"]["parameters"]
    constant = bounds.rademacher_constant(
        bounds.ReservoirClass(0.5, size=10, form=form), readouts_of(p)
    )
    assert constant / p["k"] ** 0.5 == close(REFERENCE["finite"][form]["rademacher"])


@pytest.mark.parametrize("name", ["ptr-box-n2", "ptr-box-demo"])
def test_a_box_of_ptrs_has_a_printed_number_and_no_bound(name):
    entry = REFERENCE[name]
    p, expected = entry["parameters"], entry["corrected"]
    printed = bound_of(p, bounds.ptr_class(p["n"], p["eps"], form="printed"))
    assert_matches(printed, entry["printed"])
    assert printed.value is None
    box = bounds.ptr_class(p["n"], p["eps"])
    found = box.r, box.dimension, box.diameter, box.parameter_lipschitz, box.input_lipschitz
    names = "one_step_norm_bound", "dim_Theta", "D_Theta", "L_Theta", "L_R"
    assert found == close([expected[name] for name in names])
    bound = bound_of(p, box)
    assert (bound.value, bound.terms, bound.vacuous) == (None, {}, True)
    assert "Lemma 15" in str(bound)


@pytest.mark.parametrize("form", bounds.FORMS)
def test_one_fixed_ptr(form):
    p, expected = REFERENCE["ptr-fixed-demo"]["parameters"], REFERENCE["ptr-fixed-demo"][form]
    reservoirs = bounds.ReservoirClass(p["r"], p["K"], expected["L_R"], size=1, form=form)
    if form == "printed":
        reservoirs = replace(bounds.ptr_class(4, p["eps"], form=form), size=1)
    bound = bound_of(p, reservoirs)
    assert_matches(bound, expected)
    assert bound.vacuous


@pytest.mark.parametrize("form", bounds.FORMS)
@pytest.mark.parametrize("name", ["rrr-equal", "rrr-unequal", "rrr-long"])
def test_rrr(name, form):
    p = REFERENCE[name]["parameters"]
    reservoirs = bounds.rrr_class(
        p["n"], (p["alpha_min"], p["alpha_max"]), (p["r0"], p["r1"]), p["eps"], form
    )
    bound = bound_of(p, reservoirs)
    assert_matches(bound, REFERENCE[name][form])
    assert (bound.value is None) == (form == "printed")
    assert bound.vacuous == (name != "rrr-long" or form == "printed")


def test_steps_needed_inverts_the_bound():
    p = REFERENCE["rrr-equal"]["parameters"]
    reservoirs = bounds.rrr_class(2, (0.1, 0.5), (0.4, 0.4))

    def bound(steps):
        return bound_of(p | {"m": steps}, reservoirs)

    steps = bounds.steps_needed(bound, 0.1)
    assert bound(steps).value <= 0.1 < bound(steps - 1).value
    with pytest.raises(ValueError, match="Lemma 15"):
        bounds.steps_needed(lambda m: bound_of(p | {"m": m}, bounds.ptr_class(2)), 0.1)


def test_a_short_series_has_no_bound():
    p = REFERENCE["rrr-equal"]["parameters"] | {"m": 20}
    assert "long enough" in bound_of(p, bounds.ReservoirClass(0.99, size=1)).violations[0]


def test_device_terms():
    p, expected = REFERENCE["hardware"]["parameters"], REFERENCE["hardware"]["corrected"]
    slope, n, contraction = p["L_z"], p["n"], (p["K"], p["r"])
    mean = bounds.shot_term(slope, n, p["S"])
    deviation = bounds.shot_deviation_term(slope, n, p["S"], p["m"], p["delta"])
    assert expected == close(
        {
            "shots_vs_ideal_risk": mean + deviation,
            "shots_vs_noisy_risk": 2 * mean + deviation,
            "window_one_side": bounds.window_term(slope, n, *contraction, p["W"]),
            "trotter_window_one_side": bounds.trotter_term(
                slope, n, *contraction, p["eta"], p["W"]
            ),
            "trotter_infinite_one_side": bounds.trotter_term(
                slope, n, *contraction, p["eta"], None
            ),
        }
    )


def test_holdout():
    p, expected = REFERENCE["holdout"]["parameters"], REFERENCE["holdout"]["corrected"]
    bound = bounds.holdout_bound(
        p["mean"], p["variance"], expected["N"], p["loss_max"], p["delta"], p["target_error"]
    )
    assert bound == close(expected["risk_upper_bound"])

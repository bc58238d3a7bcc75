"""A quantity past its limit is left out by name, and the others are given."""

import json
from pathlib import Path

import numpy as np
import pytest

import qrc_qiskit as qrc
from qrc_qiskit import pac
from qrc_qiskit.pac import concepts

ANGLES = np.arange(8) * np.pi / 8
ON_ONE_QUBIT = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


def test_analyse_prints_what_it_can(qrc_command):
    Path("class.toml").write_text(f"states = {np.eye(8).tolist()}")
    found = json.loads(qrc_command("pac", "analyse", "class.toml", "--json"))
    assert found["left_out"].keys() == {"B", "Lambda(3 epsilon)", "Theorem 1, equation (55)"}
    assert not found["left_out"].keys() & found.keys()
    assert (found["vc_dimension"], found["obstacle"], found["learnable"]) == (8, None, True)
    assert found["sufficient"] == np.ceil(np.log(255 / 0.05) / -np.log(0.9))
    assert found["necessary"] == np.ceil(np.log(0.1) / np.log(0.9))
    assert qrc_command("pac", "analyse", "class.toml").count("left out:") == 3


def test_an_obstacle_that_was_not_looked_for_is_not_said_to_be_absent():
    found = pac.sample_complexity(pac.ConceptClass(ON_ONE_QUBIT))
    assert found.learnable is None
    assert "obstacle" not in found.to_dict()
    assert "left out: whether it is unlearnable" in str(found)
    assert found.with_copies is not None


def test_the_vc_dimension_alone_can_be_left_out(qrc_command, monkeypatch):
    monkeypatch.setattr(concepts, "_MAX_VC_WORK", 1)
    Path("class.toml").write_text('states = ["0", "+"]\nconcepts = ["00", "01", "11"]')
    found = json.loads(qrc_command("pac", "analyse", "class.toml", "--json"))
    assert list(found["left_out"]) == ["vc_dimension"]
    assert found["B"] is None  # there is no opposite pair


def test_learn_gives_the_bounds_that_it_can_and_is_not_the_worst_case(qrc_command):
    Path("class.toml").write_text(f"states = {np.eye(8).tolist()}\n[learner]\ntrials = 5")
    text = qrc_command("pac", "learn", "class.toml", "--backend", "numpy")
    assert "not the worst case: it is for a concept drawn at random" in text
    assert "left out: Theorem 1" in text
    found = json.loads(qrc_command("pac", "learn", "class.toml", "--backend", "numpy", "--json"))
    assert found["is_worst_case"] is False
    assert "Theorem 2" in found["bounds"]["upper"]


def test_a_guarantee_past_what_can_be_folded_still_gets_an_experiment():
    learner = pac.make_learner("helstrom", pac.ConceptClass([[1, 0], [np.cos(0.02), np.sin(0.02)]]))
    found = pac.run_experiment(learner, trials=1, backend="numpy")
    assert found.rows[-1]["examples"] == 1000 < found.guarantee
    with pytest.raises(qrc.LimitError, match="at most 1,000"):
        pac.run_experiment(learner, examples=[1001])


@pytest.mark.parametrize(
    "work",
    [
        lambda: pac.ConceptClass(np.eye(13)),
        lambda: pac.ConceptClass(np.eye(65), [[0] * 65]),
        lambda: pac.ket("0" * 21),
        lambda: pac.make_learner("copies", pac.paper_class("figure1_C1"), 201),
    ],
)
def test_limits_have_their_own_exception(work):
    with pytest.raises(qrc.LimitError):
        work()


@pytest.mark.parametrize("command", [("figure",), ("learn", "class.toml")])
def test_an_unknown_image_format_is_refused_before_the_work(qrc_command, command, monkeypatch):
    Path("class.toml").write_text('states = ["0", "+"]')
    monkeypatch.setattr(pac.ConceptClass, "chernoff_rate", None)
    assert "image format 'docx'" in qrc_command("pac", *command, "--out", "plot.docx", fails=True)

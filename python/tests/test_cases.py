"""The command's reference cases, which were computed from the dense definitions at 250 digits."""

import json

import numpy as np
import pytest
from helpers import DATA

import schur

CASES = [json.loads(line) for path in sorted(DATA.glob("*.jsonl")) for line in path.read_text().splitlines()]
LOGARITHMS = {"logdet", "logpdf", "log_evidence", "log_z", "log_ei"}


def keywords(flags):
    options = {}
    for flag, following in zip(flags, [*flags[1:], "--"], strict=False):
        if flag.startswith("--"):
            name = "dtype" if flag == "--precision" else flag[2:].replace("-", "_")
            options[name] = True if following.startswith("--") else json.loads(following) if following[0].isdigit() else following
    return options


def test_there_are_cases():
    assert len(CASES) > 100


@pytest.mark.parametrize("backend", ["cpu", "gonum"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['op']} {case['name']}")
def test_case(case, backend):
    function = getattr(schur, case["op"].replace("-", "_"))
    arguments = {**case["input"], **keywords(case["flags"]), "check": True, "errors": "status", "backend": backend}
    if "refused" in case:
        with pytest.raises((ValueError, TypeError)) as refusal:
            function(**arguments)
        assert all(word in str(refusal.value).lower() for word in case["refused"])
        return
    results = function(**arguments)
    judged = (results.status.ravel() == 0) | (not case.get("may_fail"))
    for name, expected in case["expect"].items():
        want, got = np.array(expected, float), getattr(results, name)
        assert got.shape == want.shape, name
        want, got = want.reshape(len(judged), -1)[judged], got.reshape(len(judged), -1)[judged]
        scale = np.where(np.isfinite(want), abs(want), 0)
        scale = scale if case.get("each") else scale.max(axis=1, keepdims=True, initial=0)
        allowed = case["tolerance"] * np.maximum(scale, name in LOGARITHMS) + case.get("absolute", 0)
        with np.errstate(invalid="ignore"):
            assert ((abs(got - want) <= allowed) | (got == want) | np.isnan(got) & np.isnan(want)).all(), name

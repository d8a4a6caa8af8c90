"""Writes statsmodels.jsonl: reference cases whose results are those of statsmodels' smoother. Run it in this folder."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels
from statsmodels.tsa.statespace.sarimax import SARIMAX
from statsmodels.tsa.statespace.structural import UnobservedComponents

EXAMPLES = Path("../../../examples")


def listed(array):
    return json.loads(
        json.dumps(np.asarray(array).tolist()).replace("NaN", "null"), parse_float=lambda x: float(f"{float(x):.13g}")
    )


def case(name, model, parameters):
    model.ssm.tolerance = 0  # or it would stop updating a covariance that has nearly converged
    smoothed = model.smooth(parameters, return_ssm=True)
    noise = model["selection"] @ model["state_cov"] @ model["selection"].T
    operands = {
        "mean": smoothed.initial_state,
        "cov": smoothed.initial_state_cov,
        "f": model["transition"],
        "q": noise,
        "h": model["design"],
        "r": model["obs_cov"],
        "series": model.endog,
    }
    if smoothed.initial_diffuse_state_cov is not None:
        operands["diffuse"] = np.diag(smoothed.initial_diffuse_state_cov)
    results = {
        "mean": smoothed.smoothed_state.T,
        "variance": np.diagonal(smoothed.smoothed_state_cov),
        "log_evidence": smoothed.llf,
        "status": 0,
    }
    return {
        "name": f"{name}, by statsmodels {statsmodels.__version__}",
        "op": "smooth",
        "flags": ["--variances"],
        "tolerance": 1e-9,
        "input": {key: listed(value) for key, value in operands.items()},
        "expect": {key: listed(value) for key, value in results.items()},
    }


nile = pd.read_csv(EXAMPLES / "nile.csv")["volume"].to_numpy(float)
# The months of 1958 to 1964, five of which have no reading, and a forecast of three.
co2 = pd.read_csv(EXAMPLES / "co2.csv", parse_dates=["date"], index_col="date")["co2"].resample("MS").mean().to_numpy()
co2 = np.append(co2[:78], [np.nan] * 3)
anomalies = np.where(np.arange(60) % 17 == 5, np.nan, nile[:60] - 900)
cases = [
    case("the Nile", UnobservedComponents(nile, "local level", use_exact_diffuse=True), [15099, 1469.1]),
    case(
        "monthly CO2 with gaps",
        UnobservedComponents(co2, "local linear trend", seasonal=12, use_exact_diffuse=True),
        [0.024, 0.05, 4e-6, 1e-3],
    ),
    case("ARMA(1,1), whose sensor is exact", SARIMAX(anomalies, order=(1, 0, 1)), [0.86, -0.52, 19900]),
]
Path("statsmodels.jsonl").write_text("".join(json.dumps(c, separators=(",", ":")) + "\n" for c in cases))

"""The LASSO path from glmnet's own solver, through the optional package glmstar."""

import warnings

import numpy as np
import pandas as pd
from glmnet.cox import CoxFamily
from glmnet.paths.coxnet import CoxNet
from glmnet.paths.fastnet import FastNetControl

from methprog.survival.likelihood import RiskSets


def solve_glmnet_path(
    x: np.ndarray, risk_sets: RiskSets, penalties: np.ndarray, initial_coefficients: np.ndarray
) -> np.ndarray:
    """Return coefficients (penalties, features) for `x` (features, patients), as `likelihood.solve_lasso_path`."""
    # Only the order of the times matters, and the blocks hold that.
    time = np.repeat(np.arange(len(risk_sets.block_ends), 0.0, -1), np.diff(risk_sets.block_ends, prepend=0))
    model = CoxNet(
        family=CoxFamily(tie_breaking="breslow", event_id="time", status_id="event"),
        lambda_values=penalties.copy(),
        standardize=False,
        control=FastNetControl(thresh=1e-12, fdev=0),
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it warns when it ends a path early, which is handled below
        model.fit(np.asfortranarray(x.T), pd.DataFrame({"time": time, "event": risk_sets.event.astype(int)}))
    path = np.vstack((initial_coefficients, model.coefs_))
    return path[np.minimum(np.arange(1, len(penalties) + 1), len(path) - 1)]

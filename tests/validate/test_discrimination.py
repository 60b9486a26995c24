import numpy as np
import pandas as pd

from methprog.validate.discrimination import assess_metric, compute_c_index
from methprog.validate.population import Population


def test_fold_without_model_contributes_null_c_index():
    table = pd.DataFrame({"years": np.tile([1.0, 2, 3], 2), "score": [3.0, 2, 1, 0, 0, 0], "fold": list("aaabbb")})
    population = Population("d", "cross_validated", table.assign(event=True, cohort="d"))
    inference = assess_metric(compute_c_index, population)
    assert inference.estimate == 0.75
    assert np.isnan(inference.p_value)

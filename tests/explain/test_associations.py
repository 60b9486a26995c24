from functools import partial

import numpy as np
import pandas as pd
from pytest import approx
from scipy import stats

from methprog.explain.associations import compute_associations
from methprog.validate.description import compute_association
from methprog.validate.estimates import try_estimate


def test_cohort_differences_do_not_confound_pooled_association(rng):
    cohorts = pd.Series(np.repeat(["a", "b"], 60))
    traits = pd.DataFrame({"high": rng.random(120) < np.where(cohorts == "a", 0.8, 0.2)}, dtype=float)
    measures = pd.DataFrame(rng.normal(size=(120, 100))).add(np.where(cohorts == "a", 5, 0), axis=0)
    measures["planted"] = measures[0] - 2 * traits["high"]
    table = compute_associations(measures, traits, cohorts, partial(try_estimate, compute_association))
    pooled, cohort_a = (table[table["cohort"] == name].set_index("measure") for name in ("all patients", "a"))
    assert pooled["estimate"]["planted"] < 0 and pooled["q_value"]["planted"] < 0.01
    assert (pooled["p_value"].drop("planted") < 0.05).mean() < 0.1
    assert cohort_a["estimate"][3] == approx(stats.spearmanr(measures[3][:60], traits["high"][:60]).statistic)

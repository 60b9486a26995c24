from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from simulated_studies import build_simulated_study

from methprog.expression.profiles import Profile, Profiles
from methprog.features.spec import Feature
from methprog.signature.model import Model, Scorer
from methprog.validate.gene_signatures import iter_random_signature_rows


@pytest.mark.config_key("resampling.random_signatures")
@pytest.mark.parametrize("draw_count", [0, 12])
def test_random_signatures_sets_draw_count(draw_patients, draw_count):
    study = build_simulated_study(draw_patients(), resampling={"random_signatures": draw_count})
    genes = [f"G{index}" for index in range(60)]
    noise = pd.DataFrame(np.random.default_rng(2).normal(8, 1, (200, 60)), study.patients.index, genes)
    study = replace(
        study,
        patients=study.patients.assign(discovery=np.arange(200) < 100),
        profiles=Profiles([Profile("noise", "log", noise, pd.Series(np.nan, genes))]),
    )
    scorer = Scorer(np.ones(3), np.zeros(3), 0.25)
    model = Model("expression", {}, {}, [Feature("gene", gene) for gene in genes[:3]], scorer, {})
    rows = list(iter_random_signature_rows(study, study.external[0], model))
    assert [row["draw"] for row in rows] == list(range(1, draw_count + 1))
    assert [row["c_index"] for row in rows] == approx([0.5] * draw_count, abs=0.15)

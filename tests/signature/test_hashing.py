"""Recognition of a model's training samples. All data are simulated."""

import contextlib
import json
from dataclasses import replace
from pathlib import Path

import in_process
import numpy as np
import pandas as pd
import pytest
from matrix_projects import SAMPLES, run_project, simulate_betas, simulate_fpkm

from methprog.config.fit_job_types import ScoreJobConfig
from methprog.io.files import write_json
from methprog.jobs.fit import score_samples
from methprog.jobs.work_files import read_levels
from methprog.signature import hashing


@pytest.mark.parametrize(("assay", "feature_count"), [("array", 2), ("expression", 2)])
def test_training_samples_are_recognised_by_measurements_and_not_by_id(tmp_path, assay, feature_count):
    matrix = simulate_betas() if assay == "array" else simulate_fpkm()
    model = run_project(tmp_path / "first", matrix, assay, feature_count)[0]
    assert not read_levels([tmp_path / "first/levels.npz"], "is_training_sample")[0].any()
    assert model.training_hashes["hashes"] == sorted(model.training_hashes["hashes"])
    assert "S01" not in json.dumps(model.to_json())
    # Ids are reversed, rows are reordered and some are dropped; S50 to S69 now hold training samples.
    renamed = matrix[SAMPLES[::-1]].set_axis(SAMPLES, axis=1).sample(frac=0.95, random_state=0)
    run_project(tmp_path / "second", renamed, assay, feature_count)
    with contextlib.chdir(tmp_path / "second"):
        write_json(Path("frozen.json"), {"model": model.to_json()})
        for role in ("training", "others"):
            score_samples(
                ScoreJobConfig(assay=assay),
                in_process.get_manifest_path(role),
                Path("frozen.json"),
                Path(f"{role}_levels.npz"),
            )
        matches = read_levels([Path("training_levels.npz"), Path("others_levels.npz")], "is_training_sample")[0]
    assert matches[SAMPLES].tolist() == [False] * 20 + [True] * 50


def test_measurements_with_little_entropy_are_not_hashed():
    values = pd.DataFrame(np.random.default_rng(0).random((100, 3)).round(3), columns=list("abc"))
    assert hashing.hash_training_samples(values, ["a"], "salt") is None


@pytest.mark.parametrize("scaling", ["none", "cohort"])
def test_older_model_recognises_cohort_that_reproduces_its_means(fpkm_model, scaling):
    model = replace(fpkm_model, scaling=scaling, training_hashes=None)
    inputs = np.log2(simulate_fpkm().T[[gene.name for gene in model.inputs]].to_numpy() + 1)
    samples = pd.DataFrame({"cohort": list("a" * 30 + "b" * 21 + "c" * 19), "years": 1.0, "score": np.arange(70.0)})
    assert not hashing.match_aggregates(model, samples, inputs).any()
    samples.loc[50, "years"] = 0.01  # too short to have trained
    assert hashing.match_aggregates(model, samples, inputs).tolist() == [True] * 51 + [False] * 19


def test_older_model_recognises_cohort_that_holds_its_cutoff(array_model):
    inputs = simulate_betas().loc[[("chr1", feature.start + 1) for feature in array_model.features]].T.to_numpy()
    samples = array_model.scorer.score_samples(inputs).assign(cohort=list("a" * 55 + "b" * 15), years=1.0)
    assert hashing.match_aggregates(array_model, samples, inputs).tolist() == [True] * 55 + [False] * 15

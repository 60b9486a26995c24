import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support import build_config, write_file

from methprog.cohort.variables import ClinicalVariables
from methprog.errors import InputError
from methprog.io.sheets import read_sheet
from methprog.project.evaluate import analyse_table
from methprog.validate.comparators import compute_formula_values, iter_comparator_definitions


def compute_comparator(tmp_path, comparator, **columns):
    write_file(tmp_path / "table.csv", pd.DataFrame(columns).to_csv(index_label="sample"))
    config = build_config(comparators={"comparator": comparator})
    variables = ClinicalVariables([read_sheet(tmp_path / "table.csv", ["sample"])], config)
    ((_, definition),) = iter_comparator_definitions(config.comparators)
    return compute_formula_values(variables, definition.formula).tolist()


def test_ajcc8_matches_worked_cases(tmp_path):
    stages = {
        ("T1a", "N0", "M0"): 1,
        ("pT1b", "pN0", "M0"): 2,
        ("T2", "N0", "M0"): 3,
        ("T3", "N0", "M0"): 4,
        ("T4", "N0", "M0"): 5,
        ("TX", "N1", "M0"): 5,
        ("T1a", "NX", "M1"): 6,
        ("T2", "NX", "M0"): np.nan,
    }
    columns = dict(zip(("t_stage", "n_stage", "m_stage"), zip(*stages, strict=True), strict=True))
    assert compute_comparator(tmp_path, "ajcc8", **columns) == approx(list(stages.values()), nan_ok=True)


def test_ehbsh_matches_worked_cases(tmp_path):
    flags = dict.fromkeys(("vascular_invasion", "extrahepatic_extension", "node_positive"), ("no", "no", "Yes"))
    scores = compute_comparator(
        tmp_path, "ehbsh", ca19_9=[0, 100, 0], cea=[0, 10, 0], tumour_size=[0, 5, 0], tumour_number=[1, 3, 4], **flags
    )
    hazard_ratios = [1, 1.001**100 * 1.011**10 * 1.078**5 * 1.582, 1.605 * 1.592 * 2.057 * 6.096]
    assert scores == approx([math.log(ratio) for ratio in hazard_ratios])


def test_megna_matches_worked_cases(tmp_path):
    flags = dict.fromkeys(("extrahepatic_extension", "high_grade", "node_positive"), (0, 1))
    assert compute_comparator(tmp_path, "megna", tumour_number=[1, 2], age=[60, 61], **flags) == [0, 5]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("2 * a - b ** 2", [2, np.nan, -1]),
        ("a or b", [1, 1, 1]),
        ("a and b", [0, np.nan, 0]),
        ("label in ['x']", [1, 0, np.nan]),
        ("0 < a <= 1 if not b else -log(b)", [1, np.nan, 0]),
        ("stage", [1, 3.2, 4]),
    ],
)
def test_formula_is_missing_only_where_undetermined(tmp_path, formula, expected):
    columns = {"a": [1, 2, 0], "b": [0, None, 1], "label": ["X", "y", None], "stage": ["Stage I", "IIIB", "iv"]}
    assert compute_comparator(tmp_path, formula, **columns) == approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("__import__('os').getcwd()", "cannot hold"),
        ("a.real", "cannot hold"),
        ("a +", "cannot be read"),
        ("label + 1", "not a number, a stage"),
        ("label == 'hihg'", "never holds 'hihg'. Did you mean 'high'"),
    ],
)
def test_invalid_formula_raises_input_error(tmp_path, formula, message):
    with pytest.raises(InputError, match=message):
        compute_comparator(tmp_path, formula, a=[1], label=["high"])


def test_published_scores_discriminate_in_real_patients(real_data):
    config = {
        "outcome": {"time": "os_months", "event": "OS_STATUS", "unit": "months"},
        "columns": {"sample": "PATIENT_ID", "cohort": "SEX", "tumour_size": "TUMOR_SIZE", "vascular_invasion": "LVI"}
        | {"node_positive": "POSITIVE_LYMPH_NODE"},
        "discovery": ["Female"],
        "derived": {
            "tumour_number": "1 if dz_extent == 'Solitary liver tumor' else 2",
            "extrahepatic_extension": "dz_extent == 'Metastatic disease'",
            "high_grade": "tumor_grade == 'Poorly differentiated'",
        },
        "comparators": {name: name for name in ("megna", "jhusm", "ehbsh", "ajcc8")},
    }
    result_set = analyse_table(real_data / "clinical/ihch_msk_2021_clinical.tsv.gz", "CA19", config)
    c_index = result_set["metrics"].query("metric == 'c_index' and kind == 'external'").set_index("score")["estimate"]
    assert (c_index[["megna", "jhusm"]] > 0.55).all()
    notes = result_set["comparator_notes"].set_index("score")
    assert 0 < notes.loc["jhusm", "p_value"] < 1
    assert notes.loc["ehbsh", "note"].startswith("not estimable: the clinical table has no column")


@pytest.mark.config_key("comparators")
def test_comparator_is_compared_and_stratified_as_configured(analyse_patients, draw_patients):
    comparators = {"inverse": {"formula": "-score", "strata": {"lower": -100, "upper": 0}}}
    result_set = analyse_patients(draw_patients(), comparators=comparators)
    row = result_set["comparisons"].query("metric == 'c_index'").iloc[0]
    assert row["comparator"] == "inverse"
    assert row["comparator_value"] == approx(1 - row["signature_value"])
    assert list(result_set["strata"].query("score == 'inverse'")["contrast"]) == ["all strata", "upper vs lower"]

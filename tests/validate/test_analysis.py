"""Result tables against frozen output of R; scripts/reference/statistics.R makes it."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support import REFERENCE, load_reference_values

from methprog.project.evaluate import analyse_table
from methprog.results import POOLED_VALIDATION
from methprog.survival.concordance import concordance
from methprog.survival.cox import fit_cox
from methprog.survival.cutpoint import find_cutpoint
from methprog.survival.diagnostics import run_gronnesby_borgan_test
from methprog.survival.horizon import Horizon
from methprog.survival.outcome import Outcome
from methprog.validate.design_matrix import DesignMatrixEncoder

SINGLE_COHORT = "one"
INTERVAL_COLUMNS = ("estimate", "lower", "upper")
INFERENCE_COLUMNS = (*INTERVAL_COLUMNS, "p_value")
MSK_COLUMNS = {"AGE": "age", "SEX": "sex", "TUMOR_GRADE": "grade", "TREATMENT_GROUP": "cohort", "HAIC": "adjuvant"}
MSK_COLUMNS |= {"BMI": "other", "os_months": "months", "os_event": "event"}


class ReferenceCase:
    """A clinical table with R's results for it, analysed both by cohort and as a single cohort."""

    def __init__(self, name, table, directory):
        # The frozen values are of patients followed for a month or more.
        table = table.query("months >= 1").assign(adjuvant_start_months=0)
        self.expected = load_reference_values("statistics")[name]
        survival = {f"survival_{years}y": np.exp(-0.3 * years * np.exp(0.6 * table["score"])) for years in (1, 2, 3)}
        table.assign(**survival).to_csv(directory / "pooled.tsv", sep="\t", index=False)
        table.assign(cohort=SINGLE_COHORT, **survival).to_csv(directory / "single.tsv", sep="\t", index=False)
        config = {"outcome": {"time": "months", "unit": "months"}, "comparators": {"other": "other"}}
        self.pooled = analyse_table(directory / "pooled.tsv", "score", config)
        self.single_cohort = analyse_table(directory / "single.tsv", "score", config)
        self.table = table.dropna(subset="score")
        self.score = self.table["score"].to_numpy()
        self.outcome = Outcome(self.table["months"] / 12, self.table["event"])

    def get_pooled_rows(self, table_name, columns=INFERENCE_COLUMNS, **filters):
        return select_rows(self.pooled[table_name], columns, cohort=POOLED_VALIDATION, **filters)

    def get_single_cohort_rows(self, table_name, columns=INFERENCE_COLUMNS, **filters):
        return select_rows(self.single_cohort[table_name], columns, cohort=SINGLE_COHORT, **filters)

    def get_pooled_metric(self, name, columns=INTERVAL_COLUMNS):
        (row,) = self.get_pooled_rows("metrics", columns, score="signature", metric=name)
        return list(row)

    def get_single_cohort_metric(self, name, years=None):
        horizon = {} if years is None else {"horizon_years": years}
        (row,) = self.get_single_cohort_rows("metrics", INTERVAL_COLUMNS, score="signature", metric=name, **horizon)
        return list(row)


def select_rows(table, columns, **filters):
    for column, value in (filters | {"kind": "external"}).items():
        table = table[table[column] == value]
    return table[list(columns)].to_numpy(float)


@pytest.fixture(scope="module", params=["simulated", "msk"])
def case(request, tmp_path_factory):
    if request.param == "simulated":
        table = pd.read_csv(REFERENCE / "simulated.tsv", sep="\t")
    else:
        raw = pd.read_csv(request.getfixturevalue("real_data") / "clinical/ihch_msk_2021_clinical.tsv.gz", sep="\t")
        table = raw[list(MSK_COLUMNS)].rename(columns=MSK_COLUMNS).assign(score=(np.log1p(raw["CA19"]) - 4) / 3)
    return ReferenceCase(request.param, table, tmp_path_factory.mktemp("case"))


def match_array(expected, rel=1e-6):
    return approx(np.array(expected, float), rel=rel, nan_ok=True)


def test_concordance_matches_r(case):
    assert list(concordance(case.score, case.outcome).interval()) == match_array(case.expected["c_index"])
    assert concordance(case.score, case.outcome).value == approx(case.expected["rcorr_cens"])
    assert case.get_single_cohort_metric("c_index") == match_array(case.expected["c_index"])
    assert case.get_pooled_metric("c_index") == match_array(case.expected["stratified_c_index"])
    assert case.get_pooled_rows("comparisons", INTERVAL_COLUMNS, metric="c_index")[0] == match_array(
        case.expected["c_index_difference"]
    )


def test_uno_concordance_matches_r(case):
    weights = Horizon(case.outcome, 3).compute_uno_weights()
    assert concordance(case.score, case.outcome, event_weight=weights).value == approx(case.expected["uno_c_index"])


@pytest.mark.parametrize("years", [1, 2, 3])
def test_horizon_statistics_match_r(case, years):
    expected = case.expected["horizons"][years - 1]
    for name in ("auc", "brier"):
        assert case.get_single_cohort_metric(name, years)[0] == approx(expected[name][0])
        assert case.get_single_cohort_metric(name, years)[1:] == approx(
            expected[name][1:], abs=2e-4
        )  # tied censoring times
    for name in ("brier_null", "observed_over_expected"):
        assert case.get_single_cohort_metric(name, years)[0] == approx(expected[name])
    assert case.get_single_cohort_rows(
        "decision_curves", ["net_benefit"], horizon_years=years, threshold=0.3
    ) == match_array([[expected["net_benefit"]]])
    assert case.get_single_cohort_rows("comparisons", horizon_years=years)[0] == approx(
        expected["auc_difference"], abs=2e-4
    )


@pytest.mark.parametrize("group", ["low", "high"])
def test_kaplan_meier_matches_r(case, group):
    expected = case.expected["groups"][group]
    assert case.get_single_cohort_metric(f"median_survival_{group}") == match_array(expected["median"])
    assert case.get_single_cohort_metric(f"mean_survival_{group}", 3) == match_array(expected["mean"])
    assert np.array([case.get_single_cohort_metric(f"survival_{group}", years) for years in (1, 3, 5)]) == match_array(
        expected["rates"]
    )


def test_log_rank_and_strata_match_r(case):
    assert case.get_pooled_metric("log_rank")[0] == approx(case.expected["log_rank"])
    assert case.get_pooled_rows("strata", score="signature", contrast="all strata")[0, 0] == approx(
        case.expected["quartile_log_rank"]
    )
    assert case.get_pooled_rows("strata", score="signature", contrast="Q4 vs Q3") == match_array(
        case.expected["top_step"]
    )


def test_cox_matches_r(case):
    for name in ("hazard_ratio", "hazard_ratio_per_sd"):
        assert case.get_pooled_metric(name, columns=INFERENCE_COLUMNS) == match_array(case.expected[name][0], 1e-5)
    assert case.get_pooled_rows("cox", model="univariate", variable="grade") == match_array(
        case.expected["univariate_grade"], 1e-5
    )
    assert case.get_pooled_rows("cox", model="multivariable") == match_array(case.expected["multivariable"], 1e-5)
    assert case.get_pooled_rows("added_value")[0, 0] == approx(case.expected["likelihood_ratio"])
    assert case.get_pooled_rows("subgroups", ["interaction_p_value"], variable="sex")[0, 0] == approx(
        case.expected["sex_interaction_p"]
    )
    for name in ("proportional_hazards", "calibration_slope"):
        assert case.get_pooled_metric(name)[0] == approx(case.expected[name], rel=1e-5)


def test_therapy_matches_r(case):
    assert case.get_pooled_rows(
        "therapy", score="signature", analysis="unadjusted", stratum="high risk"
    ) == match_array(case.expected["therapy_high"], 1e-5)
    interaction = case.get_pooled_rows(
        "therapy", score="signature", analysis="landmark, adjusted", stratum="interaction"
    )
    assert interaction[0] == match_array(case.expected["therapy_interaction"], 1e-5)


def test_baseline_table_and_associations_match_r(case):
    baseline = case.pooled["baseline"]
    follow_up = baseline[baseline["variable"].str.startswith("median follow-up")]["value"]
    assert list(follow_up) == [f"{years:.2f}" for years in case.expected["follow_up"]]
    assert list(baseline.groupby("variable")["p_value"].first()[["age", "sex"]]) == match_array(
        case.expected["baseline_p"]
    )
    assert case.get_single_cohort_rows("associations")[[0, 2], 3] == match_array(case.expected["association_p"])


def test_cutpoint_matches_r(case):
    cutpoint = find_cutpoint(case.score, case.outcome)
    assert [cutpoint.cutoff, cutpoint.statistic] == approx(case.expected["cutpoint"][:2])


def test_splines_and_goodness_of_fit_match_r(case):
    columns = case.table[["age", "score"]].astype(float)
    terms = DesignMatrixEncoder.from_columns(columns, ["age"]).build_matrix(columns)
    assert fit_cox(terms, case.outcome).coefficients == match_array(case.expected["splines"]["weights"], 1e-5)
    assert run_gronnesby_borgan_test(terms, case.outcome)[0] == approx(
        case.expected["splines"]["gronnesby_borgan"], rel=1e-5
    )


def test_nomogram_survival_matches_r(case):
    nomogram = case.single_cohort.summary.nomogram
    expected = case.expected["nomogram"]
    total_points = 0
    for axis in nomogram["axes"]:
        value = expected["first_patient"][axis["variable"]]
        if axis["categorical"]:
            total_points += axis["points"][axis["values"].index(value)]
        else:
            total_points += np.interp(value, axis["values"], axis["points"])
    for scale, expected_survival in zip(nomogram["survival"], expected["survival"], strict=True):
        line = np.polyfit(scale["points"], np.log(-np.log(scale["survival"])), 1)
        assert np.exp(-np.exp(np.polyval(line, total_points))) == approx(expected_survival, rel=1e-5)
    assert nomogram["c_index"] == approx(expected["c_index"][0], abs=1e-4)
    assert nomogram["corrected_c_index"] == approx(expected["c_index"][1], abs=0.004)

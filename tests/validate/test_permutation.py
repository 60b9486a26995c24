from methprog.features.spec import Feature
from methprog.validate.permutation import compute_selection_frequency, summarise_null_counts


def test_null_counts_give_false_discovery_rate_and_p_value():
    row = summarise_null_counts("pmcs", 10, [0, 2, 10, 0])
    assert (row["false_discovery_rate"], row["p_value"]) == (0.3, 0.4)


def test_selection_frequency_counts_folds_with_overlapping_feature():
    feature, overlapping, adjacent = (Feature("region", "", "chr1", start, start + 10, []) for start in (0, 9, 10))
    assert compute_selection_frequency(feature, [[feature], [adjacent, overlapping], [adjacent], []]) == 0.5

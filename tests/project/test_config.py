import pytest

from methprog.errors import InputError
from methprog.project.config import parse_project_config


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"resamplng": {}}, "unknown key 'resamplng'. Did you mean 'resampling'"),
        ({"outcome": {"unit": "month"}}, "outcome.unit: 'month' is not known. Did you mean 'months'"),
        ({"resampling": {"folds": 1}}, "resampling.folds: 1 is not allowed"),
        ({"discovery": [2]}, "discovery.0: 2 should be text"),
        ({"assay": "array"}, "'matrices' is missing"),
        ({"assay": "array", "matrices": ["a"]}, "'reference' is for assay bisulfite, not array"),
        ({"assay": "bisulfite", "matrices": ["a"]}, "'matrices' is for assay array or expression, not bisulfite"),
        ({"scaling": "none"}, "'scaling' is for assay expression, not bisulfite"),
        ({"matrices": ["a"]}, "`assay: array` or `assay: expression`"),
    ],
)
def test_invalid_config_raises_input_error(changes, message):
    with pytest.raises(InputError, match=message):
        parse_project_config({"reference": "a", "samples": "b", "clinical": "c"} | changes)

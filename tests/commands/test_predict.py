import json

import pytest
from support import write_file

from methprog.errors import InputError
from methprog.signature.model import Model


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "newer methprog"),
        ({"cutoff": float("nan")}, "cutoff"),
        ({"features": [{}]}, "'weight' is missing"),
    ],
)
def test_invalid_model_raises_input_error(finished_project, tmp_path, change, message):
    content = json.loads((finished_project / "results/model.json").read_text()) | change
    with pytest.raises(InputError, match=message):
        Model.load(write_file(tmp_path / "model.json", json.dumps(content)))

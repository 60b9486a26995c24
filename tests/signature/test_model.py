import re

import pytest
from support import REFERENCE, write_file

from methprog.io.files import read_json
from methprog.signature.model import Model


def test_format_2_gene_names_with_entrez_ids_match_current_matrices(tmp_path):
    path = REFERENCE / "model_format_2.json"
    text_with_ids = re.sub(r'"GENE(\d+)"', r'"GENE\1|7157"', path.read_text())
    assert text_with_ids != path.read_text()
    assert Model.load(write_file(tmp_path / "model.json", text_with_ids)).to_json() == Model.load(path).to_json()


@pytest.mark.parametrize("version", [1, 2])
def test_released_format_loads_without_loss(version):
    path = REFERENCE / f"model_format_{version}.json"
    assert Model.load(path).to_json() == read_json(path)

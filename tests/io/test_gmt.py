"""Gene sets from GMT."""

import pytest
from support import write_file

from methprog.errors import InputError
from methprog.io.gmt import read_gene_sets


@pytest.mark.parametrize(
    ("text", "message"),
    [("TP53\nKRAS\n", "line 1: .* not GMT"), ("a\tx\tA\na\tx\tB\na\tx\tC\n", "line 3: an earlier set")],
)
def test_invalid_gmt_raises_with_line_number(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_gene_sets(write_file(tmp_path / "a.txt", text))

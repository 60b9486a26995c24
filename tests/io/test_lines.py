"""Properties that the line-oriented readers share."""

import pytest
from hypothesis import given, strategies
from support import write_file

from methprog.errors import InputError
from methprog.io.bed import read_track
from methprog.io.gmt import read_gene_sets


@pytest.mark.parametrize("read_file", [read_track, read_gene_sets])
@given(text=strategies.text('chr1\t\t\t\n ,;"#+-.0123456789gen_', max_size=80))
def test_arbitrary_text_is_read_or_raises_input_error(tmp_path, read_file, text):
    try:
        assert len(read_file(write_file(tmp_path / "a.txt", text)))
    except InputError as error:
        assert "a.txt" in str(error)

"""Text encodings of tables."""

import pytest
from clinical_support import (
    format_outcomes,
    read_table,
)
from hypothesis import given, settings, strategies
from support import write_file

from methprog.io.sheets import read_text_lines


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encoding_changes_no_label(tmp_path, encoding):
    text = format_outcomes((1, 12, 1), (1, 24, 0, "Zürich"), (1, 24, 0, "Besançon"))
    assert read_table(tmp_path, text.encode(encoding)).samples["cohort"].tolist() == ["discovery", "Zürich", "Besançon"]


@settings(derandomize=True)
@given(
    strategies.text(strategies.characters(codec="utf-8", exclude_characters="\0\r\ufeff")),
    strategies.sampled_from(["", "Ã¼", "# coding: cp1252\n", "+/v8", "€"]),
    strategies.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_valid_unicode_is_never_misread(tmp_path, text, prefix, encoding):
    assert "".join(read_text_lines(write_file(tmp_path / "text", (prefix + text).encode(encoding)))) == prefix + text

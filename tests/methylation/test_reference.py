import gzip

import pytest
from hypothesis import given, strategies
from support import write_file

from methprog.errors import InputError
from methprog.methylation import reference
from methprog.methylation.reference import index_reference


@given(
    sequences=strategies.lists(strategies.text("ACGTNcg", max_size=60), max_size=3), width=strategies.integers(1, 20)
)
def test_index_has_every_cpg_across_lines_and_blocks(tmp_path, monkeypatch, sequences, width):
    monkeypatch.setattr(reference, "BLOCK_BYTES", 30 + width)
    contigs = {f"chr{9 + contig_index}": bases for contig_index, bases in enumerate([*sequences, "CG"])}
    records = (
        f">{name} description\r\n"
        + "".join(f"{bases[offset : offset + width]}\r\n" for offset in range(0, len(bases), width))
        for name, bases in reversed(contigs.items())
    )
    index = index_reference(write_file(tmp_path / "genome.fa", "".join(records)))
    assert index.contigs == list(contigs)
    for name, bases in contigs.items():
        assert index.get_positions(name).tolist() == [
            offset for offset in range(len(bases)) if bases[offset : offset + 2].upper() == "CG"
        ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("ACGT", "not a FASTA"),
        (">a\nTTGA", "no CpG"),
        (">1\nCG\n>chr1\nCG", "twice"),
        (gzip.compress(b">a\nCG", mtime=0)[:-6], "truncated"),
    ],
)
def test_invalid_reference_raises_input_error(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        index_reference(write_file(tmp_path / "genome.fa", content))

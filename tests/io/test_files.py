"""Input over a size limit is rejected quickly and in bounded memory."""

import gzip
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from isal import igzip
from support import write_file

from methprog.errors import InputError
from methprog.io import files

MEMORY_CAP = 2 * 2**30
CPU_SECONDS = 30
READERS = f"""
import resource, sys
from pathlib import Path
import numpy as np
from methprog.cohort.samples import read_samples
from methprog.errors import InputError
from methprog.methylation.counting import count_calls
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.reference import index_reference
from methprog.signature.model import Model

resource.setrlimit(resource.RLIMIT_DATA, ({MEMORY_CAP}, {MEMORY_CAP}))
resource.setrlimit(resource.RLIMIT_CPU, ({CPU_SECONDS}, {CPU_SECONDS}))
index = CpgIndex.from_positions({{"1": np.array([10])}})
readers = {{
    "calls": lambda path: count_calls([path], index),
    "sheet": lambda path: read_samples(path, path.parent, default_kit="wgbs", default_calls_format="auto"),
    "fasta": index_reference,
    "model": Model.load,
}}
try:
    readers[sys.argv[1]](Path(sys.argv[2]))
except InputError as error:
    print(error)
"""
FIRST_ROW = b"1\t11\t11\t100\t1\t0\n"


def build_oversized_gzip(start, repeated):
    """Return a few MB that decompress to 4 GB."""
    return gzip.compress(start) + gzip.compress(repeated * (2**24 // len(repeated))) * 256


def format_numbered_lines(template):
    return "".join(map(template.format, range(250_000))).encode()


def test_excessive_compression_ratio_raises_input_error(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_UNCHECKED_BYTES", 0)
    valid_content = np.random.default_rng(0).choice(list(b"ACGT"), 10**6).astype(np.uint8).tobytes()
    with files.open_input(write_file(tmp_path / "valid.gz", igzip.compress(valid_content))) as stream:
        assert stream.read() == valid_content
    with pytest.raises(InputError, match=r"flat\.gz: its compression ratio is over"):  # noqa: SIM117
        with files.open_input(write_file(tmp_path / "flat.gz", igzip.compress(b"N" * 10**7))) as stream:
            stream.read()


def read_rejected_file(reader, path):
    process = subprocess.run([sys.executable, "-c", READERS, reader, path], capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr[-1000:]
    assert path.name in process.stdout
    return process.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reader", "build_content", "message"),
    [
        ("calls", lambda: build_oversized_gzip(FIRST_ROW, b"\n"), "compression ratio"),
        ("calls", lambda: build_oversized_gzip(FIRST_ROW, b"1"), "a line is over the limit"),
        ("calls", lambda: format_numbered_lines("c{}\t11\t11\t100\t1\t0\n"), "contigs, which is the limit"),
        ("calls", lambda: np.random.default_rng(0).bytes(10**6), "not UTF-8"),
        ("sheet", lambda: build_oversized_gzip(b"sample,calls\n", b"ab,cd\n"), "too long"),
        ("sheet", lambda: b"sample,calls\n" + b"ab,cd\n" * 2**21, "past the limit"),
        ("sheet", lambda: build_oversized_gzip(b"", b"ab,"), "too long"),
        ("sheet", lambda: build_oversized_gzip(b"", b"ab," * 2**20 + b"\n"), "too long"),
        ("fasta", lambda: build_oversized_gzip(b">1\n", b"CG"), "compression ratio"),
        ("fasta", lambda: format_numbered_lines(">c{}\nACGT\n"), "contigs, which is the limit"),
        ("model", lambda: build_oversized_gzip(b"[", b"{},"), "not a model"),
    ],
)
def test_oversized_or_binary_file_is_rejected(tmp_path, reader, build_content, message):
    assert message in read_rejected_file(reader, write_file(tmp_path / "input", build_content()))


@pytest.mark.slow
def test_workbook_over_decompressed_size_limit_is_rejected(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "input.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * (2**27 + 1))
    assert "past the limit" in read_rejected_file("sheet", path)

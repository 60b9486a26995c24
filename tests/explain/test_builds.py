import numpy as np
import pandas as pd
import pytest
from support import write_file

from methprog.errors import InputError
from methprog.explain import builds
from methprog.methylation.cpg_index import CpgIndex

INDEX = CpgIndex.from_positions({"chr1": np.arange(0, 20_000, 50), "chr2": np.arange(0, 20_000, 50)})


@pytest.mark.parametrize(
    ("name", "header", "build"),
    [
        ("islands_hg19.bed", "", "hg19"),
        ("Homo_sapiens.GRCh38.110.gtf", "", "hg38"),
        ("a.gtf", "#!genome-build GRCh37.p13\n", "hg19"),
        ("a.gtf", "##description: annotation of the human genome (GRCh38), version 44, mapped to GRCh37\n", "hg19"),
        ("gencode.v44lift37.annotation.gtf", "", "hg19"),
        ("peaks_hg19ToHg38.bed", "", "hg38"),
        ("peaks.hg19.hg38.bed", "", "unknown"),
        ("a.bed", "track name=a db=mm10\n", "mm10"),
        ("chg19x.bed", "", "unknown"),
    ],
)
def test_build_is_read_from_header_or_name(tmp_path, name, header, build):
    assert builds.find_stated_build(write_file(tmp_path / name, header + "chr1\t1\t2\n")) == build


def test_different_stated_build_is_reported():
    assert not list(builds.iter_build_problems([("a", "hg38"), ("b", "unknown")], "GRCh38"))
    assert "b: this is for genome build hg19" in next(builds.iter_build_problems([("b", "GRCh37")], "hg38"))
    assert "unlike a (hg38)" in next(builds.iter_build_problems([("a", "hg38"), ("b", "hg19")], "unknown"))


@pytest.mark.parametrize(
    ("chrom", "start", "message"), [("1", 30_000, "another genome build"), ("scaffold", 1, "none of its contigs")]
)
def test_interval_outside_genome_raises_input_error(tmp_path, chrom, start, message):
    intervals = pd.DataFrame({"chrom": [chrom], "start": start})
    with pytest.raises(InputError, match=message):
        builds.require_on_genome(tmp_path, intervals, INDEX, is_whole_genome=True)


def test_markers_off_cpgs_raise_input_error(tmp_path):
    markers = pd.DataFrame({"chrom": "1", "start": np.arange(0, 5000, 50)})
    builds.require_markers_on_cpgs(tmp_path, markers, INDEX)
    with pytest.raises(InputError, match="only 0% of its markers"):
        builds.require_markers_on_cpgs(tmp_path, markers.assign(start=markers["start"] + 1), INDEX)

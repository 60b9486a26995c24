import io

import numpy as np
import pytest
from support import write_file

from methprog.errors import InputError
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.export import parse_region_sites, write_matrix
from methprog.methylation.importing import import_counts
from methprog.methylation.methylome import Methylome
from methprog.methylation.store import Store

SMALL_INDEX = CpgIndex.from_positions({"chr1": np.array([4, 10]), "chr2": np.array([0])})


def test_export_writes_levels_of_selected_regions(tmp_path):
    store = Store.from_index(tmp_path, SMALL_INDEX)
    methylome = Methylome(SMALL_INDEX, {"=a": import_counts(store, np.array([[1, 0, 9], [2, 1, 0]]))})
    bed = write_file(tmp_path / "regions.bed", "track name=x\nchr2\t0\t1\n1\t4\t5\n")
    out = io.BytesIO()
    write_matrix(out, methylome, parse_region_sites(SMALL_INDEX, [str(bed), "chr1:5-11"]), "level", 2)
    assert out.getvalue() == b"chrom\tpos\t'=a\nchr1\t5\t0.3333\nchr1\t11\tNA\nchr2\t1\t1\n"
    with pytest.raises(InputError, match="no contig 'chr7'"):
        parse_region_sites(SMALL_INDEX, ["chr7"])

import numpy as np
import pandas as pd
import pytest
import zarr
from support import write_file

from methprog.errors import InputError
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.importing import import_calls, import_counts
from methprog.methylation.methylome import Methylome
from methprog.methylation.store import CHUNK_SITES, Store

SMALL_INDEX = CpgIndex.from_positions({"chr1": np.array([4, 10]), "chr2": np.array([0])})


def test_counts_of_any_depth_round_trip_and_open_in_zarr(tmp_path):
    site_count = 2 * CHUNK_SITES + 5
    store = Store.from_index(tmp_path, CpgIndex.from_positions({"chr1": np.arange(site_count) * 2}))
    counts = np.random.default_rng(1).integers(0, [[[200]], [[60_000]], [[5_000_000]]], (3, 2, site_count))
    counts[0, :, :CHUNK_SITES] = 0
    array_paths = {name: import_counts(store, block) for name, block in zip("abc", counts, strict=True)}
    methylome = Methylome(store.index, array_paths)
    assert (
        np.concatenate([block.copy() for _, block in methylome.iter_blocks(range(3, site_count), 50_000)], axis=2)
        == counts[:, :, 3:]
    ).all()
    assert (methylome.counts_at(np.array([site_count - 1, 7, -1])) == counts[:, :, [-1, 7, 0]] * [1, 1, 0]).all()
    for array_path, expected in zip(array_paths.values(), counts, strict=True):
        assert (zarr.open_array(array_path, mode="r")[:] == expected).all()


def test_store_key_depends_on_content_and_reference(tmp_path):
    store = Store.from_index(tmp_path, SMALL_INDEX)
    other = Store.from_index(tmp_path, CpgIndex.from_positions({"chr1": np.array([4])}))
    path = write_file(tmp_path / "a.cov", "chr1\t5\t5\t50\t1\t1\n")
    array_path = import_calls(store, [path])
    assert import_calls(store, [write_file(tmp_path / "renamed.cov", path.read_text())]) == array_path
    assert import_calls(other, [path]).name != array_path.name
    assert import_calls(store, [write_file(path, "chr1\t5\t5\t50\t2\t2\n")]) != array_path


def test_lanes_are_added(tmp_path):
    store = Store.from_index(tmp_path, SMALL_INDEX)
    lanes = [
        write_file(tmp_path / "a", "chr1\t5\t5\t50\t1\t1\n"),
        write_file(tmp_path / "b", "chr1\t4\t6\t100\t7\t0\n"),
    ]
    assert Methylome(SMALL_INDEX, {"s": import_calls(store, lanes)}).counts_at(np.array([0])).ravel().tolist() == [8, 1]


@pytest.mark.parametrize(
    "corrupt_bytes", [lambda content: content[:-3], lambda content: b"\xff" + content[1:], lambda _: b""]
)
def test_corrupt_sample_array_raises_input_error(tmp_path, corrupt_bytes):
    array_path = import_counts(Store.from_index(tmp_path, SMALL_INDEX), np.ones((2, 3)))
    write_file(array_path / "c/0/0", corrupt_bytes((array_path / "c/0/0").read_bytes()))
    with pytest.raises(InputError, match="corrupt sample array"):
        Methylome(SMALL_INDEX, {"s": array_path}).counts_at(np.arange(3))


def test_real_counts_compress_below_twelve_bits_per_cpg(real_data, tmp_path):
    table = pd.read_csv(real_data / "methylation/imr90_wgbs_chr22_hg18.tsv.gz", sep="\t")
    store = Store.from_index(tmp_path, CpgIndex.from_positions({"chr22": table["pos"].to_numpy()}))
    for replicate in ("r1", "r2"):
        methylated = table[f"{replicate}.meth"]
        depth = table[f"{replicate}.cov"]
        size = (import_counts(store, np.array([methylated, depth - methylated])) / "c/0/0").stat().st_size
        print(f"{size / len(table):.2f} bytes a CpG")
        assert size < 1.5 * len(table)

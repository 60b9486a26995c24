import numpy as np
import pytest
from support import write_file

from methprog.errors import InputError
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.mask import find_masked_sites

INDEX = CpgIndex.from_positions({"chr1": np.array([2, 8, 14, 20])})


@pytest.mark.parametrize(
    "text",
    [
        "track x\n1\t3\t4\nchr1\t10\t14\nchr1 20 21\n",
        '\ufeffVariants\r\n"Chrom";"Start";"End"\r\n"1";3;4\r\n;;\r\n"1";20;21\r\n',
        "##fileformat=VCFv4.2\n#CHROM\n1\t4\t.\tG\tA\n1\t19\t.\tAAC\tA\n",
        "#CHROM\tPOS\tID\tREF\n1\t4\t77\tG\n1\t 19\t78\tAAC\n",
    ],
)
@pytest.mark.config_key("mask")
def test_mask_selects_overlapping_cpgs(tmp_path, text):
    assert find_masked_sites(write_file(tmp_path / "mask", text), INDEX).tolist() == [0, 3]


def test_mask_of_1_based_positions_raises_input_error(tmp_path):
    with pytest.raises(InputError, match="subtract 1 from each start"):
        find_masked_sites(write_file(tmp_path / "mask", "1\t4\t4\n1\t21\t21\n"), INDEX)

import numpy as np
import pandas as pd
import pytest

from methprog.errors import InputError
from methprog.features.matrix import FeatureMatrix

LEVELS = pd.DataFrame([[0.1, 0.2, 0.3], [0.4, 0.5, np.nan]], ["a", "b"], ["chr10:5", "chr2:900", "chr2:70"])
POSITIONS = pd.DataFrame({"chrom": ["chr2", "chr2", "chr10"], "pos": [70, 900, 5]}, ["cg3", "cg2", "cg1"])
GENES = pd.DataFrame([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]], [7, 8, 9], ["tp53", "MYC"])


@pytest.mark.parametrize(
    "arguments",
    [
        [LEVELS],
        [LEVELS.set_axis(pd.MultiIndex.from_frame(POSITIONS[::-1]), axis=1)],
        [LEVELS.set_axis(["cg1", "cg2", "cg3"], axis=1), POSITIONS],
    ],
)
def test_cpgs_are_sorted_into_genome_order(arguments):
    matrix = FeatureMatrix.from_cpgs(*arguments)
    assert list(matrix.feature_table["name"]) == ["chr2:70", "chr2:900", "chr10:5"]
    assert matrix.assay_context.index.positions.tolist() == [69, 899, 4]
    np.testing.assert_array_equal(matrix.values, LEVELS.to_numpy()[:, ::-1])


@pytest.mark.parametrize(
    ("levels", "message"),
    [
        (LEVELS * 100, "column chr10:5 of sample a is 10.0, but a level is from 0 to 1"),
        (LEVELS.fillna(np.inf), "column chr2:70 of sample b is inf"),
        (LEVELS.reset_index(), "only numbers"),
        (LEVELS[:0], "shape"),
        (LEVELS.set_axis(["a", "a"]), "sample a is listed twice"),
        (LEVELS.rename(columns={"chr10:5": "cg1"}), "no valid position for the columns cg1"),
        (LEVELS.rename(columns={"chr10:5": "chr10:0"}), "no valid position"),
        (LEVELS.rename(columns={"chr10:5": "2:70"}), "same position"),
    ],
)
def test_invalid_levels_raise_input_error(levels, message):
    with pytest.raises(InputError, match=message):
        FeatureMatrix.from_cpgs(levels)


def test_genes_are_normalised_and_sorted():
    matrix = FeatureMatrix.from_genes(GENES, gene_list=["Tp53"])
    assert list(matrix.sample_ids) == ["7", "8", "9"]
    assert matrix.assay_context.gene_list == ["TP53"]
    np.testing.assert_array_equal(matrix.get_values(["TP53", "EGFR", "MYC"])[0], [1, np.nan, 2])
    with pytest.raises(InputError, match="gene MYC is listed twice"):
        FeatureMatrix.from_genes(GENES.assign(myc=1))


def test_selecting_samples_drops_other_samples_from_groups():
    matrix = FeatureMatrix.from_genes(GENES, groups=pd.Series([True, False, True], GENES.index))
    subset = matrix.select_samples([9, 8])
    assert subset.values.tolist() == subset.unscaled_values.to_numpy().tolist() == [[6, 5], [4, 3]]
    assert subset.assay_context.groups.to_dict() == {"8": False, "9": True}
    with pytest.raises(InputError, match="no sample 10"):
        matrix.select_samples([10])


def test_non_boolean_groups_raise_input_error():
    with pytest.raises(InputError, match=r"True and False.*tumour"):
        FeatureMatrix.from_genes(GENES, groups=pd.Series(["tumour", "normal", "tumour"], GENES.index))

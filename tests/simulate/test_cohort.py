import numpy as np
import pandas as pd
from pytest import approx
from support import REPOSITORY

from methprog.files import EXAMPLE_DIRECTORY
from methprog.io.files import format_table
from methprog.methylation.levels import compute_site_levels
from methprog.simulate.cohort import Cohort
from methprog.simulate.design import EXAMPLE, Design
from methprog.simulate.writing import build_sample_sheet


def test_bundled_sheets_match_example_cohort():
    cohort = Cohort(EXAMPLE)
    assert (REPOSITORY / "config/clinical.tsv").read_text() == format_table(cohort.clinical)
    assert (REPOSITORY / "config/samples.tsv").read_text() == format_table(
        build_sample_sheet(cohort, EXAMPLE_DIRECTORY)
    )


def test_spacing_depth_and_levels_follow_real_counts(real_data):
    real = pd.read_csv(real_data / "methylation/imr90_wgbs_chr22_hg18.tsv.gz", sep="\t")
    depth = real["r1.cov"] + real["r2.cov"]
    level = ((real["r1.meth"] + real["r2.meth"]) / depth).where(depth >= 15)
    cohort = Cohort(Design(cpgs=200_000, missing=0))
    counts = cohort.draw_counts(0)
    quartiles = [0.25, 0.5, 0.75]
    simulated = pd.Series(compute_site_levels(counts[None], 15)[0])
    assert np.quantile(np.diff(cohort.genome.index.get_positions("chr1")), quartiles) == approx(
        real["pos"].diff().quantile(quartiles), rel=0.1
    )
    assert np.quantile(counts.sum(axis=0) / counts.sum(axis=0).mean(), quartiles) == approx(
        (depth / depth.mean()).quantile(quartiles), abs=0.08
    )
    assert simulated.quantile(quartiles).tolist() == approx(level.quantile(quartiles), abs=0.08)
    assert simulated.autocorr() == approx(level.autocorr(), abs=0.2)

import pandas as pd
import pytest
from support import read_tsv, write_file


@pytest.mark.slow
def test_real_glioma_arrays_validate_in_other_source_sites(real_data, empty_project):
    clinical = pd.read_csv(real_data / "methylation/tcga_glioma/clinical.tsv.gz", sep="\t", dtype=str)
    clinical["cohort"] = (
        clinical["site"].isin(sorted(set(clinical["site"]))[::2]).map({True: "discovery", False: "others"})
    )
    write_file(empty_project / "config/clinical.tsv", clinical.to_csv(sep="\t", index=False))
    write_file(empty_project / "config/config.yaml", "{assay: array, features: cpgs, clinical: config/clinical.tsv}")
    empty_project.update_config(
        matrices=[str(real_data / "methylation/tcga_glioma/beta_all_hg19.tsv.gz")],
        outcome={"time": "os_months", "event": "os_event", "unit": "months"},
        columns={"centre": "site"},
        resampling={"folds": 0, "permutations": 20},
        steps={"forest": {"trees": 200}, "lasso": {"repeats": 3}},
    )
    empty_project.build_tables()
    metrics = read_tsv(empty_project / "results/metrics.tsv").query("score == 'signature' and kind == 'external'")
    assert metrics.set_index("metric")["estimate"]["c_index"] > 0.7
    # Source sites differ in disease, so permutation within sites retains most of the hits.
    assert read_tsv(empty_project / "results/tables/permutations.tsv")["false_discovery_rate"].item() > 0.7

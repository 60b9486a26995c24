"""The job that collects a role's samples in the store into one manifest, and applies the QC thresholds."""

import logging
from pathlib import Path

import pandas as pd

from methprog.assays import get_assay
from methprog.config.fit_job_types import QualityJobConfig
from methprog.io.files import read_json, write_json
from methprog.methylation.distribution import learn_panel
from methprog.methylation.methylome import Methylome
from methprog.methylation.qc import assess_samples, tabulate_read_curves
from methprog.methylation.store import SampleArray

log = logging.getLogger(__name__)


def check_quality(config: QualityJobConfig, records: list[Path], manifest: Path) -> None:
    """Write the `manifest` of the samples in the import `records`. Training samples also define the QC panel."""
    import_records = [read_json(path) for path in records]
    store_directory = import_records[0]["store"]
    array_names = dict(sorted(item for record in import_records for item in record["units"].items()))
    cohorts = {sample_id: cohort for cohort, sample_ids in config.samples_by_cohort.items() for sample_id in sample_ids}
    summaries = {
        sample_id: SampleArray(Path(store_directory) / name).metadata for sample_id, name in array_names.items()
    }
    has_read_counts = get_assay(config.assay).capabilities.has_read_counts
    qc_table = assess_samples(summaries, cohorts, config.qc, has_read_counts)
    content = {"store": store_directory, "units": array_names, "qc_thresholds": config.qc.to_dict()}
    if config.is_training:
        methylome = Methylome.from_manifest(content)
        is_passing = (qc_table["failure"] == "").to_numpy()
        if panel := learn_panel(methylome.index, methylome.counts_at, is_passing, has_read_counts):
            content["qc_panel"] = panel.to_json()
            panel_levels = panel.read_levels(methylome.index, methylome.counts_at)
            panel_failures = pd.Series([panel.find_failure(levels) or "" for levels in panel_levels])
            qc_table["failure"] = qc_table["failure"].mask(is_passing, panel_failures)
            qc_table["excluded"] = (qc_table["failure"] != "") & config.qc.exclude
    _report_failures(qc_table)
    write_json(
        manifest, content | {"qc": qc_table.to_dict("list"), "curves": tabulate_read_curves(summaries).to_dict("list")}
    )


def _report_failures(qc_table: pd.DataFrame) -> None:
    for row in qc_table.itertuples():
        if row.failure:
            action = "excluded" if row.excluded else "kept"
            log.warning("Sample %s fails QC and is %s: %s.", row.sample, action, row.failure)
        if row.missing_chromosomes:
            log.warning("Sample %s lacks %s.", row.sample, row.missing_chromosomes)

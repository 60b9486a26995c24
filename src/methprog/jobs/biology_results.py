"""The results that the biology jobs accumulate, and the files that they are written to."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from methprog.errors import NotEstimableError
from methprog.explain.associations import compute_associations
from methprog.io.files import read_json, write_table
from methprog.project.publishing import publish_directory
from methprog.result_schemas import TABLE_SCHEMAS
from methprog.result_schemas import biology as schemas
from methprog.result_schemas.base import TableSchema
from methprog.results import BiologyResultSet
from methprog.validate.description import compute_association
from methprog.validate.estimates import try_estimate

CELL_FRACTIONS = "cell fractions"
SCORE_TRAITS = ("score", "high risk")

log = logging.getLogger(__name__)


class BiologyResults(BiologyResultSet):
    def append_table(self, schema: TableSchema, table: pd.DataFrame) -> None:
        """Append the rows of `table` to the table of `schema`."""
        self.add_rows(schema, table.to_dict("records"))

    def merge_file(self, path: Path) -> None:
        """Add the summary and the result tables of the work file `path`, but not its intermediate tables."""
        partial_results = BiologyResultSet.from_file(path)
        self.merge_summary(partial_results.summary)
        for name, table in partial_results.tables.items():
            if name in TABLE_SCHEMAS:
                self.append_table(TABLE_SCHEMAS[name], table)

    def add_note(self, section: str, subject: str, note: str) -> None:
        """Log `note`, and add it to `section` of the report."""
        log.info("%s: %s", subject, note)
        self.add_rows(schemas.BIOLOGY_NOTES, [{"section": section, "subject": subject, "note": note}])

    @contextmanager
    def catch_not_estimable(self, section: str, subject: str) -> Iterator[None]:
        """Convert a NotEstimableError into a note on `subject` in `section`."""
        log.info("Working on %s: %s", section, subject)
        try:
            yield
        except NotEstimableError as error:
            self.add_note(section, subject, f"not estimable: {error}")

    def add_measures(self, method: str, measures: pd.DataFrame) -> None:
        """Add the non-missing values of `measures` (samples by measures) to immune_scores."""
        values = measures.rename_axis(index="sample", columns="measure").stack().dropna().rename("value")
        rows = values.reset_index().assign(method=method)
        self.append_table(schemas.IMMUNE_SCORES, rows[schemas.IMMUNE_SCORES.column_names])

    def add_fractions(self, subject: str, table: pd.DataFrame, cell_types: list[str]) -> None:
        """Add a deconvolution's `table`, indexed by sample. Only samples without a note become measures."""
        self.append_table(schemas.CELL_FRACTIONS, table.rename_axis("sample").reset_index())
        usable = table[table["note"] == ""]
        if len(usable):
            median_correlation = usable["correlation"].median()
            self.add_note(
                "immune",
                subject,
                f"estimated in {len(usable)} samples, with a median r of {median_correlation:.2f} between fit and data",
            )
        for note, count in table["note"].drop(usable.index).value_counts().items():
            self.add_note("immune", f"{subject}, {count} of {len(table)} samples", str(note))
        self.add_measures(CELL_FRACTIONS, usable[cell_types])

    def add_associations(self, traits: pd.DataFrame, patients: pd.DataFrame) -> None:
        """Test every measure against each column of `traits`. `patients` has cohort and high, by sample."""
        test = partial(try_estimate, compute_association)
        for method, rows in self[schemas.IMMUNE_SCORES].groupby("method", sort=False):
            measures = rows.pivot(index="sample", columns="measure", values="value")[rows["measure"].unique()]
            table = compute_associations(measures, traits, patients["cohort"], test).assign(method=method)
            self.append_table(schemas.IMMUNE_ASSOCIATIONS, table[schemas.IMMUNE_ASSOCIATIONS.column_names])
            self.append_table(schemas.IMMUNE_VALUES, rows.join(patients[["cohort", "high"]], "sample", "inner"))

    def require_prognostic_score(self, validation: Path) -> None:
        """Remove the p-values of comparisons with the score, unless the work file `validation` shows it is prognostic.

        A score is a function of the molecular data, so whatever is correlated with its features differs between its
        groups even if the outcome is noise. Testing in this fixed sequence keeps that from being a discovery.
        """
        self.summary.is_score_prognostic = read_json(validation)["summary"]["conclusion"]["status"] == "evidence"
        if self.summary.is_score_prognostic:
            return
        for schema in (schemas.DMRS, schemas.GSEA, schemas.IMMUNE_ASSOCIATIONS):
            table = self[schema]
            if len(table):
                rows = table["variable"].isin(SCORE_TRAITS) if "variable" in table else table.index
                table.loc[rows, table.columns.intersection(["p_value", "q_value", "family_p_value"])] = np.nan

    def write_results(
        self, reference_labels: dict[str, str], work_file: Path, enrichment_file: Path, output_directory: Path
    ) -> None:
        """Write enrichment.tsv, every other published table in `output_directory`, and the report's `work_file`."""
        self.summary.biology = {"files": reference_labels}
        write_table(enrichment_file, self[schemas.ENRICHMENT])
        with publish_directory(output_directory) as staging_directory:
            for name, table in self.tables.items():
                relative_path = TABLE_SCHEMAS[name].relative_path
                if relative_path is not None and name != schemas.ENRICHMENT.name:
                    write_table(staging_directory / Path(relative_path).name, table)
        self.write_file(work_file)

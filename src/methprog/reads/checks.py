"""The checks of a user's alignments that run before any job."""

from pathlib import Path

from methprog.config.assay_types import IgnoredBasesConfig
from methprog.reads.alignments import check_alignments, require_identifiable_mates
from methprog.reads.chemistry import require_bisulfite_alignments


def check_alignment_input(
    path: Path, extractor: str = "builtin", fasta: Path | None = None, ignore: IgnoredBasesConfig | None = None
) -> None:
    """Raise InputError if `extractor` cannot count the BAM or CRAM at `path`.

    `fasta` decodes a CRAM, and `ignore` is the config's `reads.ignore`.
    """
    check_alignments(path, from_bismark=extractor == "bismark")
    require_bisulfite_alignments(path, fasta)
    if ignore is not None:
        require_identifiable_mates(path, ignore)

import hashlib

import pytest
import yaml
from support import build_config, write_file

from methprog.errors import InputError
from methprog.project.references import check_references, is_biology_enabled, list_references

BED = "chr1\t10\t20\n"
GMT = "set\tdescription\tTP53\tMYC\n"
IPS_GENES = "GENE\tNAME\tCLASS\tWEIGHT\n" + "".join(
    f"G{name}\t{name}\t{name}\t1\n" for name in ("MHC", "CP", "EC", "SC")
)


@pytest.mark.config_key(
    "references.genes",
    "references.tracks",
    "references.gene_sets",
    "references.motifs",
    "references.genome",
    "references.cell_signature",
    "references.mcp_counter",
    "references.estimate",
    "references.estimate_genes",
    "references.immunophenoscore",
)
@pytest.mark.parametrize(
    ("assay", "key", "text"),
    [
        ("bisulfite", "genes", "chrom\tstart\tend\tstrand\tgene_name\nchr1\t5000\t9000\t+\tTP53\n"),
        ("bisulfite", "tracks", BED),
        ("bisulfite", "gene_sets", GMT),
        ("bisulfite", "motifs", ">M1 name\n" + "".join(f"{base} [ 9 1 2 3 4 5 ]\n" for base in "ACGT")),
        ("array", "genome", ">chr1\nACGT\n"),
        ("expression", "cell_signature", "gene\tT\tB\n" + "".join(f"G{i}\t{i}\t{i * i % 7}\n" for i in range(1, 30))),
        ("expression", "mcp_counter", "HUGO symbols\tCell population\nCD3E\tT cells\n"),
        ("expression", "estimate", "StromalSignature\tx\tDCN\nImmuneSignature\tx\tCD3E\n"),
        ("expression", "estimate_genes", "EntrezID\tGeneSymbol\n1\tA1BG\n"),
        ("expression", "immunophenoscore", IPS_GENES),
    ],
    ids=lambda value: value if value.isidentifier() else "",
)
def test_reference_is_listed_and_parsed(tmp_path, assay, key, text):
    source = {"name": "reference.txt"} if key in ("tracks", "gene_sets") else "reference.txt"
    config = build_config(assay=assay, references={key: source})
    write_file(tmp_path / "reference.txt", text)
    assert [(reference.key, reference.path) for reference in list_references(config, tmp_path)] == [
        (key, "reference.txt")
    ]
    check_references(config, tmp_path)
    write_file(tmp_path / "reference.txt", "invalid content\n")
    with pytest.raises(InputError, match=r"reference\.txt"):
        check_references(config, tmp_path)


@pytest.mark.config_key("biology.run")
def test_biology_run_overrides_presence_of_references(tmp_path):
    references = {"tracks": {"islands": "islands.bed"}}
    assert not is_biology_enabled(build_config())
    assert is_biology_enabled(build_config(biology={"run": True}))
    assert is_biology_enabled(build_config(references=references))
    assert list_references(build_config(references=references, biology={"run": False}), tmp_path) == []


@pytest.mark.config_key("downloads.cache", "downloads.catalogue")
def test_catalogue_entry_resolves_to_file_in_cache(tmp_path):
    entry = {
        "use": "tracks",
        "about": "CpG islands",
        "source": "test",
        "licence": "CC0-1.0",
        "build": "hg19",
        "url": "https://example.invalid/islands.bed",
        "checksum": f"sha256:{hashlib.sha256(BED.encode()).hexdigest()}",
    }
    write_file(tmp_path / "catalogue.yaml", yaml.safe_dump({"test-islands": entry}))
    references = {"tracks": {"islands": "test-islands"}}
    (unresolved,) = list_references(build_config(references=references), tmp_path)
    assert unresolved.entry is None
    config = build_config(references=references, downloads={"catalogue": "catalogue.yaml", "cache": "shared-cache"})
    (resolved,) = list_references(config, tmp_path)
    assert (resolved.entry, resolved.build) == ("test-islands", "hg19")
    assert resolved.path.startswith("shared-cache/")
    write_file(tmp_path / resolved.path, BED)
    assert check_references(config, tmp_path) == []

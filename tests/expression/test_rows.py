"""The rows and columns of simulated files, in the layouts that tools write."""

import numpy as np
import pandas as pd
import pytest
from expression_support import (
    ANNOTATION,
    read_labelled_table,
    simulate_logs,
)
from support import write_file

from methprog.assays.expression import read_configured_profiles
from methprog.config.assay_types import ExpressionConfig
from methprog.errors import InputError
from methprog.expression.genes import read_annotations, read_gene_list
from methprog.expression.profiles import read_profile, read_profiles
from methprog.project.inputs import load_project

STAR_TALLIES = "".join(f"N_{name}\t900\t900\t900\n" for name in ("unmapped", "multimapping", "noFeature", "ambiguous"))
GDC_HEADER = (
    "# gene-model: GENCODE v36\ngene_id\tgene_name\tgene_type\tunstranded\tstranded_first\tstranded_second"
    "\ttpm_unstranded\tfpkm_unstranded\nN_unmapped\t\t\t9\t9\t9\t\t\n"
)
SALMON_HEADER = "Name\tLength\tEffectiveLength\tTPM\tNumReads\n"
SALMON = SALMON_HEADER + "ENST1.1\t1000\t800\t1\t10\nENST2.1\t2000\t1800\t2\t20\nENST3.2\t500\t300\t7\t70\n"
RSEM_VALUES = "length\teffective_length\texpected_count\tTPM\tFPKM"
# Each has 30 reads of ALB and 70 of MYC in sample S1.
COUNT_FILES = {
    "S1/quant.sf": SALMON,
    "S1/quant.genes.sf": SALMON_HEADER + "ENSG1.4\t1500\t1300\t3\t30\nENSG2.1\t500\t300\t7\t70\n",
    "S1/abundance.tsv": "target_id\tlength\teff_length\test_counts\ttpm\n"
    "ENST8.1|ENSG8.1|-|-|ALB-201|ALB|900|protein_coding|\t900\t700\t30\t3\nENST3.2\t500\t300\t70\t7\n",
    "S1.genes.results": f"gene_id\ttranscript_id(s)\t{RSEM_VALUES}\n"
    "ENSG1.4\ta,b,c,d,e,f,g,h,i\t1500\t1300\t30.00\t3\t2\nENSG2.1\tj\t500\t300\t70.00\t7\t6\n",
    "S1.isoforms.results": f"transcript_id\tgene_id\t{RSEM_VALUES}\tIsoPct\nt1\tENSG1.4\t900\t700\t10\t1\t1\t33\n"
    "t2\tENSG1.4\t900\t700\t20\t2\t2\t67\nt3\tENSG2.1\t500\t300\t70\t7\t6\t100\n",
    "S1.ReadsPerGene.out.tab": STAR_TALLIES + "ENSG1.4\t30\t14\t16\nENSG2.1\t70\t38\t33\n",
    "S1ReadsPerGene.out.tab": STAR_TALLIES + "ENSG1.4\t28\t1\t30\nENSG2.1\t75\t9\t70\n",
    "S1/ReadsPerGene.out.tab": STAR_TALLIES + "ENSG1.4\t28\t30\t1\nENSG2.1\t75\t70\t9\n",
    "S1.rna_seq.augmented_star_gene_counts.tsv": GDC_HEADER + "ENSG1.4\tALB\tx\t25\t1\t30\t3\t2\n"
    "ENSG2.1\tMYC\tx\t72\t3\t70\t7\t6\n",
    "S1.htseq.counts.gz": "ENSG1.4\t30\nENSG2.1\t70\n__no_feature\t5\n",
    "S1.txt": "ENSG1.4\tALB\t30\nENSG2.1\tMYC\t70\n__no_feature\t\t5\n",
    "counts.txt": '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "genes.gtf"\n'
    "Geneid\tChr\tStart\tEnd\tStrand\tLength\tbams/S1.sorted.bam\n"
    "ALB\t4;4;4;4;4\t1;3;5;7;9\t2;4;6;8;10\t+;+;+;+;+\t1500\t30\nMYC\t8;8\t1;3\t2;4\t+;+\t500\t70\n",
    "vendor.csv": "gene,S1_FPKM,S1_count\nALB,2.5,30\nMYC,6.5,70\n",
}


@pytest.fixture
def annotation(tmp_path):
    return read_annotations([write_file(tmp_path / "genes.tsv", ANNOTATION)])


@pytest.mark.parametrize("name", COUNT_FILES)
def test_quantifier_file_gives_counts_of_one_sample(tmp_path, annotation, name):
    profile = read_profile(write_file(tmp_path / name, COUNT_FILES[name]), annotation=annotation)
    assert profile.scale == "counts"
    assert profile.values.to_dict("index") == {"S1": {"ALB": 30, "MYC": 70}}
    assert "S1" not in profile.name


def test_linear_scale_selects_tpm_and_adds_transcripts(tmp_path, annotation):
    profile = read_profile(write_file(tmp_path / "S1/quant.sf", SALMON), "linear", annotation)
    assert profile.values.to_dict("index") == {"S1": {"ALB": 2, "MYC": 3}}
    with pytest.raises(InputError, match="STAR file holds read counts"):
        read_profile(write_file(tmp_path / "S1.tab", COUNT_FILES["S1.ReadsPerGene.out.tab"]), "linear")


def test_gene_length_is_weighted_by_transcript_abundance(tmp_path, annotation):
    profile = read_profile(write_file(tmp_path / "S1/quant.sf", SALMON), annotation=annotation)
    assert profile.lengths.to_dict() == pytest.approx({"ALB": 1500, "MYC": 500})


def test_gtf_maps_transcripts_to_genes(tmp_path):
    gtf_text = "".join(
        f'1\tx\texon\t1\t900\t.\t+\t.\tgene_id "{gene}"; transcript_id "ENST{index}.9"; gene_name "{gene}";\n'
        for index, gene in enumerate(["ALB", "ALB", "MYC"], 1)
    )
    annotation = read_annotations([write_file(tmp_path / "genes.gtf", gtf_text)])
    profile = read_profile(write_file(tmp_path / "S1/quant.sf", SALMON), annotation=annotation)
    assert profile.values.loc["S1"].to_dict() == {"ALB": 30, "MYC": 70}


def test_sample_files_join_into_one_cohort(tmp_path, annotation):
    paths = [write_file(tmp_path / f"{name}/quant.sf", SALMON.replace("\t70", f"\t{name[1]}")) for name in ("S2", "S1")]
    (profile,) = read_profiles(paths, annotation=annotation)
    assert list(profile.values["MYC"].items()) == [("S2", 2), ("S1", 1)]
    with pytest.raises(InputError, match="Two files give the sample name S2"):
        read_profiles([paths[0], paths[0]])


@pytest.mark.parametrize("name", ["ENTREZID", "NCBI gene ID", "Gene start (bp)", "gc_content", "baseMean", "width"])
def test_named_annotation_column_is_not_sample(tmp_path, name):
    logs = simulate_logs()
    profile = read_labelled_table(tmp_path, logs.assign(**{name: np.arange(300) + 1000}))
    assert (profile.scale, list(profile.values.index)) == ("log", list(logs))


@pytest.mark.parametrize("as_counts", [False, True])
@pytest.mark.parametrize(("low", "high", "decimals"), [(1, 10**5, 0), (0.3, 0.7, 3), (800, 6000, 0)])
def test_unnamed_annotation_column_is_rejected(tmp_path, as_counts, low, high, decimals):
    table = (2 ** simulate_logs()).round() if as_counts else simulate_logs()
    table.insert(0, "mappability", np.random.default_rng(2).uniform(low, high, 300).round(decimals))
    with pytest.raises(InputError, match="column 'mappability' is unlike"):
        read_labelled_table(tmp_path, table)


def test_sample_with_unusual_name_is_kept_and_text_column_is_not(tmp_path):
    table = simulate_logs().rename(columns={"S0": "control"})
    table.insert(0, "pathway", "glycolysis")
    assert list(read_labelled_table(tmp_path, table.assign(note="checked")).values.index) == list(table)[1:]


@pytest.mark.parametrize(
    ("text", "scale"),
    [
        ("id\tgene\tA\nENSG1.2\tCD99\t7\nENSG1.2_PAR_Y\tCD99\t0\n", "linear"),
        ("id\tgene\tA\nENSG1.2\tCD99\t4\nENSG1.2_PAR_Y\tCD99\t3\n", "linear"),
        ("id\tgene\tA\nENSG1.2\tCD99\t3\nENSG1.2_PAR_Y\tCD99\t-9.97\n", "log"),
        ("gene\tA\nCD99\t3\nCD99\t0\n", "log"),
        ("gene_id\tA\nCD99|4267\t7\n?|100130426\t1\n", "linear"),
        ("transcript_id\tgene\tA\nx\tCD99\t2\ny\tCD99\t2.321928095\n", "log"),
        (
            "[Header]\nGSGX Version\t1\n[Sample Probe Profile]\nSYMBOL\tA.AVG_Signal\tA.Detection Pval\nCD99\t7\t0\n",
            "linear",
        ),
    ],
)
def test_rows_of_one_gene_give_its_value(tmp_path, text, scale):
    assert read_profile(write_file(tmp_path / "matrix.tsv", text), scale).values["CD99"].to_dict() == pytest.approx(
        {"A": 3}
    )


def test_geo_files_with_long_preambles(tmp_path):
    preamble = '!Series_summary\t"a, b, c, d, e, f"\n' * 300
    platform = "^PLATFORM = GPL1\n" + preamble + "#ID = probe\nID\tGene title\tGene symbol\tGene ID\n7\tx\tMYC\t4609\n"
    annotation = read_annotations([write_file(tmp_path / "GPL1.annot", platform + "!platform_table_end\n")])
    series = preamble + '!Sample_extract\t"5 µg"\n"ID_REF"\t"GSM1"\n"7"\t3.5\n!series_matrix_table_end\n'
    (tmp_path / "series.txt").write_bytes(series.encode("latin-1"))
    assert read_profile(tmp_path / "series.txt", "log", annotation).values.to_dict() == {"MYC": {"GSM1": 3.5}}
    write_file(tmp_path / "series.txt", series)
    assert read_gene_list("series.txt", tmp_path) == ["7"]


def test_matrix_without_header_is_rejected(tmp_path):
    with pytest.raises(InputError, match="no header of sample ids"):
        read_profile(write_file(tmp_path / "matrix.tsv", "A1BG\t12\t40\nA2M\t0\t7\n"))


def test_project_reads_quantifier_files_as_it_reads_their_matrix(tmp_path):
    counts = (2 ** simulate_logs(24)).round()
    for sample in counts:
        rows = "".join(f"{gene}\t900\t700\t1.5\t{count}\n" for gene, count in counts[sample].items())
        write_file(tmp_path / f"{sample}/quant.genes.sf", SALMON_HEADER + rows)
    clinical = pd.DataFrame({"sample": counts.columns, "time": np.arange(24) + 5, "event": 1})
    clinical.to_csv(tmp_path / "clinical.tsv", sep="\t", index=False)
    config = {
        "recipe": "immune-genes",
        "assay": "expression",
        "clinical": "clinical.tsv",
        "outcome": {"unit": "months"},
    }
    project = load_project(config | {"matrices": [f"{sample}/quant.genes.sf" for sample in counts]}, tmp_path)
    assert "the Salmon input has 300 genes, as read counts." in project.warnings
    files = project.group_samples_by_file(project.sources)
    profiles, _ = read_configured_profiles(project.settings.expression, tmp_path, files)
    pd.testing.assert_frame_equal(profiles.get_counts(), counts.T, check_like=True)


@pytest.mark.config_key("expression.scale", "expression.annotation")
def test_configured_scale_and_annotation_change_values_and_gene_names(tmp_path):
    write_file(tmp_path / "matrix.tsv", "id\tA\tB\nENSG1.4\t3\t7\n")
    write_file(tmp_path / "genes.tsv", ANNOTATION)

    def read_values(**changes):
        profiles, _ = read_configured_profiles(ExpressionConfig(**changes), tmp_path, {"matrix.tsv": ["A"]})
        return profiles.parts[0].values.loc["A"].to_dict()

    assert read_values(scale="log") == {"ENSG1": 3}
    assert read_values(scale={"matrix.tsv": "linear"}) == {"ENSG1": 2}
    assert read_values(scale="log", annotation="genes.tsv") == {"ALB": 3}

"""The parts of genes, and the annotation of regions with genes and tracks."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies
from support import write_file

from methprog.config.biology_types import PromoterConfig
from methprog.errors import InputError
from methprog.explain.annotation import ANNOTATION_DTYPES, Annotation, read_track_annotation
from methprog.explain.genes import read_genes
from methprog.intervals.overlap import Spans, find_overlapping_pairs, has_overlap
from methprog.methylation.cpg_index import CpgIndex

PROMOTER = PromoterConfig(upstream=100, downstream=10)
INDEX = CpgIndex.from_positions({"chr1": np.arange(0, 20_000, 50), "chr2": np.arange(0, 20_000, 50)})
EXONS = [(1001, 1200), (1501, 1600), (1901, 2000)]
CODING_SPANS = [(1101, 1200), (1501, 1600), (1901, 1950)]
intervals = strategies.lists(strategies.tuples(strategies.integers(0, 60), strategies.integers(1, 12)), max_size=15)


def format_gene(chrom, strand, name):
    attributes = f'gene_id "ID{name}"; transcript_id "T{name}"; gene_name "{name}";'
    rows = [("gene", 1001, 2000), *(("exon", *span) for span in EXONS), *(("CDS", *span) for span in CODING_SPANS)]
    return "".join(
        f"{chrom}\ttest\t{kind}\t{start}\t{end}\t.\t{strand}\t.\t{attributes}\n" for kind, start, end in rows
    )


def to_spans(starts_and_lengths):
    edges = [(start, start + length) for start, length in starts_and_lengths]
    return Spans(*np.array(edges, np.int64).reshape(-1, 2).T)


@pytest.fixture
def gtf_path(tmp_path):
    return write_file(tmp_path / "a.gtf", "##gtf\n" + format_gene("1", "+", "FWD") + format_gene("2", "-", "REV"))


@pytest.fixture
def genes(gtf_path):
    return read_genes(gtf_path, PROMOTER)


@given(intervals.map(to_spans), intervals.map(to_spans))
def test_overlaps_equal_brute_force(queries, targets):
    expected = (queries.start[:, None] < targets.end) & (targets.start < queries.end[:, None])
    assert has_overlap(queries, targets).tolist() == expected.any(axis=1).tolist()
    assert sorted(zip(*find_overlapping_pairs(queries, targets), strict=True)) == list(
        map(tuple, np.argwhere(expected))
    )


@pytest.mark.parametrize(
    ("part", "forward", "reverse"),
    [
        ("promoter", [(900, 1010)], [(1990, 2100)]),
        ("5' UTR", [(1000, 1100)], [(1950, 2000)]),
        ("3' UTR", [(1950, 2000)], [(1000, 1100)]),
        ("first intron", [(1200, 1500)], [(1600, 1900)]),
        ("intron", [(1200, 1500), (1600, 1900)], [(1200, 1500), (1600, 1900)]),
        ("gene body", [(1000, 2000)], [(1000, 2000)]),
    ],
)
def test_gene_parts_follow_strand(genes, part, forward, reverse):
    for name, expected in (("FWD", forward), ("REV", reverse)):
        rows = genes[(genes["set"] == part) & (genes["label"] == name)]
        assert list(zip(rows["start"], rows["end"], strict=True)) == expected


@pytest.mark.config_key("biology.promoter.upstream", "biology.promoter.downstream")
@pytest.mark.parametrize(
    ("changes", "expected"),
    [({"upstream": 300}, [[700, 1010], [1990, 2300]]), ({"downstream": 50}, [[900, 1050], [1950, 2100]])],
)
def test_promoter_config_moves_promoter_edges(gtf_path, changes, expected):
    promoters = read_genes(gtf_path, PROMOTER.replace(**changes)).query("set == 'promoter'")
    assert promoters[["start", "end"]].to_numpy().tolist() == expected


def test_region_annotation_is_exact_to_one_base(genes, tmp_path):
    bed = write_file(tmp_path / "a.bed", "track name=x\nchr1\t1300\t1400\tAluY\nchrUn\t0\t9\n")
    track = read_track_annotation(bed, "repeats", split=False).assign(collection="tracks")
    table = pd.concat([genes.assign(collection="genes"), track], ignore_index=True).astype(ANNOTATION_DTYPES)
    regions = [("chr1", 800, 900), ("chr1", 800, 901), ("chr1", 1399, 1450), ("chr2", 1399, 1450), ("chr9", 5, 7)]
    annotated = Annotation(table, INDEX).annotate_regions(pd.DataFrame(regions, columns=["chrom", "start", "end"]))
    assert annotated["location"].tolist() == ["intergenic", "promoter", "first intron", "intron", "intergenic"]
    assert annotated["genes"].tolist() == ["", "FWD", "FWD", "REV", ""]
    assert annotated["tracks"].tolist() == ["", "", "repeats", "", ""]
    assert annotated["track_labels"][2] == "AluY"
    assert annotated["nearest_gene"].tolist() == ["FWD", "FWD", "FWD", "REV", ""]
    assert annotated["tss_distance"].tolist()[:4] == [101, 100, 399, 550]


def test_split_track_requires_label_in_every_row(tmp_path):
    text = "chr1\t0\t9\tLINE\nchr1\t20\t29\tSINE\n"
    track = read_track_annotation(write_file(tmp_path / "a.bed", text), "repeats", split=True)
    assert track["set"].tolist() == ["repeats: LINE", "repeats: SINE"]
    with pytest.raises(InputError, match="remove `split`"):
        read_track_annotation(write_file(tmp_path / "a.bed", text + "chr1\t40\t49\n"), "repeats", split=True)


def test_gene_table_accepts_biomart_and_r_formats(tmp_path):
    text = (
        "Gene stable ID,Chromosome/scaffold name,Gene start (bp),Gene end (bp),Strand,Gene name,Gene type\n"
        "ENSG1,1,1e+05,100900.0,-1,NA,Protein coding\n"
    )
    pd.read_csv(write_file(tmp_path / "a.csv", text)).to_excel(tmp_path / "a.xlsx", index=False)
    for name in ("a.csv", "a.xlsx"):
        body = read_genes(tmp_path / name, PROMOTER).iloc[-1]
        assert body.tolist() == ["1", "-", "ENSG1", True, 99_999, 100_900, "gene body"]


def test_gencode_table_gives_tp53_promoter(real_data):
    genes = read_genes(real_data / "annotation/genes_gencode_v36_hg38.tsv.gz", PROMOTER)
    promoter, body = genes[genes["label"] == "TP53"].itertuples()
    assert (body.chrom, body.strand, body.is_coding) == ("chr17", "-", True)
    assert (promoter.start, promoter.end) == (body.end - 10, body.end + 100)


@given(strategies.text('chr1\t\t\t\n ,;"#+-.0123456789gen_', max_size=80))
def test_arbitrary_text_gives_genes_or_input_error(tmp_path, text):
    try:
        assert len(read_genes(write_file(tmp_path / "a.txt", format_gene("1", "+", "A") + text), PROMOTER))
    except InputError as error:
        assert "a.txt" in str(error)


@pytest.mark.parametrize(("row", "message"), [("1,5,9,*,A", "line 2"), ("1,5.000,9.000,+,A", "digits")])
def test_invalid_gene_table_raises_input_error(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        read_genes(write_file(tmp_path / "a.txt", f"chrom,start,end,strand,gene_name\n{row}\n"), PROMOTER)

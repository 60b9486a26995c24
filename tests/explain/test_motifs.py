"""Reading motifs, scanning for them, and their enrichment."""

import numpy as np
import planted
import pytest
from hypothesis import given, settings
from pytest import approx
from support import seeds, write_file

from methprog.errors import InputError
from methprog.explain import motif_enrichment
from methprog.explain.motifs import Motif, load_jaspar_motifs, read_motifs

JASPAR_TEXT = ">MA1.1 ONE\r\nA [ 9 0 ]\r\nC [ 0 1 ]\r\nG [ 1 0 ]\r\nT [ 0 9 ]\r\n\r\n"
TRUE_MOTIF = Motif("true", "true", 20.0 * (np.array(list(planted.MOTIF))[:, None] == list("ACGT")))


@settings(max_examples=25)
@given(seeds)
def test_scanner_agrees_with_brute_force(seed):
    import lightmotif

    rng = np.random.default_rng(seed)
    motif = Motif("a", "a", 20 * rng.dirichlet(np.full(4, 0.3), rng.integers(3, 14)))
    coded_sequences = [rng.choice(5, rng.integers(1, 300), p=[0.245] * 4 + [0.02]) for _ in range(30)]
    scores = motif_enrichment.compute_log_odds(motif)
    threshold = lightmotif.ScoringMatrix(dict(zip("ACGT", scores.T.tolist(), strict=True))).score(1e-3)
    threshold = min(threshold, scores.max(axis=1).sum() - 1e-3)
    strands = [np.column_stack([matrix, np.full(len(matrix), -np.inf)]) for matrix in (scores, scores[::-1, ::-1])]
    best_scores = []
    for codes in coded_sequences:
        windows = np.lib.stride_tricks.sliding_window_view(np.append(codes, [4] * len(scores)), len(scores))
        best_scores.append(max(matrix[np.arange(len(matrix)), windows].sum(axis=1).max() for matrix in strands))
    sequences = [bytes(b"ACGTN"[code] for code in codes) for codes in coded_sequences]
    (has_site,) = motif_enrichment.scan_sequences(sequences, [motif], 1e-3)
    is_unambiguous = np.abs(np.array(best_scores) - threshold) > 1e-4
    assert (has_site == (np.array(best_scores) >= threshold))[is_unambiguous].all()


@pytest.mark.config_key("biology.motifs.site_p")
@pytest.mark.parametrize(("site_p", "expected"), [(1e-7, [True, False]), (1e-3, [True, True])])
def test_larger_site_p_accepts_mismatch(site_p, expected):
    sequences = [planted.MOTIF.encode(), b"A" + planted.MOTIF[1:].encode()]
    (has_site,) = motif_enrichment.scan_sequences(sequences, [TRUE_MOTIF], site_p)
    assert has_site.tolist() == expected


def test_true_motif_is_enriched_and_gc_content_does_not_confound(index, background, rng, tmp_path):
    regions = planted.build_cpg_spans(background.cpgs, rng.integers(59_000, size=300), 8)
    planted.write_genome(tmp_path / "a.fa", index, regions, regions[:90], rng)
    pools = {"a": motif_enrichment.draw_candidate_pool(regions, background, rng)}
    matched = motif_enrichment.match_sequences(pools, tmp_path / "a.fa", index)["a"]
    gc = np.array([(bases.count(b"G") + bases.count(b"C")) / len(bases) for bases in matched.sequences]).reshape(-1, 11)
    assert len(gc) > 270 and gc[:, 0].mean() > 0.47 and gc[:, 1:].mean() == approx(gc[:, 0].mean(), abs=0.004)
    motifs = [*load_jaspar_motifs("JASPAR2024")[::4], TRUE_MOTIF]
    table = motif_enrichment.compute_motif_enrichment(matched, motifs, 1e-4).set_index("motif")
    assert table["q_value"]["true"] < 1e-6 and table["consensus"]["true"] == planted.MOTIF
    unrelated = table[~table["consensus"].str.contains("TGA|TCA|GCA|TGC")]
    assert len(unrelated) > 80 and (unrelated["p_value"] < 0.05).mean() < 0.1


def test_jaspar_file_is_parsed_and_deduplicated(tmp_path):
    (motif,) = read_motifs(write_file(tmp_path / "a.jaspar", JASPAR_TEXT))
    assert (motif.id, motif.factor, motif.consensus) == ("MA1.1", "ONE", "AT")
    duplicated_text = "\ufeffMy motifs\n" + JASPAR_TEXT + JASPAR_TEXT.replace("A [", "a [")
    (deduplicated,) = read_motifs(write_file(tmp_path / "a.jaspar", duplicated_text))
    assert deduplicated.counts.tolist() == motif.counts.tolist()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (JASPAR_TEXT + ">MA2.1\n9\nx\n0\n0\n", r"line 7: motif '>MA2.1' cannot be read .*'X'"),
        (JASPAR_TEXT.split("\n", 1)[1] + JASPAR_TEXT, "JASPAR's format"),
        ("MEME version 4\n", "JASPAR's format"),
        (JASPAR_TEXT + ">MA2.1 TWO\nA [ 1 ]\n", "JASPAR's format"),
        (JASPAR_TEXT.replace("9 0", "9"), "JASPAR's format"),
        (JASPAR_TEXT.replace("9", "0.9"), "JASPAR's format"),
    ],
)
def test_invalid_motif_file_raises_input_error(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_motifs(write_file(tmp_path / "a.jaspar", text))

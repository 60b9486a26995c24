"""Names and digests that users' scripts and stored data depend on. A change here needs an upgrade step."""

import ast
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from support import REPOSITORY, load_reference_values, read_tsv, write_file

from methprog.cli.main import main
from methprog.cli.parser import build_parser
from methprog.methylation.cpg_index import CpgIndex
from methprog.methylation.importing import import_calls, import_counts
from methprog.methylation.methylome import Methylome
from methprog.methylation.store import Store
from methprog.report.page import FIGURES
from methprog.seeding import create_rng
from methprog.signature.resampling import plan_fits, split_holdout
from methprog.simulate.cohort import Cohort
from methprog.simulate.design import Design

EXPECTED = load_reference_values("interfaces")
ASSAY_NAMES = {"bisulfite", "array", "expression"}


def test_commands_keep_their_options():
    subparsers = build_parser()._subparsers._group_actions[0].choices
    options = {
        name: [" ".join(action.option_strings) or action.metavar or action.dest for action in subparser._actions]
        for name, subparser in subparsers.items()
    }
    assert options == EXPECTED["commands"]


def test_figures_keep_their_file_names():
    assert sorted(FIGURES) == sorted(EXPECTED["figures"])


def test_rules_keep_their_names():
    paths = [REPOSITORY / "workflow/Snakefile", *REPOSITORY.glob("workflow/rules/*.smk")]
    names = {name for path in paths for name in re.findall(r"(?m)^\s*(?:rule|checkpoint) (\w+):", path.read_text())}
    assert sorted(names) == EXPECTED["rules"]


def test_snakefile_of_existing_project_finds_workflow():
    from methprog.files import BUNDLED

    assert (BUNDLED / "workflow" / "Snakefile").is_file()


def test_seed_gives_same_draws():
    draws = {purpose: create_rng(1, *purpose.split()).integers(2**31) for purpose in EXPECTED["first_draws"]}
    assert draws == EXPECTED["first_draws"]
    counts = Cohort(Design(discovery=5, validation=0, cpgs=1000, regions=2)).draw_counts(0)
    assert counts.sum(axis=1).tolist() == EXPECTED["simulated_counts"]


def test_seed_gives_same_folds_permutations_and_holdout_set():
    samples = pd.DataFrame({"sample": list("abcdefgh"), "years": np.arange(1.0, 9), "event": [True, False] * 4})
    samples = samples.assign(patient=samples["sample"], cohort="d", centre="d", discovery=True)
    fits = plan_fits(samples, folds=2, centre_fits=0, permutations=1, seed=1).fits
    holdout = split_holdout(samples, 0.5, 1).query("not discovery")["sample"].tolist()
    assert {"held_out": fits[1].held_out, "permutation": fits[-1].outcomes, "holdout": holdout} == EXPECTED[
        "resampling"
    ]


def test_store_keys_are_stable(tmp_path):
    store = Store.from_index(tmp_path, CpgIndex.from_positions({"chr1": np.array([10, 20, 30])}))
    calls_path = write_file(tmp_path / "a.cov", "chr1\t11\t11\t75\t3\t1\n")
    keys = {
        "index": store.directory.name,
        "calls": import_calls(store, [calls_path]).name,
        "counts": import_counts(store, np.array([[1, 2, 3], [4, 5, 6]])).name,
    }
    assert keys == EXPECTED["store_keys"]


def test_only_assays_package_compares_assay_names():
    package = REPOSITORY / "src/methprog"
    comparisons = [
        f"{path.relative_to(package)}:{node.lineno}"
        for path in package.glob("*/**/*.py")
        if path.relative_to(package).parts[0] != "assays"
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Compare)
        and any(isinstance(child, ast.Constant) and child.value in ASSAY_NAMES for child in ast.walk(node))
        and "assay" in ast.unparse(node)
    ]
    for path in [*REPOSITORY.glob("workflow/rules/*.smk"), *package.glob("report/templates/*.html")]:
        comparisons += re.findall(r"assay\S* *[!=]= *\S+", path.read_text())
    assert comparisons == []


@pytest.fixture
def released_directory(real_data):
    if not (directory := real_data.parent / "released/1c9333c").is_dir():
        pytest.skip("the samples of released formats are not beside METHPROG_TEST_DATA")
    return directory


def test_released_store_opens_whole(released_directory, tmp_path):
    project_directory = shutil.copytree(released_directory / "project", tmp_path / "project")
    samples = read_tsv(project_directory / "config/samples.tsv")
    array_paths = {
        sample: project_directory / path for sample, path in zip(samples["sample"], samples["calls"], strict=True)
    }
    index = Store(next(iter(array_paths.values())).parent).index
    counts = Methylome(index, array_paths).counts_at(np.arange(len(index)))
    for name, actual in (("methylated", counts[:, 0]), ("depth", counts.sum(axis=1))):
        np.testing.assert_array_equal(actual.T, read_tsv(released_directory / f"{name}.tsv.gz")[list(array_paths)])


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("wgbs", ["clean.bismark.cov.gz"]),
        ("array", ["clean.tsv", "--manifest", "manifest.tsv"]),
        ("expression-fpkm", ["clean.tsv"]),
        ("expression-counts", ["clean.tsv"]),
    ],
)
def test_released_model_gives_released_scores(released_directory, name, arguments, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(released_directory.parents[1] / "cases/models" / name)
    assert main(["predict", "model.json", *arguments]) == 0
    actual = read_tsv(write_file(tmp_path / "scores.tsv", capsys.readouterr().out))
    expected = read_tsv(released_directory / f"{name}.scores.tsv").drop(columns="coverage")
    pd.testing.assert_frame_equal(actual[expected.columns], expected, rtol=1e-12)

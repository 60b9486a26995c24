"""The catalogue, against a server on loopback."""

import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml
from support import build_config, write_file

from methprog.cli.main import main
from methprog.errors import InputError
from methprog.explain.catalogue import CATALOGUE
from methprog.io.files import compute_file_digest
from methprog.io.yaml_files import read_yaml
from methprog.project.references import check_references, list_references

BED = b"chr1\t10\t20\n"


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    directory = write_file(tmp_path / "served/islands.bed", BED).parent
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=directory)) as http_server:
        threading.Thread(target=http_server.serve_forever, args=[0.01], daemon=True).start()
        yield http_server
        http_server.shutdown()


@pytest.fixture
def config(tmp_path, server, request):
    algorithm = getattr(request, "param", "sha256")
    checksum = f"{algorithm}:{hashlib.new(algorithm, BED).hexdigest()}"
    entry = {"use": "tracks", "about": "a", "source": "b", "licence": "CC0-1.0", "build": "hg19"}
    entry |= {"url": f"http://127.0.0.1:{server.server_port}/islands.bed", "checksum": checksum}
    write_file(tmp_path / "catalogue.yaml", yaml.safe_dump({"islands": entry}))
    content = {"reference": "a.fa", "samples": "a.tsv", "references": {"tracks": {"CGI": "islands"}}}
    content |= {"downloads": {"cache": "cache", "catalogue": "catalogue.yaml"}}
    write_file(tmp_path / "config/config.yaml", yaml.safe_dump(content | {"clinical": "a.tsv"}))
    return content


def run_download(directory, *arguments):
    return main(["download", "--project", str(directory), *arguments])


@pytest.mark.parametrize("config", ["sha256", "md5"], indirect=True)
def test_download_is_verified_cached_and_usable_offline(tmp_path, config, capsys):
    with pytest.raises(InputError, match="Run `methprog download`"):
        check_references(build_config(**config), tmp_path)
    assert run_download(tmp_path) == 0
    (tmp_path / "served/islands.bed").unlink()
    assert run_download(tmp_path, "islands") == 0
    assert check_references(build_config(**config), tmp_path) == []
    (cached,) = list_references(build_config(**config), tmp_path)
    assert (tmp_path / cached.path).read_bytes() == BED
    assert run_download(tmp_path, "--list") == 0
    assert "islands\ttracks\thg19\tCC0-1.0\ta\tyes" in capsys.readouterr().out
    with pytest.raises(InputError, match=r"genome build hg19, unlike the data \(hg38\)"):
        check_references(build_config(**config, genome_build="GRCh38"), tmp_path)
    write_file(tmp_path / cached.path, b"chr1\t10\t21\n")
    with pytest.raises(InputError, match="is corrupt"):
        check_references(build_config(**config), tmp_path)


def test_failed_download_reports_cause_and_leaves_no_file(tmp_path, config, capsys):
    write_file(tmp_path / "served/islands.bed", b"<html>Please log in</html>")
    assert run_download(tmp_path) == 1 and "fails its checksum" in capsys.readouterr().err
    (tmp_path / "served/islands.bed").unlink()
    assert run_download(tmp_path) == 1 and "404" in capsys.readouterr().err
    assert run_download(tmp_path, "island") == 1 and "Did you mean 'islands'?" in capsys.readouterr().err
    assert not list((tmp_path / "cache").iterdir())


def test_local_file_overrides_catalogue_entry(tmp_path, config):
    write_file(tmp_path / "islands", BED)
    assert check_references(build_config(**config), tmp_path) == []


@pytest.mark.parametrize(
    ("references", "message"),
    [
        ({"gene_sets": {"a": "halmark"}}, "no file 'halmark'.* Did you mean 'hallmark'"),
        ({"genes": "hallmark"}, "belongs under gene_sets"),
        ({"mcp_counter": "mcp-counter"}, "does not apply to assay bisulfite"),
        ({"motifs": "JASPAR2021"}, "no motif release"),
    ],
)
def test_invalid_reference_raises_input_error(tmp_path, references, message):
    with pytest.raises(InputError, match=message):
        check_references(build_config(references=references), tmp_path)


def test_checksums_match_public_copies(real_data):
    copies = {
        "mcp-counter": "mcpcounter_genes.txt",
        "immunophenoscore": "IPS_genes.txt",
        "til10": "TIL10_signature.txt",
    }
    for name, file in copies.items():
        assert read_yaml(CATALOGUE)[name]["checksum"] == "sha256:" + compute_file_digest(
            real_data / "references" / file
        )

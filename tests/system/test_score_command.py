import json
import subprocess
import sys

import pytest

from tests.support.data import write_files
from tests.support.oracle import oracle_scores
from tests.support.processes import hdrboard


@pytest.fixture
def results(data, tmp_path):
    path = tmp_path / "results.zip"
    path.write_bytes(data.validation.zip())
    return path


def test_json_for_programs(data, results):
    output = json.loads(hdrboard("score", results, data.validation.path, "--json").stdout)
    images = output.pop("images")
    assert output == pytest.approx(data.validation.expected())
    assert [sorted(image) for image in images] == [["id", "psnr", "psnr_mu"]] * 3


def test_a_table_for_people(data, results):
    run = hdrboard("score", results, data.validation.path)
    means = data.validation.expected()
    assert run.stdout.split()[-3:] == ["Mean", f"{means['psnr_mu']:.3f}", f"{means['psnr']:.3f}"]
    assert (run.returncode, run.stderr) == (0, "")


def test_chosen_metrics_and_parameters(data, results):
    options = ["--metrics", "psnr_mu", "--mu", 10, "--gamma", 2, "--percentile", 90, "--json"]
    first = json.loads(hdrboard("score", results, data.validation.path, *options).stdout)["images"][
        0
    ]
    expected = oracle_scores(
        data.validation.images()["0000"], data.validation.examples["0000"].truth, 10, 2, 90
    )
    assert first == {"id": "0000", "psnr_mu": pytest.approx(expected["psnr_mu"])}


def test_invalid_input_exits_with_2(data, results):
    for arguments, words in [
        ([results, data.test.path, "--json"], "0004.png: is missing"),
        ([results, data.validation.path, "--metrics", "lpips"], "no metric “lpips”"),
        ([data.validation.path, results], "holds no ground truth"),
        (["nowhere.zip", data.validation.path], "nowhere.zip: does not exist"),
    ]:
        run = hdrboard("score", *arguments)
        assert (run.returncode, run.stdout) == (2, "")
        assert words in run.stderr


def test_codalab(data, tmp_path):
    write_files(tmp_path / "ref", data.validation.contents())
    write_files(tmp_path / "res", data.validation.files())
    assert hdrboard("codalab", tmp_path, tmp_path / "out").returncode == 0
    assert (
        f"MuPSNR: {data.validation.expected()['psnr_mu']:.6f}\n"
        in (tmp_path / "out/scores.txt").read_text()
    )


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("hdrboard_cli.main", {"numpy", "httpx", "sqlalchemy"}),
        ("hdrboard_cli.webserver", {"numba", "scipy", "matplotlib", "torch"}),
    ],
)
def test_heavy_libraries_load_only_where_needed(module, unwanted):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert unwanted.isdisjoint(loaded)

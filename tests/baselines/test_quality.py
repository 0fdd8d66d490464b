import json
import zlib

import numpy as np
import pytest
import torch
from safetensors import safe_open

from hdrboard_scoring import read_submission, score_submission
from hdrboard_scoring.baselines import BASELINES
from hdrboard_worker.baselines import costs
from hdrboard_worker.baselines.registry import METHODS, SHIPPED_WEIGHTS, load_method
from tests.support.command import run
from tests.support.data import Split

BARS = {"denoise": 26, "merge": 28, "compact-single": 32.5, "compact-multi": 35.02}


def psnr_mu(name, split, folder):
    run("baseline", "run", name, split, folder / "results.zip")
    return score_submission(folder / "results.zip", split).means["psnr_mu"]


def test_no_processing_scores_as_the_challenges_program_says(ntire, tmp_path):
    assert round(psnr_mu("no-processing", ntire / "dataset", tmp_path), 3) == 21.510


@pytest.mark.parametrize("name", BARS)
def test_the_bars_on_real_crops(ntire, tmp_path, name):
    assert psnr_mu(name, ntire / "dataset", tmp_path) >= BARS[name]


def test_every_method_helps_on_generated_scenes(tmp_path):
    split = Split(tmp_path / "split", 0, 2, 180, 320).path
    plain, *others = (psnr_mu(name, split, tmp_path) for name in ("no-processing", *BARS))
    assert min(others) > plain + 3
    readme = read_submission(tmp_path / "results.zip").readme
    assert readme.runtime > 0
    assert 10 < readme.gmacs < 100


@pytest.mark.parametrize("name", ["compact-single", "compact-multi"])
def test_shipped_weights_are_small_and_say_where_they_come_from(name):
    path = SHIPPED_WEIGHTS / f"{name}.safetensors"
    assert path.stat().st_size <= 3_000_000
    with safe_open(path, "pt") as file:
        metadata = file.metadata()
    assert "CC0" in metadata["credits"]
    assert json.loads(metadata["recipe"])["steps"] >= json.loads(metadata["step"]) > 0


def test_hdrunet_has_its_published_size():
    network = METHODS["hdrunet"]()
    assert costs.count_parameters(network) == 1_651_494
    assert round(costs.count_gmacs(network, 1)) == 715


@pytest.mark.parametrize("prefix", ["", "module."])
def test_hdrunet_computes_what_its_authors_network_does(shared, tmp_path, prefix):
    def filled(key, shape):
        scale = 0.02 if key.endswith("bias") else 0.8 / np.sqrt(np.prod(shape[1:]))
        values = np.random.RandomState(zlib.crc32(key.encode())).standard_normal(shape) * scale
        return torch.from_numpy(values.astype(np.float32))

    shapes = json.loads((shared / "hdrunet" / "parameters.json").read_text())
    state = {prefix + key: filled(key, shape) for key, shape in shapes.items()}
    # The checkpoint is from before PyTorch's zip format.
    torch.save(state, tmp_path / "model.pth", _use_new_zipfile_serialization=not prefix)
    network = load_method(BASELINES["hdrunet"], tmp_path / "model.pth")
    with np.load(shared / "hdrunet" / "check.npz") as check, torch.no_grad():
        output = network(torch.from_numpy(check["input"])[:, None], torch.ones(1, 1))
        np.testing.assert_allclose(output, check["output"], atol=1e-4)

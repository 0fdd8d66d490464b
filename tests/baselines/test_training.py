import json
import re
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from hdrboard_scoring import InvalidInput, read_submission, score_arrays, score_submission
from hdrboard_scoring.baselines import BASELINES
from hdrboard_scoring.dataset import Dataset
from hdrboard_scoring.parallel import ignore_progress
from hdrboard_synthesis import response
from hdrboard_synthesis.patches import synthesize_patch
from hdrboard_worker.baselines.registry import SHIPPED_WEIGHTS
from hdrboard_worker.baselines.training.batches import Batches
from hdrboard_worker.baselines.training.data import TrainingData
from hdrboard_worker.baselines.training.losses import LOSSES, tone_map
from hdrboard_worker.baselines.training.recipe import Recipe
from hdrboard_worker.baselines.training.run import Run
from hdrboard_worker.baselines.training.sources import SplitSource
from tests.baselines.samples import SMALL, metadata
from tests.support.command import run
from tests.support.footage import picture, write_stills, write_video


def test_training_learns_and_keeps_the_weights_that_score_best(data, tmp_path):
    weights, validation = tmp_path / "w.safetensors", data.validation.path
    log = run(
        "baseline", "train", "compact-multi", data.test.path, weights, "--patch", 16, "--steps", 40,
        "--every", 5, "--validation", validation, "--credits", "Generated scenes",
    )  # fmt: skip
    scores = list(map(float, re.findall(r"PSNR-µ (\S+)", log)))
    assert max(scores) > scores[0] + 1
    run("baseline", "run", "compact-multi", validation, tmp_path / "r.zip", "--weights", weights)
    scored = score_submission(tmp_path / "r.zip", validation).means["psnr_mu"]
    assert scored == pytest.approx(max(scores), abs=1e-3)
    record = metadata(weights)
    assert record["step"] == 5 * (1 + scores.index(max(scores)))
    assert (record["recipe"]["steps"], record["credits"]) == (40, "Generated scenes")
    assert str(tmp_path.parent) not in json.dumps(record)


def test_a_resumed_run_ends_exactly_as_an_unbroken_one(tmp_path):
    write_stills(tmp_path / "footage", 2)
    write_video(tmp_path / "footage", 4)
    whole, broken = tmp_path / "whole.safetensors", tmp_path / "broken.safetensors"
    command = ("baseline", "train", "compact-multi", tmp_path / "footage", *SMALL, "--steps", 6)
    run(*command, whole)

    baseline, found = BASELINES["compact-multi"], TrainingData([tmp_path / "footage"])
    stopped = Run(baseline, Recipe(6, 2, 16), found, broken, torch.device("cpu"))
    source = found.decode(baseline, tmp_path, ignore_progress, align_on=None, patch=16)
    next(stopped.train(source, 2, ignore_progress))
    assert metadata(broken)["step"] == 2
    assert "Resuming from step 2" in run(*command, broken)
    torch.testing.assert_close(load_file(broken), load_file(whole), rtol=0, atol=0)

    assert "Raise --steps" in run(*command, broken)
    broken.unlink()
    run(*command, broken)
    torch.testing.assert_close(load_file(broken), load_file(whole), rtol=0, atol=0)
    write_video(tmp_path / "footage", 4, seed=1)
    with pytest.raises(InvalidInput, match="another loss and data and start"):
        run(*command, broken, "--loss", "l1", "--start-from", whole)


def test_resuming_keeps_the_record_and_the_validated_weights(data, tmp_path):
    weights, start = tmp_path / "w.safetensors", SHIPPED_WEIGHTS / "compact-single.safetensors"
    command = ("baseline", "train", "compact-single", data.training.path, weights, *SMALL)
    run(
        *command,
        "--steps",
        1,
        "--validation",
        data.test.path,
        "--credits",
        "Us",
        "--start-from",
        start,
    )
    with pytest.raises(InvalidInput, match="Give --validation again"):
        run(*command, "--steps", 2)
    run(*command, "--steps", 2, "--validation", data.validation.path)
    assert (
        metadata(weights).items() >= {"step": 2, "credits": "Us", "start_from": start.name}.items()
    )


def test_a_run_from_before_there_were_sizes_resumes(data, tmp_path):
    command = ("baseline", "train", "compact-single", data.test.path, tmp_path / "w.safetensors")
    run(*command, *SMALL, "--steps", 1)
    state = torch.load(checkpoint := tmp_path / "w.safetensors.checkpoint")
    del state["identity"]["size"]
    torch.save(state, checkpoint)
    assert "Resuming from step 1" in run(*command, *SMALL, "--steps", 2)


@pytest.mark.parametrize(("size", "other"), [("small", "full"), ("full", "small")])
def test_a_size_is_chosen_once_and_then_told_by_the_files(data, tmp_path, size, other):
    first, second = tmp_path / "first.safetensors", tmp_path / "second.safetensors"
    command = ("baseline", "train", "cvrg", data.training.path, *SMALL, "--device", "cpu")
    choice = ("--size", size) if size == "full" else ()
    assert f"the {size} size" in run(*command, first, "--steps", 1, *choice)
    assert "Resuming" in run(*command, first, "--steps", 2)
    with pytest.raises(InvalidInput, match="run with another size"):
        run(*command, first, "--size", other)
    with pytest.raises(InvalidInput, match=f"holds the {size} size"):
        run(*command, second, "--start-from", first, "--size", other)
    run(*command, second, "--steps", 1, "--start-from", first)
    assert metadata(first)["size"] == metadata(second)["size"] == size

    torch.save(load_file(second), plain := tmp_path / "plain.pth")
    run("baseline", "run", "cvrg", data.validation.path, tmp_path / "r.zip", "--weights", plain)
    assert f"{size} size" in read_submission(tmp_path / "r.zip").readme.description


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_a_run_learns_on_a_gpu_and_resumes_on_the_cpu(data, tmp_path):
    command = ("baseline", "train", "compact-multi", data.test.path, tmp_path / "w.safetensors")
    options = ("--patch", 16, "--every", 20, "--validation", data.validation.path)
    scores = re.findall(r"PSNR-µ (\S+)", run(*command, *options, "--steps", 100))
    assert float(scores[-1]) > float(scores[0])
    assert "from step 100" in run(*command, *options, "--steps", 101, "--device", "cpu")


@pytest.mark.parametrize(
    ("name", "options"),
    [("hdrunet", ["--loss", "tanh-l1"]), ("compact-single", ["--loss", "mu-law", "--half"])],
)
def test_every_parameter_is_trained(data, tmp_path, name, options):
    before, after = tmp_path / "before.safetensors", tmp_path / "after.safetensors"
    command = ("baseline", "train", name, data.training.path, *SMALL, *options)
    run(*command, before, "--steps", 1)
    run(*command, after, "--steps", 4, "--start-from", before)
    first, second = load_file(before), load_file(after)
    assert [key for key in first if torch.equal(first[key], second[key])] == []


def test_the_losses_tone_curve_is_the_metrics(data):
    truth = Dataset(data.validation.path).truth("0000").image.to_array()
    result = truth * 1.1 + 0.01
    knee = torch.tensor(np.percentile(truth**2.24, 99))
    error = (tone_map(torch.tensor(result), knee) - tone_map(torch.tensor(truth), knee)) ** 2
    expected = score_arrays(result, truth)["psnr_mu"]
    assert -10 * np.log10(error.mean().item()) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("loss", LOSSES.values(), ids=LOSSES)
def test_each_loss_pulls_a_result_towards_the_truth(loss):
    truth = torch.tensor([0.1, 0.2, 0.5, 0.5]).view(1, 1, 1, 4)
    result = torch.tensor([-0.3, 0.0001, 0.4, 0.6]).view(1, 1, 1, 4).requires_grad_()
    loss(result, truth, torch.ones(1, 1, 1, 1)).backward()
    assert result.grad.sign().flatten().tolist() == [-1, -1, -1, 1]


def test_patches_keep_frames_and_truth_together(data, tmp_path):
    source = SplitSource(
        Dataset(data.test.path), ["medium"], tmp_path, ignore_progress, align_on=None, patch=16
    )
    frames, _, truths, _ = Batches(source, Recipe(batch=32, patch=16))[0]
    assert (frames[:, 0] - truths.clamp(max=248 / 255)).abs().mean((1, 2, 3)).max() < 0.025

    for seed in range(40):
        patch = synthesize_patch(np.random.default_rng(seed), [picture(seed)], (-1, 0, 1), 32)
        expected = response.decode(patch.truth).clip(max=0.94).mean()
        assert response.decode(patch.frames[1] / 255).mean() == pytest.approx(
            expected, rel=0.03, abs=1e-3
        )


def test_mistakes_cost_no_training_time_and_no_files(data, tmp_path):
    def refused(cause, *arguments):
        with pytest.raises(InvalidInput, match=cause):
            run("baseline", "train", *arguments)

    split, weights = data.training.path, tmp_path / "w.safetensors"
    for name in ("training", "test"):
        shutil.copytree(getattr(data, name).path, tmp_path / "set" / name)
    refused("nothing to learn", "merge", split, weights)
    refused("less than a patch", "compact-single", split, weights)
    refused("multiple of 16", "compact-single", split, weights, "--patch", 20)
    refused("one size only", "compact-single", split, weights, "--size", "small")
    refused("The losses are", "compact-single", split, weights, "--loss", "l3")
    refused("holds several splits", "compact-single", tmp_path / "set", weights)
    refused(
        "holds several splits", "compact-single", split, weights, "--validation", tmp_path / "set"
    )
    (tmp_path / "set/test/0003_alignratio.npy").unlink()
    refused(
        "0003_alignratio", "compact-single", split, weights, "--validation", tmp_path / "set/test"
    )
    refused("is the .safetensors file to write", "compact-single", split, split / "0000_gt.png")
    weights.write_bytes(b"precious")
    refused("exists already", "compact-single", split, weights)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["set", "w.safetensors"]

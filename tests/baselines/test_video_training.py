"""HDRVideo-GAN's stages and losses, and training on video."""

import re

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from hdrboard_scoring import InvalidInput, score_submission
from hdrboard_scoring.baselines import BASELINES
from hdrboard_scoring.parallel import ignore_progress
from hdrboard_synthesis.sequences import GAMMA, write_sequence
from hdrboard_worker.baselines.methods.video_rescale import encoded_gains
from hdrboard_worker.baselines.training.batches import Batches
from hdrboard_worker.baselines.training.data import TrainingData
from hdrboard_worker.baselines.training.discriminator import Discriminator
from hdrboard_worker.baselines.training.gan import GanTrainer
from hdrboard_worker.baselines.training.losses import tone_map_video
from hdrboard_worker.baselines.training.recipe import Recipe
from hdrboard_worker.baselines.training.run import Run
from hdrboard_worker.baselines.training.vgg import load_vgg
from tests.baselines.samples import CPU, SMALL, metadata, untrained
from tests.support.command import run
from tests.support.data import write_files
from tests.support.footage import picture, write_stills

GAN = BASELINES["hdrvideo-gan"]


def write_split(folder, frames):
    folder.mkdir()
    clip = [np.roll(picture(0), time, 1) for time in range(frames)]
    write_sequence(np.random.default_rng(0), clip, 30, 0.01, folder / "pan")
    return folder


@pytest.fixture(scope="module")
def split(tmp_path_factory):
    return write_split(tmp_path_factory.mktemp("video") / "split", 4)


@pytest.fixture(scope="module")
def vgg_file(tmp_path_factory):
    """Random weights under torchvision's names, where the hub's cache keeps those of “us/vgg”."""
    numbers = [0, 2, 5, 7, 10, 12, 14, 16, 19, 21, 23, 25, 28]
    widths = [3, 64, 64, 128, 128, *[256] * 4, *[512] * 5]
    torch.manual_seed(0)
    tensors = {"classifier.0.bias": torch.zeros(4)}
    for number, inputs, outputs in zip(numbers, widths, widths[1:], strict=False):
        tensors[f"features.{number}.weight"] = torch.randn(outputs, inputs, 3, 3) / 2 / inputs**0.5
        tensors[f"features.{number}.bias"] = torch.zeros(outputs)
    file = tmp_path_factory.mktemp("hub") / "models--us--vgg/snapshots/1/model.safetensors"
    file.parent.mkdir(parents=True)
    write_files(file.parents[2], {"refs/main": b"1"})
    save_file(tensors, file)
    return file


def batches(path, scratch, count):
    source = TrainingData([path]).decode(GAN, scratch, ignore_progress, align_on=None, patch=16)
    return Batches(source, Recipe(batch=count, patch=16))


@pytest.mark.parametrize("kind", ["split", "footage"])
def test_patches_alternate_and_keep_each_frame_with_its_truth(split, tmp_path, kind):
    write_stills(tmp_path / "footage", 2)
    frames, gains, truths, _ = batches(split if kind == "split" else tmp_path / kind, tmp_path, 16)[
        0
    ]
    assert set(map(tuple, gains.tolist())) == {(1, 8, 1), (8, 1, 8)}
    noise = frames - (truths * encoded_gains(gains)).clamp(max=1)
    assert noise.abs().max() < 0.06
    assert noise.std() == pytest.approx(0.01, rel=0.2)


def test_the_denoisers_learn_first_and_are_then_frozen(split, tmp_path):
    network, batch = untrained(GAN), batches(split, tmp_path, 2)[0]
    trainer, stages = GanTrainer(network, Recipe(steps=13), CPU, half=False), []
    for _ in range(13):
        before = {key: each.clone() for key, each in network.state_dict().items()}
        trainer.learn(batch)
        stages.append(trainer.stage)
        moved = {key for key, now in network.state_dict().items() if not now.equal(before[key])}
        is_denoising = trainer.stage == "denoisers"
        assert moved == {key for key in before if key.startswith("denoisers") == is_denoising}
    assert stages == ["denoisers"] * 7 + ["GAN"] * 4 + ["fine-tuning"] * 2


def test_only_fine_tuning_minds_flicker(split, tmp_path):
    def loss(step, brightness):
        frames, *rest = batches(split, tmp_path, 2)[0]
        frames[:, 2] *= brightness
        trainer = GanTrainer(untrained(GAN), Recipe(steps=100), CPU, half=False)
        trainer.step = step
        return trainer.learn([frames, *rest])

    assert loss(60, 0.1) == loss(60, 1)
    assert loss(99, 0.1) > loss(99, 1) + 0.05


@pytest.mark.parametrize("gains", [(1.0, 8.0), (8.0, 1.0)])
def test_each_exposure_has_its_own_denoiser(gains):
    network, pair = untrained(GAN), torch.rand(1, 2, 3, 16, 16)
    denoised = network.denoise(pair, torch.tensor([gains]))
    for denoiser, gain in zip(network.denoisers, (1, 8), strict=True):
        place = gains.index(gain)
        torch.testing.assert_close(denoised[:, place], denoiser(pair[:, place]))


def test_the_discriminator_learns_what_is_true_and_draws_results_to_it():
    torch.manual_seed(0)
    discriminator, truth = Discriminator(8), torch.full([1, 3, 16, 16], 0.5)
    result, adam = truth - 0.3, torch.optim.Adam(discriminator.parameters(), 0.01)
    for _ in range(30):
        adam.zero_grad()
        discriminator.own_loss(result, truth, truth).backward()
        adam.step()
    assert discriminator.generator_loss(truth, truth) < discriminator.generator_loss(result, truth)
    layers = [each for each in discriminator.modules() if hasattr(each, "parametrizations")]
    norms = [torch.linalg.matrix_norm(each.weight.flatten(1), 2).item() for each in layers]
    assert norms == pytest.approx([1] * 7, abs=0.1)


def test_the_tone_curve_is_that_of_psnr_t_and_pulls_negatives_back():
    encoded = torch.tensor([-0.1, 0.01, 0.2, 1], requires_grad=True)
    expected = np.log1p(5000 * np.array([0.01, 0.2, 1]) ** GAMMA) / np.log1p(5000)
    assert tone_map_video(encoded)[1:].tolist() == pytest.approx(expected, rel=1e-4)
    (tone_map_video(encoded) - 0.1).abs().sum().backward()
    assert encoded.grad[0] < 0


@pytest.mark.parametrize("name", ["hdrvideo-gan", "hdrvideo-gan-no-denoiser"])
def test_training_learns_and_validates_by_psnr_t(split, tmp_path, name):
    weights, results = tmp_path / "w.safetensors", tmp_path / "r.zip"
    options = ("--steps", 80, "--every", 10, "--learning-rate", 0.004, "--validation", split)
    log = run("baseline", "train", name, split, weights, *SMALL, *options)
    scores = list(map(float, re.findall(r"PSNR-T (\S+)", log)))
    assert max(scores) > scores[0] + 1
    run("baseline", "run", name, split, results, "--weights", weights)
    scored = score_submission(results, split, protocol="hdr-video", metrics=["psnr_t"]).means
    record = metadata(weights)
    assert scored["psnr_t"] == pytest.approx(record["validation_psnr_t"], abs=0.01)
    assert record["validation_psnr_t"] == pytest.approx(max(scores), abs=1e-3)
    assert "the content and style losses are left out" in log
    assert "no content loss" in record["vgg"]
    assert record["recipe"]["loss"] == {"l1": 30, "adversarial": 5}


@pytest.mark.parametrize("stop", [2, 6], ids=["denoisers", "GAN"])
def test_a_run_resumes_exactly_from_any_stage(split, tmp_path, stop):
    whole, broken = tmp_path / "whole.safetensors", tmp_path / "broken.safetensors"
    command = ("baseline", "train", GAN.name, split, *SMALL, "--steps", 9, "--device", "cpu")
    run(*command, whole)
    found = TrainingData([split])
    source = found.decode(GAN, tmp_path, ignore_progress, align_on=None, patch=16)
    next(Run(GAN, Recipe(9, 2, 16), found, broken, CPU).train(source, stop, ignore_progress))
    assert f"Resuming from step {stop}" in run(*command, broken)
    torch.testing.assert_close(load_file(broken), load_file(whole), rtol=0, atol=0)


def test_vgg_adds_its_losses_and_belongs_to_the_run(split, vgg_file, tmp_path):
    plain, styled = tmp_path / "plain.safetensors", tmp_path / "styled.safetensors"
    command = ("baseline", "train", GAN.name, split, *SMALL, "--steps", 3, "--half")
    losses = [
        float(re.search(r": loss (\S+),", run(*command, *more))[1])
        for more in ([plain], [styled, "--vgg", vgg_file])
    ]
    assert losses[1] > losses[0]
    record = metadata(styled)
    assert record["vgg"] == "model.safetensors"
    assert record["recipe"]["loss"] == {"l1": 30, "adversarial": 5, "content": 1, "style": 1000}
    with pytest.raises(InvalidInput, match="another VGG-19"):
        run(*command, styled)


def test_style_forgives_a_shift_that_content_does_not(vgg_file):
    vgg, truth = load_vgg(str(vgg_file)), torch.rand(1, 3, 32, 32)
    assert vgg(truth, truth) == (0, 0)
    (content, style), (dim_content, dim_style) = (
        vgg(result, truth) for result in (truth.roll(16, -1), truth / 2)
    )
    assert style / dim_style < 0.5 * content / dim_content


def test_a_name_is_looked_up_on_the_hub(vgg_file, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(vgg_file.parents[3]))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    named = load_vgg("us/vgg")
    assert (named.name, named.fingerprint) == ("us/vgg", load_vgg(str(vgg_file)).fingerprint)
    with pytest.raises(InvalidInput, match="did not give it"):
        load_vgg("us/other")
    with pytest.raises(InvalidInput, match="does not exist"):
        load_vgg("mistyped/vgg.pth")


def test_mistakes_are_explained(data, split, vgg_file, tmp_path):
    def refused(cause, name, training, *options):
        with pytest.raises(InvalidInput, match=cause):
            run("baseline", "train", name, training, tmp_path / "w.safetensors", *options)

    stills = data.test.path
    save_file({"features.0.bias": torch.zeros(64)}, other := tmp_path / "other.safetensors")
    refused("takes video, but the training split holds stills", GAN.name, stills)
    refused("takes stills, but the training split holds video", "cvrg", split)
    refused("validation split holds stills", GAN.name, split, "--validation", stills)
    refused("validation split holds video", "cvrg", stills, "--validation", split)
    refused("Leave out --loss", GAN.name, split, "--loss", "l1")
    refused("Leave out --vgg", "cvrg", stills, "--vgg", vgg_file)
    refused("is not VGG-19", GAN.name, split, "--vgg", other)
    refused("less than a patch", GAN.name, split)
    refused("at least three frames", GAN.name, write_split(tmp_path / "short", 2), *SMALL)
    assert not list(tmp_path.glob("w.*"))

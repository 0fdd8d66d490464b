import json

import numpy as np
import pytest

from hdrboard_scoring import InvalidInput
from hdrboard_scoring.opening import open_examples
from tests.support.command import run
from tests.support.footage import write_stills, write_video

VIDEO = ("--protocol", "hdr-video")
TRAINING_ONLY = ("--validation", 0, "--test", 0)


@pytest.mark.parametrize("noise", [0, 0.03])
def test_frames_follow_the_papers_equations(tmp_path, noise):
    write_video(tmp_path / "footage", 6)[1].unlink()
    run(
        "dataset",
        "build",
        tmp_path / "footage",
        tmp_path / "set",
        *VIDEO,
        *TRAINING_ONLY,
        "--noise",
        noise,
    )
    split = open_examples(tmp_path / "set" / "training")
    assert len(split.ids) == 4  # the longest run without a gap
    gains = split.gains("0000")
    assert gains.tolist() in ([1, 8, 1, 8], [8, 1, 8, 1])
    for id, gain in zip(split.ids, gains, strict=True):
        clean = np.clip(split.truth(id) * gain, 0, 1) ** (1 / 2.2)
        errors = (split.frame(id) / 255 - clean)[(clean > 0.1) & (clean < 0.9)]
        assert errors.std() == pytest.approx(noise, abs=0.002)
        assert abs(errors.mean()) < 0.002


def test_stills_and_generated_scenes_become_sequences_that_pass_the_check(tmp_path):
    write_stills(tmp_path / "footage", 2)
    options = ("--procedural", 1, "--max-side", 64, "--frames", 3, "--per-still", 1)
    run("dataset", "build", tmp_path / "footage", tmp_path / "set", *VIDEO, *options)
    assert "protocol: hdr-video" in (tmp_path / "set" / "challenge.yaml").read_text()
    for name in ("training", "validation", "test"):
        split = tmp_path / "set" / name
        assert "Drew 3 of 3" in run("dataset", "check", split, "--sheet", tmp_path / "sheet.png")
    (exposures,) = split.glob("*/exposures.txt")
    exposures.write_text("\r\n".join(exposures.read_text().split()[::-1]), "utf-16")
    with pytest.raises(InvalidInput, match=r"0000\.png: differs from its ground truth"):
        run("dataset", "check", split, "--sheet", tmp_path / "sheet.png")


def test_merging_clearly_beats_the_rescaled_input_on_a_real_clip(photos, tmp_path):
    clip = photos / "video" / "rooftop_frames"
    run("dataset", "build", clip, tmp_path / "set", *VIDEO, *TRAINING_ONLY, "--max-side", 320)
    split, results = tmp_path / "set" / "training", []
    for name in ("video-merge", "video-rescale"):
        results.append(tmp_path / f"{name}.zip")
        run("baseline", "run", name, split, results[-1])
    gains = json.loads(
        run("compare", *results, split, *VIDEO, "--metrics", "psnr_t,temporal", "--json")
    )
    assert gains["psnr_t"]["difference"] > 4
    assert gains["temporal"]["interval"][1] < 0

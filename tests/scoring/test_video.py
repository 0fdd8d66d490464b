import json
import re
import sys
import tracemalloc
from pathlib import Path

import cv2
import numpy as np
import pytest

from hdrboard_scoring import InvalidInput, score_submission
from hdrboard_scoring.catalog import find_metric
from hdrboard_scoring.hdr_files import encode_exr
from hdrboard_scoring.opening import open_split
from hdrboard_scoring.perceptual import pu21
from hdrboard_scoring.perceptual.hdr_vdp2.quality import pixels_per_degree
from hdrboard_scoring.prepared import prepare_truth
from tests.support.command import run
from tests.support.data import npy, write_files, zip_of
from tests.support.footage import write_exr, write_hdr
from tests.support.plain_hdr_vdp2 import plain_quality
from tests.support.skimage_ssim import skimage_ssim
from tests.support.video import toned

INSIDE = np.s_[10:-10, 10:-10]


def score(tmp_path, files, reference, **options):
    (archive := tmp_path / "results.zip").write_bytes(zip_of(files))
    return score_submission(archive, reference, protocol="hdr-video", **options)


def pu(luminance):
    y = np.clip(luminance.astype(np.float64), 0.005, 10_000) ** 0.9062562627
    ratio = (0.353487901 + 0.3734658629 * y) / (1 + 8.277049286e-05 * y)
    return 596.3148142 * (ratio**0.09150303166 - 0.9099517204)


def test_each_metric_is_as_its_definition_reads(video, tmp_path):
    frames = video.frames(0.5)  # some of which are negative, and some above 1
    scores = score(tmp_path, video.files(0.5), video.path).images
    result, truth, result_before, truth_before = (
        each[id][INSIDE].clip(min=0)
        for id in ("run/0002", "run/0001")
        for each in (frames, video.truths)
    )
    change = toned(result) - toned(result_before) - (toned(truth) - toned(truth_before))
    luminances = (1000 * each @ [[0.212656], [0.715158], [0.072186]] for each in (result, truth))
    ppd = pixels_per_degree(*truth.shape[:2])
    assert scores["run/0002"] == pytest.approx(
        {
            "psnr_t": video.psnr_t(0.5)["run/0002"],
            "ssim": skimage_ssim(toned(result), toned(truth), 1),
            "hdr_vdp2": pytest.approx(plain_quality(result, truth, "sRGB-display", ppd), abs=0.01),
            "temporal": np.sqrt(np.mean(change**2)),
            "pu_psnr": 10 * np.log10(256**2 / np.mean((pu(1000 * result) - pu(1000 * truth)) ** 2)),
            "pu_ssim": skimage_ssim(*map(pu, luminances), 256),
        },
        abs=1e-5,
    )
    assert [id for id in scores if "temporal" not in scores[id]] == ["run/0000", "walk/0000"]
    absolute = score(tmp_path, video.files(0.5), video.path, peak_luminance=400).images["run/0002"]
    assert "hdr_vdp2" not in absolute
    expected = plain_quality(400 * result, 400 * truth, "rgb-bt.709", ppd)
    assert absolute["hdr_vdp2_abs"] == pytest.approx(expected, abs=0.01)
    assert pu21.encode(np.float32([1]), 100) == pytest.approx(256, abs=0.5)


def test_the_command_reports_each_sequence(video, tmp_path):
    results = write_files(tmp_path, video.files())
    command = ("score", results, video.path, "--protocol", "hdr-video", "--metrics", "psnr_t")
    printed, expected = json.loads(run(*command, "--json", "--crop", 0)), video.psnr_t(crop=0)
    assert printed["psnr_t"] == pytest.approx(np.mean(list(expected.values())), abs=1e-4)
    walk = np.mean([value for id, value in expected.items() if "walk" in id])
    assert printed["sequences"][1] == {"id": "walk", "psnr_t": pytest.approx(walk, abs=1e-4)}
    assert re.search(r"walk +\d+\.\d{3}", run(*command))
    with pytest.raises(InvalidInput, match="too small: psnr_t needs 1 pixel"):
        run(*command, "--crop", 22)
    with pytest.raises(InvalidInput, match="use the protocol hdr-video"):
        run("score", results, video.path)


def test_temporal_tells_flicker_from_a_steady_error_of_equal_psnr(tmp_path):
    tones = np.random.default_rng(0).uniform(0.3, 0.7, (6, 24, 24, 3))

    def files(offsets):
        frames = np.expm1((tones + np.reshape(offsets, (-1, 1, 1, 1))) * np.log(5001)) / 5000
        return {f"{number}.npy": npy(frame) for number, frame in enumerate(frames)}

    reference = write_files(tmp_path / "truth", files([0] * 6))
    steady, flickering = (
        score(tmp_path, files(offsets), reference, metrics=["psnr_t", "temporal"]).means
        for offsets in ([0.01] * 6, [0.01, -0.01] * 3)
    )
    assert steady == pytest.approx({"psnr_t": 40, "temporal": 0}, abs=1e-4)
    assert flickering == pytest.approx({"psnr_t": 40, "temporal": 0.02}, abs=1e-4)


@pytest.mark.parametrize(
    "rename",
    [
        lambda name: f"out/epoch 3/{name}",
        lambda name: name.upper().replace("/", "\\"),
        lambda name: name.replace("/000", "/frame_"),
        lambda name: name.replace(".npy", "_pred.npy"),
        lambda name: name.replace("/", "/output/"),
    ],
)
def test_names_may_vary(video, tmp_path, rename):
    files = {rename(name): content for name, content in reversed(video.files().items())}
    files |= {"__MACOSX/walk/._0000.npy": b"x", "walk/0000.png": b"preview", "losses.npy": b"x"}
    found = score(tmp_path, files, video.path, metrics=["psnr_t"]).images
    assert {id: each["psnr_t"] for id, each in found.items()} == pytest.approx(
        video.psnr_t(), abs=1e-4
    )


def test_formats_give_the_same_and_a_flat_folder_is_one_sequence(video, tmp_path):
    # Values that all three formats hold exactly.
    hdr = write_hdr(tmp_path / "a.hdr", video.frames()["run/0000"] + 0.01)
    frame = cv2.imread(hdr, cv2.IMREAD_UNCHANGED)[..., ::-1]
    reference = write_files(tmp_path / "truth", {"7.npy": npy(video.truths["run/0000"])})
    forms = {
        "7.hdr": hdr.read_bytes(),
        "7.exr": encode_exr(frame),
        "x/07.exr": write_exr(tmp_path / "b.exr", frame).read_bytes(),
        "7.npy": npy(np.asfortranarray(frame, ">f8")),
        "007.npy": npy(np.dstack([frame, frame[..., :1]]).astype(np.float16)),
    }
    scores = [
        score(tmp_path, {name: data}, reference, metrics=["psnr_t"]) for name, data in forms.items()
    ]
    assert [each.scenes for each in scores] == [{".": scores[0].means}] * len(forms)


def spoiled(frame, value):
    frame = frame.copy()
    frame[0, 0] = value  # even in the border that is cropped
    return npy(frame)


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (lambda frame: spoiled(frame, np.nan), "holds NaN"),
        (lambda frame: spoiled(frame, -np.inf), "holds infinity"),
        (lambda frame: npy(frame[INSIDE]), "is 40×24 pixels. Save it at 60×44"),
        (lambda frame: npy(frame.transpose(2, 0, 1)), "holds float32 data of the shape"),
        (lambda frame: npy(frame.astype(np.uint8)), "holds uint8"),
        (lambda frame: npy(frame)[:-9], "is cut off"),
        (lambda frame: npy(np.array([{}])), "holds object"),
        (
            lambda frame: (
                cv2.imencode(".hdr", frame)[1].tobytes().replace(b"\n", b"\nEXPOSURE=4\n", 1)
            ),
            "states EXPOSURE=4",
        ),
        (lambda frame: encode_exr(frame)[:-99], "is a damaged or cut-off OpenEXR"),
    ],
)
def test_bad_frames_are_refused_by_name_and_all_at_once(video, tmp_path, damage, problem):
    files = video.files() | {"run/0001.npy": damage(video.frames()["run/0001"])}
    files["walk/0003.npy"] = files.pop("walk/0002.npy")
    with pytest.raises(InvalidInput) as refusal:
        score(tmp_path, files, video.path, metrics=["psnr_t", "temporal"])
    stray, damaged, missing = refusal.value.problems
    assert stray.startswith("walk/0003.npy: its id is not one of the 7")
    assert damaged.startswith(f"run/0001.npy: {problem}")
    assert missing.startswith("walk/0002.exr: is missing")


def test_ground_truth_must_lie_in_the_unit_range_at_one_size(video, tmp_path):
    files = video.files()
    with pytest.raises(InvalidInput, match=r"run/0000\.npy: reaches 1.0.* must lie in"):
        score(tmp_path, files, write_files(tmp_path / "bright", files))
    files = {"0.npy": npy(np.ones((40, 40, 3))), "1.npy": npy(np.ones((40, 41, 3)))}
    with pytest.raises(InvalidInput, match="1: is 41×40, but the frame before it is 40×40"):
        score(tmp_path, files, write_files(tmp_path / "mixed", files))


def test_memory_does_not_grow_with_a_sequence(tmp_path):
    frame = npy(np.full((120, 160, 3), 0.5, np.float32))

    def peak(length):
        folder = write_files(tmp_path / f"{length}", {f"{n}.npy": frame for n in range(length)})
        tracemalloc.start()
        score_submission(folder, folder, protocol="hdr-video", metrics=["temporal"], threads=1)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(2)
    assert peak(60) < peak(6) + 2 * len(frame)


def test_extra_metrics_see_what_psnr_mu_sees(data, tmp_path):
    results = write_files(tmp_path, data.validation.files())
    scores = score_submission(results, data.validation.path, metrics=["ssim", "pu_psnr"]).images[
        "0001"
    ]
    images = data.validation.images()["0001"], data.validation.examples["0001"].truth
    result, truth = (image.to_array() ** 2.24 for image in images)
    result, truth = (np.tanh(each / np.percentile(truth, 99)) for each in (result, truth))
    assert scores["ssim"] == pytest.approx(skimage_ssim(toned(result), toned(truth), 1), abs=1e-5)
    error = np.mean((pu(1000 * result) - pu(1000 * truth)) ** 2)
    assert scores["pu_psnr"] == pytest.approx(10 * np.log10(256**2 / error), abs=1e-4)
    with pytest.raises(InvalidInput, match="temporal needs the protocol hdr-video"):
        score_submission(results, data.validation.path, metrics=["temporal"])


def test_the_manuals_own_metric_is_found_through_its_entry_point(video, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "scoring.md").read_text()
    source = re.search(r"```python\n(# hdr_mae\.py\n.*?)```", manual, re.DOTALL)[1]
    name, target = re.search(r'"hdrboard.metrics"]\n(\w+) = "(.*)"', manual).groups()
    package = {
        "hdr_mae.py": source.encode(),
        "hdr_mae-1.dist-info/METADATA": b"Name: hdr-mae\nVersion: 1\n",
        "hdr_mae-1.dist-info/entry_points.txt": f"[hdrboard.metrics]\n{name} = {target}".encode(),
    }
    with pytest.raises(InvalidInput, match="There is no metric “mae”"):
        find_metric(name)
    monkeypatch.syspath_prepend(write_files(tmp_path / "packages", package))
    try:
        scores = score(tmp_path, video.files(), video.path, metrics=[name]).images["run/0000"]
    finally:
        find_metric.cache_clear()
        sys.modules.pop("hdr_mae", None)
    errors = toned(video.frames()["run/0000"]) - toned(video.truths["run/0000"])
    assert scores == {"mae": pytest.approx(np.abs(errors[INSIDE]).mean(), rel=1e-4)}


def prepared(video, tmp_path, rename):
    files = {
        rename(path.relative_to(video.path).as_posix()): path.read_bytes()
        for path in video.path.glob("*/*")
    }
    split = open_split(write_files(tmp_path / "split", files))
    prepare_truth(split, tmp_path)
    return split


def test_a_split_may_keep_truth_and_inputs_in_folders_of_their_own(video, tmp_path):
    split = prepared(
        video, tmp_path, lambda name: name.replace("/", "/gt/" if "exr" in name else "/ldr/")
    )
    assert (split.ids, split.input_names) == (list(video.truths), ["frames"])


@pytest.mark.parametrize(
    "rename",
    [
        lambda name: name.replace(".png", "_tm.png"),
        lambda name: name.replace(".png", "_gt.png"),
        lambda name: f"previews/{name}" if "png" in name else name,
        lambda name: name.replace("/", "/previews/") if "png" in name else name,
    ],
)
def test_what_may_be_a_preview_of_the_truth_is_never_taken_for_an_input(video, tmp_path, rename):
    with pytest.raises(InvalidInput, match="may be a preview of the ground truth"):
        prepared(video, tmp_path, rename)

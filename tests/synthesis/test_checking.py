import shutil

import cv2
import numpy as np
import pytest

from hdrboard_scoring import InvalidInput
from hdrboard_scoring.png import encode_png
from tests.support.command import run
from tests.support.data import Split


def test_a_sound_split_is_drawn(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "is sound" in run("dataset", "check", data.validation.path)
    sheet = cv2.imread("validation-sheet.png")[..., ::-1]
    frame = data.validation.examples["0000"].frames["medium"]
    drawn = cv2.resize(sheet[22:158, 248:452], frame.shape[1::-1], interpolation=cv2.INTER_AREA)
    assert np.abs(drawn.astype(int) - frame).mean() < 6


def test_real_data_is_sound(ntire, tmp_path):
    assert "is sound" in run("dataset", "check", ntire / "dataset", "--sheet", tmp_path / "a.png")


def test_each_fault_is_explained_and_the_sheet_is_still_drawn(tmp_path):
    split = Split(tmp_path / "split", 0, 9)
    folder = split.path
    (folder / "0000_long.png").unlink()
    (folder / "0001_gt.png").write_bytes(b"text")
    (folder / "0002_short.png").write_bytes(encode_png(np.zeros((5, 5, 3), np.uint8)))
    np.save(folder / "0003_exposures.npy", [1, -1, -3])
    shutil.copy(folder / "0004_long.png", folder / "0004_short.png")
    np.save(folder / "0005_alignratio.npy", 65535)
    upside_down = split.examples["0006"].truth.codes[::-1]
    (folder / "0006_gt.png").write_bytes(encode_png(upside_down))
    for path in folder.glob("0007_*"):
        shutil.copy(path, folder / path.name.replace("7", "8"))

    with pytest.raises(InvalidInput) as refusal:
        run("dataset", "check", folder, "--sheet", tmp_path / "sheet.png")
    beginnings = [
        "0000_long.png: is missing",
        "0001_gt.png: is not a PNG",
        "0002_short.png: is 5×5",
        "0003_exposures.npy: holds [1.0, -1.0, -3.0]",
        "0004_short.png: is brighter",
        "0005_gt.png: differs from 0005_medium.png",
        "0006_gt.png: differs from 0006_medium.png",
        "0008_gt.png: is a copy of 0007_gt.png",
    ]
    for problem, beginning in zip(refusal.value.problems, beginnings, strict=True):
        assert problem.startswith(beginning)
    assert (cv2.imread(tmp_path / "sheet.png") == [90, 90, 255]).all(axis=2).any()

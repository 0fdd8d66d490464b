import json
import os
import shutil

import pytest
import torch

from hdrboard_cli.output import Failure
from hdrboard_scoring import InvalidInput, read_submission
from hdrboard_worker.baselines.registry import METHODS, SHIPPED_WEIGHTS
from tests.baselines.samples import NETWORKS
from tests.support.command import run


def images_in(archive):
    return {id: image.codes.tolist() for id, image in read_submission(archive).items()}


def test_the_list():
    listed = {each.pop("name"): each for each in json.loads(run("baseline", "list", "--json"))}
    assert listed["compact-multi"] == {"inputs": ["short", "medium", "long"], "has_weights": True}
    assert listed["hdrunet"] == {"inputs": ["medium"], "has_weights": False}


def test_the_list_has_a_line_for_each_network_in_80_columns(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = [line.strip() for line in run("baseline", "list").splitlines()]
    for each in NETWORKS:
        assert any(line.startswith(each.name) and line.endswith(each.summary) for line in lines)


def test_a_team_runs_and_trains_on_its_folder_of_downloads(world, data, tmp_path, monkeypatch):
    world.load(splits={"training": {"path": str(data.training.path), "training": True}})
    monkeypatch.setenv("HDRBOARD_URL", world.url)
    monkeypatch.setenv("HDRBOARD_TOKEN", world.team("blue").token)
    folder, board = tmp_path / "downloads", ("--challenge", "hdr", "--track", "multi", "--phase")
    run("download", *board, "dev", "--training", "--to", folder)
    run("baseline", "run", "merge", folder, folder / "results.zip")
    run("baseline", "run", "merge", data.validation.path, tmp_path / "b.zip")
    assert images_in(folder / "results.zip") == images_in(tmp_path / "b.zip")
    run(
        "baseline",
        "train",
        "compact-multi",
        folder,
        tmp_path / "w.safetensors",
        "--steps",
        1,
        "--patch",
        16,
    )

    medium = folder / "hdr-validation-medium.zip"
    with pytest.raises(Failure, match="holds input frames"):
        run("baseline", "run", "merge", folder, medium)
    with pytest.raises(InvalidInput, match=r"no \*_short.png files"):
        run("baseline", "run", "merge", medium, tmp_path / "a.zip")
    run("download", *board, "final", "--to", folder)
    with pytest.raises(InvalidInput, match=r"several splits \(hdr-test, hdr-validation\)"):
        run("baseline", "run", "merge", folder, tmp_path / "a.zip")


def test_a_bad_frame_leaves_earlier_results_as_they_were(data, tmp_path):
    split = shutil.copytree(data.test.path, tmp_path / "split")
    (split / "0004_medium.png").write_bytes(b"text")
    (tmp_path / "out.zip").write_bytes(b"earlier")
    with pytest.raises(InvalidInput, match=r"0004_medium\.png: is not a PNG"):
        run("baseline", "run", "denoise", split, tmp_path / "out.zip")
    assert [path.read_bytes() for path in tmp_path.glob("out*")] == [b"earlier"]


class Runs:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_weights_that_are_missing_or_wrong(data, tmp_path):
    def refused(name, cause, *options):
        with pytest.raises(InvalidInput, match=cause):
            run("baseline", "run", name, data.validation.path, tmp_path / "out.zip", *options)

    shipped, file = SHIPPED_WEIGHTS / "compact-multi.safetensors", tmp_path / "model.pth"
    refused("hdrunet", "comes without weights. Give --weights with its authors' checkpoint, or")
    refused("adnet", "comes without weights. Give --weights with the result of")
    refused("adnet", "another network than adnet", "--weights", shipped)
    refused("hdrunet", "does not exist", "--weights", file)
    refused("merge", "takes no weights", "--weights", shipped)
    refused("compact-single", "another network than compact-single", "--weights", shipped)
    refused("unet", "Choose from no-processing")
    refused("merge", "no device “tpu”", "--device", "tpu")
    file.write_bytes(shipped.read_bytes()[:-9])
    refused("compact-multi", "is damaged", "--weights", file)
    torch.save({"weight": Runs(tmp_path / "ran")}, file)
    refused("hdrunet", "never loaded", "--weights", file)
    torch.save(
        {"state_dict": {k: v / 0 for k, v in METHODS["hdrunet"]().state_dict().items()}}, file
    )
    refused("hdrunet", "NaN or infinite", "--weights", file)
    assert [path.name for path in tmp_path.iterdir()] == ["model.pth"]

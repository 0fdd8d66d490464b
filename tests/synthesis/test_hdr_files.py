import os

import cv2
import numpy as np
import OpenEXR
import pytest

from hdrboard_scoring import InvalidInput
from hdrboard_synthesis.footage import find_scenes
from hdrboard_synthesis.hdr_files import read_radiance
from tests.support.footage import picture, write_exr, write_hdr

PIXELS = picture(0)
R, G, B = PIXELS.transpose(2, 0, 1)


def tiled():
    tiles = OpenEXR.TileDescription()
    tiles.xSize = tiles.ySize = 16
    return {"type": OpenEXR.tiledimage, "tiles": tiles}


@pytest.mark.parametrize(
    ("channels", "header"),
    [
        ({"R": R, "G": G, "B": B, "A": R * 0, "Z": G}, {}),
        ({"R": R, "G": G, "B": B}, tiled()),
        ({"R": R.astype("f2"), "G": G.astype("f2"), "B": B.astype("f2")}, {}),
        ({"View.Combined.R": R, "View.Combined.G": G, "View.Combined.B": B}, {}),
        ({"R": R, "G": G, "B": B, "diffuse.R": G, "diffuse.G": G, "diffuse.B": G}, {}),
    ],
    ids=["alpha and depth", "tiled", "half", "one layer", "further layers"],
)
def test_exr_files_as_programs_save_them(tmp_path, channels, header):
    path = write_exr(tmp_path / "é 1.EXR", channels, **header)
    np.testing.assert_allclose(read_radiance(path), PIXELS, rtol=1e-3)


def test_other_primaries_become_rec_709(tmp_path):
    rec_2020 = (0.708, 0.292, 0.17, 0.797, 0.131, 0.046, 0.3127, 0.329)
    # Rec. 709's red, green and blue in Rec. 2020, from ITU-R BT.2087.
    primaries = [[[0.6274, 0.0691, 0.0164], [0.3293, 0.9195, 0.088], [0.0433, 0.0114, 0.8956]]]
    path = write_exr(tmp_path / "a.exr", np.float32(primaries), chromaticities=rec_2020)
    path = path.rename(tmp_path / os.fsdecode(b"caf\xe9.exr"))
    np.testing.assert_allclose(read_radiance(path)[0], np.eye(3), atol=2e-4)

    line = f"\nPRIMARIES= {' '.join(map(str, rec_2020))}\n".encode()
    path.write_bytes(write_hdr(path, np.float32(primaries)).read_bytes().replace(b"\n", line, 1))
    np.testing.assert_allclose(read_radiance(path)[0], np.eye(3), atol=0.01)


def test_negatives_and_overflowed_highlights_are_clipped(tmp_path):
    path = write_exr(tmp_path / "a.exr", np.float32([[[-0.01, np.inf, 7], [-np.inf, 1, 2]]]))
    assert read_radiance(path).tolist() == [[[0, 7, 7], [0, 1, 2]]]


@pytest.mark.parametrize("width", [4, 56], ids=["flat", "run-length coded"])
def test_radiance_files_read_as_in_opencv(tmp_path, width):
    path = tmp_path / "a.hdr"
    cv2.imwrite(path, PIXELS[:, :width, ::-1])
    expected = cv2.imread(path, cv2.IMREAD_UNCHANGED)[..., ::-1]
    np.testing.assert_array_equal(read_radiance(path), expected)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_bytes(b"\x89PNG"), "not OpenEXR, Radiance"),
        (lambda path: path.write_bytes(write_exr(path, PIXELS).read_bytes()[:-99]), "cut-off"),
        (lambda path: path.write_bytes(write_exr(path, PIXELS).read_bytes()[:50]), "cut-off"),
        (lambda path: path.write_bytes(write_hdr(path, PIXELS).read_bytes()[:-99]), "cut-off"),
        (lambda path: write_exr(path, PIXELS * np.float32([1, np.nan, 1])), "NaN in 2,240"),
        (lambda path: write_exr(path, {"Z": R}), "channels"),
        (lambda path: path.write_bytes(b"#?RADIANCE\n\n-Y 90000 +X 90000\n"), "limit"),
        (lambda path: path.write_bytes(b"#?RADIANCE\n\n+Y 9 +X 9\n"), "top left"),
    ],
)
def test_a_bad_picture_is_refused_by_name(tmp_path, make, cause):
    make(tmp_path / "bad.exr")
    with pytest.raises(InvalidInput, match=rf"bad\.exr: .*{cause}"):
        read_radiance(tmp_path / "bad.exr")


def test_real_photographs_have_their_listed_size_and_range(photos):
    rows = [line.split("|") for line in (photos / "SOURCES.md").read_text().splitlines()]
    listed = {row[1].strip(): (*row[2:4], row[8]) for row in rows if len(row) > 8 and "." in row[1]}
    assert len(listed) == 28
    for name, (size, stops, notes) in listed.items():
        pixels = read_radiance(photos / name)
        assert f"{pixels.shape[1]}x{pixels.shape[0]}" == size.strip()
        assert pixels.min() >= 0
        luminance = pixels[::2].reshape(-1, 3) @ [0.2126, 0.7152, 0.0722]
        darkest, brightest = np.percentile(luminance[luminance > 0], [1, 99.99])
        excess = np.log2(brightest / darkest) - int(stops)
        assert -1.5 < excess < (4 if "small negatives" in notes else 1.5), name  # which we clip
    assert sorted(len(scene.frames) for scene in find_scenes([photos])) == [1] * 28 + [8]

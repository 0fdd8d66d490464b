"""What teams really upload either scores as the clean zip, or is refused with every reason."""

import io
import pickle
import struct
import tarfile
import tracemalloc
import zipfile
from contextlib import nullcontext

import imagecodecs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hdrboard_scoring import InvalidInput, score_submission
from hdrboard_scoring.layout import pair_files
from hdrboard_scoring.png import decode_png, encode_png
from hdrboard_scoring.sources import list_members
from tests.support.data import HEIGHT, WIDTH, npy, write_files, zip_of


@pytest.fixture(scope="module")
def score(data, tmp_path_factory):
    path = tmp_path_factory.mktemp("uploads") / "results.zip"

    def score(archive, **options):
        path.write_bytes(archive)
        return score_submission(path, data.validation.path, **options)

    return score


@pytest.fixture
def files(data):
    return data.validation.files()


def problems_of(score, archive, **options):
    with pytest.raises(InvalidInput) as refusal:
        score(archive, **options)
    return refusal.value.problems


def renamed(rename):
    return lambda files: zip_of({rename(name): content for name, content in files.items()})


def ratios_as(convert):
    return lambda files: zip_of(
        {
            name: npy(convert(np.load(io.BytesIO(content)))) if name.endswith(".npy") else content
            for name, content in files.items()
        }
    )


def streamed(files, zip64=False):
    class Pipe(io.BytesIO):
        def seek(self, *_):
            raise OSError

    pipe = Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            with archive.open(name, "w", force_zip64=zip64) as member:
                member.write(content)
    return pipe.getvalue()


def all_zip64(files):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(zipfile, "ZIP64_LIMIT", 10)
        archive = zip_of(files)
    assert b"PK\x06\x06" in archive
    return archive


def with_alpha(content):
    codes = decode_png(content)
    return imagecodecs.png_encode(np.dstack([codes, codes[..., 0]]))


LITTER = {
    "__MACOSX/out/._0000.png": b"x",
    "._0001.png": b"x",
    ".DS_Store": b"x",
    "Thumbs.db": b"x",
    "out/": b"",
    ".ipynb_checkpoints/0000-checkpoint.png": b"x",
    "test.py": b"print()",
    "fact sheet.pdf": b"%PDF-",
    "architecture.png": b"x",
    "plots/1_loss.png": b"x",
    "plots/100_epochs.png": b"x",
    "2021-03-01 screenshot.png": b"x",
    ".Trash-1000/files/0000.png": b"x",
    "code/README.txt": b"pip install it",
    "0000_exposures.npy": npy([-2, 0, 2]),
}

SAME_AS_CLEAN = {
    "parent folders": renamed(lambda name: f"my run/résultats/{name}"),
    "hidden parent folder": renamed(lambda name: f"home/.cache/{name}"),
    "backslashes": renamed(lambda name: f"out\\final\\{name}"),
    "paths that climb": renamed(lambda name: f"../../{name}"),
    "litter": lambda files: zip_of(files | LITTER),
    "reversed": lambda files: zip_of(dict(reversed(files.items()))),
    "stored": lambda files: zip_of(files, zipfile.ZIP_STORED),
    "bzip2": lambda files: zip_of(files, zipfile.ZIP_BZIP2),
    "lzma": lambda files: zip_of(files, zipfile.ZIP_LZMA),
    "data descriptors": streamed,
    "zip64 members": lambda files: streamed(files, zip64=True),
    "zip64 directory": all_zip64,
    "self-extracting": lambda files: b"MZ" * 500 + zip_of(files),
    "upper case": renamed(str.upper),
    "no padding": renamed(lambda name: name.replace("000", "", 1)),
    "more padding": renamed(lambda name: name.replace("000", "00000", 1)),
    "suffixes": renamed(
        lambda name: name.replace(".png", "_medium.png").replace("ratio", "exposures")
    ),
    "alpha": lambda files: zip_of(files | {"0001.png": with_alpha(files["0001.png"])}),
    "ratio of shape (1,)": ratios_as(lambda ratio: ratio.reshape(1)),
    "float32 ratio": ratios_as(lambda ratio: ratio.astype(np.float32)),
    "big-endian ratio": ratios_as(lambda ratio: ratio.astype(">f8")),
    "long double ratio": ratios_as(lambda ratio: ratio.astype(np.longdouble)),
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_scores_as_the_clean_zip(score, files, form):
    assert score(SAME_AS_CLEAN[form](files)) == score(zip_of(files))


@pytest.mark.parametrize("kind", [np.int16, np.uint16, np.int64, np.float16])
def test_a_ratio_of_any_real_type(score, files, kind):
    def with_ratio(ratio):
        return score(zip_of(files | {"0000_alignratio.npy": npy(ratio)}))

    assert with_ratio(kind(2048)) == with_ratio(2048.0)


def test_a_folder_scores_as_its_zip(score, files, data, tmp_path):
    folder = write_files(tmp_path, {f"out/{name}": content for name, content in files.items()})
    assert score_submission(folder, data.validation.path) == score(zip_of(files))


def blank(shape, kind):
    return encode_png(np.ones(shape, kind))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("0001.png", None, "is missing"),
        ("0001_alignratio.npy", None, "is missing"),
        ("1.png", b"", "same id appears 2 times"),
        ("copy/0001.png", b"", "same id appears 2 times"),
        ("0001 (1).png", b"", "same id appears 2 times"),
        ("0003.png", b"", "not one of the 3 expected"),
        (
            "0001.png",
            blank((WIDTH, HEIGHT, 3), np.uint16),
            "is 24×36 pixels. Save it as 16-bit RGB, 36×24",
        ),
        ("0001.png", blank((HEIGHT, WIDTH, 3), np.uint8), "is 8-bit RGB"),
        ("0001.png", blank((HEIGHT, WIDTH), np.uint16), "is 16-bit grey"),
        ("0001.png", blank((5, 5), np.uint8), "is 8-bit grey and is 5×5 pixels"),
        ("0001.png", blank((HEIGHT, WIDTH, 3), np.uint16)[:-30], "corrupt"),
        ("0001.png", b"", "not a PNG"),
        ("0001_alignratio.npy", npy(0.0), "zero"),
        ("0001_alignratio.npy", npy(-3), "negative"),
        ("0001_alignratio.npy", npy(np.nan), "NaN"),
        ("0001_alignratio.npy", npy(np.inf), "infinite"),
        ("0001_alignratio.npy", npy(1e-300), "outside the range"),
        ("0001_alignratio.npy", npy([1, 2, 3]), "3 numbers, not 1"),
        ("0001_alignratio.npy", npy("12"), "not real numbers"),
        ("0001_alignratio.npy", npy(np.array({}), allow_pickle=True), "pickled"),
        ("0001_alignratio.npy", pickle.dumps(2.0), "pickled"),
        ("0001_alignratio.npy", npy(1.0).replace(b"(), ", b"(9999999999999,)"), "not a readable"),
        ("0001_alignratio.npy", npy(np.ones((99, 99))), "Save one positive number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named(score, files, name, content, words):
    files[name] = content
    (problem,) = problems_of(
        score, zip_of({key: value for key, value in files.items() if value is not None})
    )
    assert name in problem.partition(": ")[0]
    assert words in problem


def test_all_problems_come_at_once(score, files):
    files |= {"0000.png": b"?", "0000_alignratio.npy": npy(0), "0002.png": b"?", "0009.png": b""}
    del files["0002_alignratio.npy"]
    names = [problem.partition(":")[0] for problem in problems_of(score, zip_of(files))]
    assert names == [
        "0009.png",
        "0000.png",
        "0000_alignratio.npy",
        "0002.png",
        "0002_alignratio.npy",
    ]


def tar_of(files, mode):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        archive.addfile(tarfile.TarInfo("0000.png"))
    return buffer.getvalue()


def patched(files, offset, layout, value):
    """A zip in whose directory a field of 0000.png's entry is overwritten."""
    archive = bytearray(zip_of({"0000.png": b""} | files, zipfile.ZIP_STORED))
    struct.pack_into(layout, archive, archive.index(b"PK\x01\x02") + offset, value)
    return archive


BAD_ARCHIVES = {
    "is not a zip": lambda files: b"hello",
    "not a zip. Pack": lambda files: b"",
    "is a rar archive": lambda files: b"Rar!\x1a\x07\x01\x00" + bytes(99),
    "is a 7z archive": lambda files: b"7z\xbc\xaf\x27\x1c" + bytes(99),
    "is a tar archive": lambda files: tar_of(files, "w"),
    "tar.gz archive": lambda files: tar_of(files, "w:gz"),
    "is truncated": lambda files: zip_of(files)[:-200],
    "is encrypted": lambda files: patched(files, 8, "<H", 1),
    "0000.png: uses zip compression method 9": lambda files: patched(files, 10, "<H", 9),
    "0000.png: fails its CRC": lambda files: patched(files, 16, "<I", 7),
    "inner.zip: is an archive within": lambda files: zip_of({"inner.zip": zip_of(files)}),
    "no files at all": lambda files: zip_of({}),
    "only files such as out_0.png": lambda files: zip_of({"code.zip": b"", "out_0.png": b""}),
    "only files such as a.exr": lambda files: zip_of({"a.exr": b""}),
}


@pytest.mark.parametrize("words", BAD_ARCHIVES)
def test_a_bad_archive_is_explained(score, files, words):
    (problem,) = problems_of(score, BAD_ARCHIVES[words](files))
    assert words in problem


@pytest.mark.parametrize(
    ("sent", "expected", "hinted"),
    [
        (201, 60, True),
        (60, 201, True),
        (59, 201, True),
        (61, 60, False),
        (100, 201, False),
        (60, 60, False),
    ],
)
def test_the_other_phases_ids_are_recognized(tmp_path, sent, expected, hinted):
    def ids(count):
        return [f"{number:04}" for number in range(count)]

    members = list_members(write_files(tmp_path, {f"{id}.png": b"" for id in ids(sent)}))
    with pytest.raises(InvalidInput, match="phase “other”") if hinted else nullcontext():
        pair_files(members, ids(expected), {"other": ids(261 - expected)})


def test_a_stray_picture_is_not_taken_for_another_phases_image(tmp_path):
    members = list_members(write_files(tmp_path, {"0000.png": b"", "plots/1_loss.png": b""}))
    assert pair_files(members, ["0000"], {"other": ["0000", "0001"]}).problems == []


def test_ids_need_not_be_numbers(tmp_path):
    names = ["Fire_1.png", "fire_10_out.png", "fire.png"]
    members = list_members(write_files(tmp_path, dict.fromkeys(names, b"")))
    results = pair_files(members, ["fire_001", "fire_010", "fire"]).results
    assert [files.png.name for files in results] == names


def test_a_name_cannot_add_lines_or_drive_the_terminal(score, files):
    (problem,) = problems_of(score, zip_of(files | {"9 \n\x1b[2J" + "x" * 100 + ".npy": b""}))
    assert problem.isprintable()


def test_the_archive_size_limit(score, files):
    (problem,) = problems_of(score, zip_of(files), max_archive_bytes=1000)
    assert "over the limit of 1 kB" in problem


@pytest.mark.parametrize(("count", "length"), [(50_001, 1), (200, 50_000)])
def test_the_member_limits(score, count, length):
    archive = zip_of(
        {str(number).ljust(length): b"" for number in range(count)}, zipfile.ZIP_STORED
    )
    (problem,) = problems_of(score, archive)
    assert "50,000 files" in problem


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
@pytest.mark.parametrize("honest", [True, False])
def test_a_member_that_expands_hugely_costs_no_memory(score, files, method, honest):
    score(zip_of(files))  # so that loading compiled code is not counted
    archive = bytearray(zip_of({"0000.png": b""} | files | {"0000.png": bytes(20_000_000)}, method))
    if not honest:
        struct.pack_into("<I", archive, archive.index(b"PK\x01\x02") + 24, 100_000)
    tracemalloc.start()
    (problem,) = problems_of(score, archive)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert problem.startswith("0000.png: ")
    assert ("over its limit" if honest else "damaged") in problem
    assert peak < 5_000_000


@given(
    st.sampled_from([0, 8, 12, 14]),
    st.lists(st.tuples(st.integers(-700, 200), st.integers(0, 255)), max_size=4),
)
def test_a_damaged_zip_never_gives_another_score(score, data, method, changes):
    archive = bytearray(zip_of(data.validation.files(), method))
    for position, byte in changes:
        archive[position] = byte
    try:
        means = score(archive).means
    except InvalidInput:
        return
    assert means == pytest.approx(data.validation.expected(), abs=1e-9)

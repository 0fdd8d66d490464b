import pytest

from hdrboard_scoring import Readme, read_submission
from hdrboard_scoring.readme import parse_readme
from tests.support.data import README, write_files

TEXT = README.decode()
EXPECTED = Readme(0.43, cpu=False, extra_data=True, description="a U-Net: small")


@pytest.mark.parametrize(
    "content",
    [
        README,
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("\n", "\r").encode(),
        TEXT.encode("utf-16"),
        ("\n \n" + TEXT.replace("\n", "\n\n")).encode(),
        TEXT.replace("runtime", "durée").encode("cp1252"),
        TEXT.replace(" : ", "\uff1a").encode(),
        TEXT.replace(" : ", ":\t").encode(),
        TEXT.replace("] : ", "] = ").encode(),
        TEXT.replace(": 0\n", ": GPU (V100)\n").replace(": 1\n", ": yes\n").encode(),
        ("Submission: 2\nTeam Blue\n" + TEXT).encode(),
        TEXT.replace(" : ", "\t").replace("description\t", "description:").encode(),
        TEXT.replace("] : ", "];").encode(),
        TEXT.replace("] : ", "],").encode(),
        TEXT.replace("] : ", "] ").encode(),
        b"0.43\n0\n1\nnote: a U-Net:\nsmall\0",
    ],
)
def test_however_it_was_saved(content):
    assert parse_readme(content) == EXPECTED


@pytest.mark.parametrize(
    ("typed", "seconds"),
    [
        ("0.43s", 0.43),
        ("0.43 seconds on a V100", 0.43),
        ("~.43", 0.43),
        ("0,43", 0.43),
        ("0,430", 0.43),
        ("4.3e-1", 0.43),
        ("430 ms", 0.43),
        ("2 min", 120),
        ("430 µs", 0.00043),
        ("2 h", 7200),
        ("25 fps", None),
        ("1 250 ms", None),
        ("1:30", None),
        ("1,250.5", 1250.5),
        ("1,250", None),
        ("1.2.3", None),
        ("-1", None),
        ("nan", None),
        ("1e999", None),
        ("", None),
    ],
)
def test_runtimes(typed, seconds):
    assert parse_readme(f"runtime [s]: {typed}".encode()).runtime == pytest.approx(seconds)


@pytest.mark.parametrize(
    ("typed", "count"), [("80647", 80647), ("80,647", 80647), ("80.6K", 80600), ("1.2 M", 1200000)]
)
def test_the_2022_layout(typed, count):
    text = f"runtime: 2\nnumber of operations [GMAcc] : 1\nparameters : {typed}\nOther: x"
    assert parse_readme(text.encode()) == Readme(2, gmacs=1, parameters=count, description="x")


@pytest.mark.parametrize(
    ("line", "gmacs"),
    [
        ("operations [GMACs] : 1.2 TMACs", 1200),
        ("TMACs : 1.2", 1200),
        ("MMACs : 500", 0.5),
        ("MACs (G) : 500", 500),
        ("operations [GMACs] : 1.2 TFLOPs", None),
        ("GFLOPs : 300", None),
    ],
)
def test_units_count_wherever_they_stand(line, gmacs):
    text = f"runtime in ms per image: 430\n{line}\nparameters in millions: 2"
    assert parse_readme(text.encode()) == Readme(0.43, gmacs=gmacs, parameters=2_000_000)


def test_a_real_2022_readme(ntire):
    readme = parse_readme((ntire / "readme-2022.txt").read_bytes())
    assert (readme.gmacs, readme.parameters, readme.cpu) == (199.388, 80647, None)
    assert readme.description == "Pytorch implementation. GPU:3090, epoch:200"


@pytest.mark.parametrize("readme", [EXPECTED, Readme(), Readme(1e-5, gmacs=12.5, parameters=7)])
def test_what_we_write_reads_back(readme):
    assert parse_readme(readme.to_text().encode()) == readme


@pytest.mark.parametrize(
    "content", [b"", b"\xff\xfe\xfd", b"9" * 70_000], ids=["empty", "binary", "huge"]
)
def test_an_unreadable_readme_is_merely_empty(data, tmp_path, content):
    folder = write_files(tmp_path, data.validation.files() | {"readme.txt": content})
    assert read_submission(folder).readme == Readme()


def test_a_unit_in_the_label_counts_unless_the_value_has_its_own():
    readme = parse_readme(b"runtime [ms]: 430\nGMACs: 12\nparams (M): 0.08")
    assert (readme.runtime, readme.parameters) == (pytest.approx(0.43), 80000)
    assert parse_readme(b"runtime [ms]: 2 s\nmachine, CPU or GPU: 1") == Readme(2, cpu=True)

import csv
import io
import os
import re
import shutil
import subprocess
import zipfile
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt

from hdrboard_cli.loading import load_challenge
from hdrboard_server.report.charts import Point, Scatter, Series
from hdrboard_server.report.drawing import to_figure
from hdrboard_server.report.formats import as_latex, latex_document
from hdrboard_server.report.tables import Cell, Table
from tests.support.processes import hdrboard
from tests.support.services import as_environment
from tests.support.world import CHALLENGE, FINAL

EXAMPLE = Path(__file__).parents[2] / "examples" / "ntire2021.yaml"
# Tables 1 and 2 of arXiv:2106.01439: each team's rank in PSNR-µ, PSNR and runtime.
PAPER = {
    "single": {
        "NOAHTCV": [1, 2, 5], "XPixel": [2, 3, 2], "BOE-IOT-AIBD": [3, 1, 4],
        "CET CVLab": [4, 4, 1], "CVRG": [5, 5, 3], "no processing": [],
    },
    "multi": {
        "MegHDR": [1, 1, 2], "SuperArtifacts": [2, 2, 4], "NOAHTCV": [3, 3, 1],
        "ZJU231": [4, 4, 3], "no processing": [], "Samsung Research Bangalore": [],
    },
}  # fmt: skip
NAMES = [
    r"\input{x} $a_b$ & 100% #1",
    "=1+1 | <b>[x](y) *z* --",
    "[清华大学视觉实验室小队] Łódź 🙂",
]


def compile_latex(folder):
    """The text of the PDF's log."""
    if not shutil.which("pdflatex"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("LaTeX is not installed")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "report.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    assert not re.search(r"Overfull \\hbox \(\d\d", done.stdout), done.stdout
    return done.stdout


def test_the_published_results_get_the_papers_ranks(empty_world, stack, tmp_path):
    load_challenge(empty_world.site, EXAMPLE)
    for track, expected in PAPER.items():
        board = f"/challenges/ntire2021/tracks/{track}/phases/final"
        entries = empty_world.entries(board)
        assert {each["team"]: list(each["ranks"].values()) for each in entries} == expected
        assert all(each["reported"] and each["submission"] is None for each in entries)
    assert "were not scored here" in empty_world.anonymous.web.get(board).text

    settings = as_environment(stack | {"data": empty_world.site.settings.data})
    hdrboard("report", "ntire2021", folder := tmp_path / "report", **settings).check_returncode()
    rows = (folder / "tables" / "multi.final.md").read_text().splitlines()
    assert rows[0] == "| Team | Username | PSNR-µ | PSNR | Runtime (s) | GPU | Ensemble |"
    assert (
        rows[3]
        == "| SuperArtifacts | evelynchee | 36.968 (2) | 38.723 (2) | 3.80 (4) | RTX 2080 Ti | – |"
    )
    assert rows[6].startswith(
        r"| Samsung Research Bangalore<sup>\*</sup> | AnointedKnight | 37.151 |"
    )
    assert rows[7].startswith("| no processing | – | 25.266 | 27.408 |")
    assert {"single.final.scores.pdf", "final.all.svg", "multi.final.runtime.pdf"} < {
        each.name for each in (folder / "figures").iterdir()
    }
    assert "exists already" in hdrboard("report", "ntire2021", folder, **settings).stderr
    assert "Output written" in compile_latex(folder)


def test_a_reported_result_displaces_no_team(world, data):
    results = [{"team": "Famous", "scores": {"psnr_mu": 99}}]
    world.load(
        reported=[{"track": "single", "phase": "dev", "source": "A paper", "results": results}]
    )
    assert [entry["rank"] for entry in world.entries()] == [1]
    world.team("blue").scored(data.validation.zip())
    assert [(entry["team"], entry["rank"]) for entry in world.entries()] == [
        ("Famous", None),
        ("Blue", 1),
    ]


def test_the_download_keeps_names_text_and_hidden_scores_out_of_the_archive(world, data, tmp_path):
    world.load(
        terms="Be *fair*.",
        pages=[{"slug": "faq", "text": "See [the terms](/challenges/hdr/terms)."}],
    )
    for number, name in enumerate(NAMES):
        team = world.team(f"user{number}", name)
        team.scored(data.validation.zip(0.04 - number / 100))
        hidden = team.scored(data.test.zip(0.01 + number / 100), FINAL)["id"]
    secret = f"{world.boss.get(f'/submissions/{hidden}')['scores']['psnr_mu']:.3f}"
    assert team.api.get(f"{CHALLENGE}/report.zip").status_code == 403
    with zipfile.ZipFile(
        io.BytesIO(world.boss.api.get(f"{CHALLENGE}/report.zip").content)
    ) as archive:
        archive.extractall(folder := tmp_path / "report")

    with (folder / "tables" / "single.final.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["Team"] for row in rows] == [NAMES[0], f"'{NAMES[1]}", NAMES[2]]
    assert (float(rows[2]["PSNR-µ"]), rows[2]["PSNR-µ rank"]) == (float(secret), "3")
    html = MarkdownIt().enable("table").render((folder / "tables" / "single.final.md").read_text())
    assert [
        row[0].text for row in ElementTree.fromstring(f"<p>{html}</p>").find(".//tbody")
    ] == NAMES
    for name in ("single.final.scores", "single.final.against-dev", "single.dev.progress"):
        assert set(NAMES) < set(
            ElementTree.parse(folder / "figures" / f"{name}.svg").getroot().itertext()
        )

    site = folder / "site"
    assert not list(site.glob("figures/*final*"))
    assert "The scores are hidden" in (site / "boards" / "single.final.html").read_text()
    assert "Resampled by image" in (site / "boards" / "single.dev.html").read_text()
    for page in site.rglob("*.html"):
        text = page.read_text()
        assert not re.search(f"{secret}|Log in|Console|Submit|<script", text)
        links = re.findall(r'(?:href|src)="([^"#]+)', text)
        assert len(links) > 5
        assert all((page.parent / link).resolve().is_relative_to(site) for link in links)
        assert all((page.parent / link).is_file() for link in links)
    assert "Output written" in compile_latex(folder)


def test_latex_takes_any_character_and_any_number_of_rows(tmp_path):
    signs = "".join(filter(str.isprintable, map(chr, [*range(32, 0x530), *range(0x2000, 0x2200)])))
    rows = [[Cell(signs[start : start + 20], note="*")] for start in range(0, len(signs), 20)]
    (tmp_path / "table.tex").write_text(as_latex(Table(NAMES[0], ["Team"], range(0), rows)))
    (tmp_path / "report.tex").write_text(latex_document(["table.tex"], []))
    assert re.search(r"Output written on report.pdf \(\d+ pages", compile_latex(tmp_path))


@pytest.mark.parametrize(("count", "fewest"), [(8, 8), (25, 22), (200, 18)])
def test_labels_overlap_neither_each_other_nor_a_point(count, fewest):
    places = np.random.default_rng(0).normal(0, 1, (count, 2)) ** 3  # a crowd, with stragglers
    points = [Point(x, y, f"Team number {rank}", rank) for rank, (x, y) in enumerate(places, 1)]
    figure = to_figure(Scatter("a", "A", "x", "y", (Series("", tuple(points)),)), "svg")
    figure.draw_without_rendering()
    (axes,) = figure.axes
    boxes = [text.get_window_extent() for text in axes.texts if text.get_text()]
    assert len(boxes) >= fewest
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert not any(box.count_contains(axes.transData.transform(places)) for box in boxes)


def test_no_line_strikes_a_label():
    points = tuple(Point(x, x, f"Team number {x}", x) for x in range(1, 7))
    series = (Series("", points, "steps"), Series("", points))
    figure = to_figure(Scatter("a", "A", "x", "y", series), "svg")
    figure.draw_without_rendering()
    (axes,) = figure.axes
    steps = axes.transData.transform_path(axes.lines[0].get_path())
    boxes = [text.get_window_extent() for text in axes.texts if text.get_text()]
    assert [steps.intersects_bbox(box, filled=False) for box in boxes] == [False] * 6

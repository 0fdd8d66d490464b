"""Commands that score files on this machine."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hdrboard_cli.output import AsJson, complain, print_scores, print_table, progress_bar
from hdrboard_scoring.catalog import HDR_VIDEO, NTIRE, NTIRE_HDR, Parameters
from hdrboard_scoring.limits import MAX_ARCHIVE_BYTES
from hdrboard_scoring.problems import InvalidInput, Problems, printable
from hdrboard_scoring.protocols import PROTOCOLS, Scoring

Results = Annotated[Path, Argument(help="A zip or a folder of results.")]
Reference = Annotated[Path, Argument(help="A folder or zip with their ground truth.")]
Protocol = Annotated[str, Option(help=f"{' or '.join(PROTOCOLS)}.")]
Metrics = Annotated[
    str | None, Option(help="Which metrics, with commas between.", show_default="the protocol's")
]
Crop = Annotated[
    int | None, Option(min=0, help="The border of a video frame to ignore.", show_default="10")
]
PeakLuminance = Annotated[
    float | None,
    Option(help="The cd/m² of a linear 1. It also makes HDR-VDP-2 absolute.", show_default="1000"),
]


def score(
    results: Results,
    reference: Reference,
    as_json: AsJson = False,
    html: Annotated[
        Path | None, Option(help="Also write a page that compares them image by image.")
    ] = None,
    protocol: Protocol = NTIRE_HDR,
    metrics: Metrics = None,
    crop: Crop = None,
    peak_luminance: PeakLuminance = None,
    mu: Annotated[float, Option(help="The µ of PSNR-µ.")] = NTIRE.mu,
    gamma: Annotated[float, Option(help="The gamma that images are encoded with.")] = NTIRE.gamma,
    percentile: Annotated[
        float, Option(help="The percentile that PSNR-µ divides by.")
    ] = NTIRE.percentile,
    threads: Annotated[int | None, Option(min=1, show_default="one per core, up to 12")] = None,
    max_gb: Annotated[
        float, Option(min=0, max=1e6, help="The largest zip to accept.")
    ] = MAX_ARCHIVE_BYTES / 1e9,
) -> None:
    """Score results against ground truth."""
    scoring = Scoring.of(protocol, _listed(metrics), crop, peak_luminance)
    if html and (html.suffix.lower() not in (".html", ".htm") or html.is_dir()):
        raise InvalidInput(f"--html takes the page to write, such as view.html, not {html}.")
    from hdrboard_scoring.evaluation import evaluate
    from hdrboard_scoring.opening import open_split
    from hdrboard_scoring.sources import list_members

    members = list_members(results, max_archive_bytes=int(max_gb * 1e9))
    split = open_split(reference, scoring.protocol, Parameters(mu, gamma, percentile))
    with progress_bar("Scoring") as progress, redirect_stdout(sys.stderr):  # a metric may print
        evaluation = evaluate(members, split, scoring, progress=progress, threads=threads)
    is_video, word = scoring.protocol == HDR_VIDEO, PROTOCOLS[scoring.protocol].scene_word
    if as_json:
        groups = {"images": evaluation.images, f"{word}s": evaluation.scenes}
        lists = {
            key: [{"id": id, **scores} for id, scores in group.items()]
            for key, group in groups.items()
            if group
        }
        print(json.dumps(evaluation.means | lists))
    else:
        heading, rows = (word, evaluation.scenes) if is_video else ("image", evaluation.images)
        print_scores(heading.capitalize(), scoring.columns, rows, evaluation.means)
    if evaluation.cautions:
        complain(*evaluation.cautions)
    if html:
        from hdrboard_scoring.viewer.offline import write_viewer

        name = printable(results.resolve().name)
        with progress_bar("Drawing") as progress:
            folder = write_viewer(html, name, members, split, scoring, evaluation.images, progress)
        complain(f"Wrote {html}. Its pictures, with the ground truth, are in {folder}.")


def compare(
    a: Results,
    b: Annotated[Path, Argument(help="Other results, to subtract from the first.")],
    reference: Reference,
    as_json: AsJson = False,
    protocol: Protocol = NTIRE_HDR,
    metrics: Metrics = None,
    crop: Crop = None,
    peak_luminance: PeakLuminance = None,
) -> None:
    """Test whether two results differ by more than chance."""
    scoring = Scoring.of(protocol, _listed(metrics), crop, peak_luminance)
    from hdrboard_scoring.evaluation import evaluate
    from hdrboard_scoring.opening import open_split
    from hdrboard_scoring.sources import list_members
    from hdrboard_scoring.statistics import LEVEL, differences, tabulate

    split, scored, problems = open_split(reference, scoring.protocol), [], Problems()
    for letter, results in (("A", a), ("B", b)):
        try:
            with progress_bar(f"Scoring {letter}") as progress, redirect_stdout(sys.stderr):
                scored.append(
                    evaluate(list_members(results), split, scoring, progress=progress).images
                )
        except InvalidInput as refusal:
            problems += [f"{letter}: {problem}" for problem in refusal.problems]
    problems.raise_if_any()

    answers, rows, methods = {}, [], []
    for metric in scoring.columns:
        if not (table := tabulate(scored, metric.name, split.scenes)):
            continue
        gap, margin, p = (float(each[0, 1]) for each in differences(*table))
        answers[metric.name] = {"difference": gap, "interval": [gap - margin, gap + margin], "p": p}
        verdict = "Tied" if p > LEVEL else f"{'A' if metric.sign * gap < 0 else 'B'} is better"
        interval = f"{metric.format(gap - margin)} to {metric.format(gap + margin)}"
        rows.append([metric.heading, verdict, metric.format(gap), interval, f"{p:.2g}"])
        methods.append(table[1].describe(PROTOCOLS[scoring.protocol].scene_word))
    if not answers:
        raise InvalidInput("A comparison needs at least two images with a score.")
    if as_json:
        print(json.dumps(answers))
        complain(methods[0])
    else:
        print_table(["Metric", "Verdict"], ["A minus B", "95% interval", "p"], rows)
        print(f"\n{methods[0]}")
        print("A board corrects this test for all its pairs, so it finds more ties.")


def codalab(
    input: Annotated[Path, Argument(help="The folder that holds ref/ and res/.")],
    output: Annotated[Path, Argument(help="Where to write scores.txt and scores.json.")],
) -> None:
    """Act as the scoring program of a CodaLab or Codabench competition."""
    from hdrboard_scoring.codalab import run_scoring_program

    print(run_scoring_program(input, output), end="")


def _listed(names: str | None) -> list[str] | None:
    return None if names is None else [name.strip() for name in names.split(",")]

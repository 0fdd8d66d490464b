"""Commands that list, run and train the reference methods."""

import json
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Argument, Option, Typer

from hdrboard_cli.datasets import Stills
from hdrboard_cli.extras import needing_extra
from hdrboard_cli.output import AsJson, Failure, print_table, progress_bar
from hdrboard_scoring.baselines import BASELINES, Size, find_baseline
from hdrboard_scoring.catalog import format_decibels
from hdrboard_scoring.problems import InvalidInput, printable
from hdrboard_worker.baselines.training.recipe import Recipe

app = Typer(no_args_is_help=True, help="List, run and train the reference methods.")

Name = Annotated[str, Argument(help="One of `hdrboard baseline list`.")]
Device = Annotated[
    str | None, Option(help="cpu, cuda or cuda:N.", show_default="cuda where present")
]
Half = Annotated[
    bool | None,
    Option("--half/--full", help="Mixed or full precision.", show_default="half on CUDA"),
]

_WEIGHTS = {"none": "needs none", "shipped": "shipped", "required": "not shipped"}


@app.command("list")
def list_(as_json: AsJson = False) -> None:
    """Show the baselines, with the frames that each takes."""
    baselines = BASELINES.values()
    if as_json:
        facts = [
            {"name": each.name, "inputs": each.inputs, "has_weights": each.weights != "required"}
            for each in baselines
        ]
        print(json.dumps(facts))
    else:
        rows = (
            [
                each.name,
                "video" if each.is_video else str(each.frames),
                _WEIGHTS[each.weights],
                each.summary,
            ]
            for each in baselines
        )
        print_table(["Name", "Frames", "Weights", "Method"], [], rows)


@app.command()
def run(
    name: Name,
    dataset: Annotated[
        Path, Argument(help="A folder or zip with 0000_medium.png and so on, or a folder of zips.")
    ],
    output: Annotated[Path, Argument(help="The zip to write.")],
    weights: Annotated[Path | None, Option(help="safetensors, or a PyTorch state dict.")] = None,
    ensemble: Annotated[
        bool, Option("--ensemble", help="Average the eight flips and transposes.")
    ] = False,
    memory_gb: Annotated[
        float | None,
        Option(
            min=0.01,
            max=1e4,
            help="Images that need more are tiled.",
            show_default="4, or 80% of the GPU's free memory",
        ),
    ] = None,
    device: Device = None,
    half: Half = None,
) -> None:
    """Run a baseline on a split's input frames, and write a submission."""
    baseline = find_baseline(name)
    _check_output(output, ".zip")
    from hdrboard_scoring.opening import open_inputs, open_video_inputs

    open_frames = open_video_inputs if baseline.is_video else open_inputs
    split = open_frames(dataset)
    with suppress(InvalidInput):  # which is what a zip of earlier results, or no file, gives
        open_frames(output)
        raise Failure(f"{output} holds input frames. Give the results another name.")
    with needing_extra("baselines"):
        from hdrboard_worker.baselines import devices
        from hdrboard_worker.baselines.engine import Engine
        from hdrboard_worker.baselines.registry import load_method
        from hdrboard_worker.baselines.running import run_baseline

    engine = Engine(
        load_method(baseline, weights),
        devices.choose_device(device),
        ensemble=ensemble,
        memory=None if memory_gb is None else int(memory_gb * 1e9),
        half=half,
    )
    with progress_bar(baseline.name) as progress, devices.explaining_memory("Use --device cpu."):
        readme = run_baseline(
            baseline, engine, split, output, progress, weights.name if weights else ""
        )
    size = f" ({readme.parameters:,} parameters, {readme.gmacs:g} GMACs)" if readme.gmacs else ""
    print(
        f"Wrote {len(split.ids)} images to {output}, in {readme.runtime:g} s each on "
        f"{devices.describe(engine.device)}{size}."
    )


@app.command()
def train(
    name: Name,
    data: Annotated[list[Path], Argument(help="A split, or HDR pictures and folders of them.")],
    output: Annotated[Path, Argument(help="The .safetensors file to write.")],
    validation: Annotated[
        Path | None, Option(help="A split, whose PSNR-µ (PSNR-T for video) picks the weights.")
    ] = None,
    size: Annotated[
        Size | None,
        Option(
            case_sensitive=False,
            help="For a network that has two. A checkpoint or --start-from tells its own.",
            show_default="small on a CPU, full on CUDA",
        ),
    ] = None,
    steps: Annotated[int, Option(min=1)] = Recipe.steps,
    batch: Annotated[int, Option(min=1, max=4096)] = Recipe.batch,
    patch: Annotated[int, Option(min=16, max=4096, help="The side of a patch.")] = Recipe.patch,
    learning_rate: float = Recipe.learning_rate,
    loss: Annotated[str, Option(help="For stills: scores, l1, tanh-l1 or mu-law.")] = Recipe.loss,
    seed: Annotated[int, Option(min=0, max=2**63 - 1)] = Recipe.seed,
    every: Annotated[int, Option(min=1, help="Steps between checkpoints.")] = 500,
    start_from: Annotated[Path | None, Option(help="Weights to fine-tune.")] = None,
    credits: Annotated[str, Option(help="Whose data this is, to store with the weights.")] = "",
    vgg: Annotated[
        str | None,
        Option(
            metavar="FILE_OR_NAME",
            help="VGG-19, for hdrvideo-gan's content and style losses. A name is Hugging Face's.",
        ),
    ] = None,
    stills: Stills = False,
    device: Device = None,
    half: Half = None,
) -> None:
    """Train a network. The same command resumes a run that was stopped."""
    baseline = find_baseline(name)
    _check_output(output, ".safetensors")
    recipe = Recipe(steps, batch, patch, learning_rate, loss.lower(), seed)
    with needing_extra("baselines"):
        from hdrboard_scoring.opening import open_examples
        from hdrboard_worker.baselines import devices
        from hdrboard_worker.baselines.training.data import TrainingData
        from hdrboard_worker.baselines.training.run import Run
        from hdrboard_worker.baselines.training.vgg import load_vgg

    chosen, found = devices.choose_device(device), TrainingData(data, all_stills=stills)
    run = Run(
        baseline,
        recipe,
        found,
        output,
        chosen,
        size=size,
        validation=open_examples(validation) if validation else None,
        half=half,
        start_from=start_from,
        credits=credits,
        vgg=None if vgg is None else load_vgg(vgg),
    )
    if run.step >= steps and output.exists():
        print(f"{run.checkpoint} is at step {run.step} already. Raise --steps to go on.")
        return
    if len(baseline.sizes) > 1:
        print(f"Training the {run.network.size} size of {baseline.name}.", flush=True)
    if baseline.is_video and vgg is None:
        print("Without --vgg, the content and style losses are left out.", flush=True)
    if run.step:
        print(f"Resuming from step {run.step}.", flush=True)
    metric = "PSNR-T" if baseline.is_video else "PSNR-µ"
    # Beside the output, since the system's temporary folder may be in memory.
    with TemporaryDirectory(prefix=f"{output.name}.decoded-", dir=output.parent) as scratch:
        with progress_bar("Decoding") as progress:
            align_on = chosen if run.network.wants_alignment else None
            source = found.decode(baseline, Path(scratch), progress, align_on=align_on, patch=patch)
        with (
            progress_bar("Training") as progress,
            devices.explaining_memory("Lower --batch or --patch."),
        ):
            for report in run.train(source, every, progress):
                stage = f" ({report.stage})" if report.stage else ""
                score = f", {metric} {format_decibels(report.score)} dB" if report.score else ""
                kept = ", kept" if report.is_kept else ""
                print(f"Step {report.step}{stage}: loss {report.loss:.5f}{score}{kept}", flush=True)
    print(f"The weights are in {output}. Use them with `hdrboard baseline run --weights`.")


def _check_output(path: Path, suffix: str) -> None:
    """Before any long work. The suffix also keeps a forgotten argument from replacing an input."""
    if path.suffix.lower() != suffix or path.is_dir():
        raise InvalidInput(
            f"The last argument is the {suffix} file to write, not {printable(str(path))}."
        )
    path.parent.mkdir(parents=True, exist_ok=True)

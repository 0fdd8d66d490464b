"""Commands that build a challenge's data and check it."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from hdrboard_cli.extras import needing_extra
from hdrboard_cli.local import Protocol
from hdrboard_cli.output import print_table, progress_bar
from hdrboard_scoring.catalog import HDR_VIDEO, NTIRE_HDR
from hdrboard_scoring.problems import InvalidInput, Problems
from hdrboard_scoring.protocols import find_protocol
from hdrboard_synthesis.building.options import Options

app = Typer(no_args_is_help=True, help="Build a challenge's data from HDR footage, and check it.")

Stills = Annotated[
    bool, Option("--stills", help="Take numbered files as unrelated photographs, not as video.")
]


def _sensor_option(help: str) -> object:
    return Option(help=help, show_default="NTIRE's", rich_help_panel="Sensor")


@app.command()
def build(
    paths: Annotated[
        list[Path],
        Argument(
            metavar="[FOOTAGE]... OUTPUT",
            help="EXR or Radiance files, or folders of them, and then a new folder to write.",
        ),
    ],
    protocol: Protocol = NTIRE_HDR,
    validation: Annotated[float, Option(help="Its share of the scenes.")] = Options.validation,
    test: Annotated[float, Option(help="Its share of the scenes.")] = Options.test,
    per_still: Annotated[
        int, Option(min=1, max=1000, help="Training examples from each still.")
    ] = Options.per_still,
    per_video: Annotated[
        int, Option(min=1, help="The most examples, or frames, from each video.")
    ] = Options.per_video,
    procedural: Annotated[
        int, Option(min=0, max=10_000, help="Generated scenes to add.")
    ] = Options.procedural,
    max_side: Annotated[
        int, Option(min=16, max=8192, help="Larger pictures are scaled down to this.")
    ] = Options.max_side,
    stills: Stills = False,
    seed: Annotated[
        int, Option(help="Decides each scene's split, and the training examples.")
    ] = Options.seed,
    secret: Annotated[
        Path | None,
        Option(help="An earlier build's secret.txt, to repeat its validation and test examples."),
    ] = None,
    frames: Annotated[
        int,
        Option(
            min=2,
            max=100,
            help="Of a sequence from a still, or a generated one.",
            rich_help_panel="Video",
        ),
    ] = Options.frames,
    noise: Annotated[
        float, Option(help="The standard deviation, where white is 1.", rich_help_panel="Video")
    ] = Options.noise,
    gain: Annotated[float | None, _sensor_option("Electrons per level.")] = None,
    offset: Annotated[float | None, _sensor_option("The level of black, of 255.")] = None,
    read_noise: Annotated[float | None, _sensor_option("In electrons.")] = None,
    adc_noise: Annotated[float | None, _sensor_option("In levels.")] = None,
) -> None:
    """Write training, validation and test splits, and a challenge file for them."""
    with needing_extra("datasets"):
        from hdrboard_synthesis.building.builder import CHALLENGE_FILE, SECRET_FILE, build_dataset
        from hdrboard_synthesis.building.seeds import read_secret
        from hdrboard_synthesis.footage import find_scenes
        from hdrboard_synthesis.sensor import Sensor

    *footage, output = paths
    if not footage and not procedural:
        raise InvalidInput("Give the footage and then the folder to write, or --procedural scenes.")
    options = Options(
        validation,
        test,
        per_still,
        per_video,
        procedural,
        max_side,
        seed,
        find_protocol(protocol).name,
        frames,
        noise,
    )
    settings = {"gain": gain, "offset": offset, "read_noise": read_noise, "adc_noise": adc_noise}
    is_video = options.protocol == HDR_VIDEO
    if is_video and any(value is not None for value in settings.values()):
        raise InvalidInput("Video has Gaussian noise, not the sensor's. Set it with --noise.")
    if not is_video and (frames, noise) != (Options.frames, Options.noise):
        raise InvalidInput(f"--frames and --noise need --protocol {HDR_VIDEO}.")
    with progress_bar("Building") as progress:
        takes = build_dataset(
            find_scenes(footage, all_stills=stills),
            output,
            options,
            sensor=Sensor(**{name: value for name, value in settings.items() if value is not None}),
            secret=read_secret(secret) if secret else None,
            progress=progress,
        )
    examples = Counter(take.split for take in takes)
    scenes = Counter(split for split, _ in {(take.split, take.scene) for take in takes})
    rows = ([split, str(scenes[split]), str(examples[split])] for split in examples)
    print_table(["Split"], ["Scenes", "Sequences" if is_video else "Examples"], rows)
    if validation or test:
        print(f"\nKeep {output / SECRET_FILE} private: it gives the scored splits' noise away.")
        print(f"Check the dates in {output / CHALLENGE_FILE}, then use `hdrboard challenge load`.")


@app.command()
def check(
    split: Annotated[Path, Argument(help="A folder or zip, with 0000_gt.png and so on.")],
    sheet: Annotated[
        Path | None,
        Option(help="Where to draw the contact sheet.", show_default="NAME-sheet.png, here"),
    ] = None,
) -> None:
    """List what is wrong with a split, and draw a contact sheet of it."""
    with needing_extra("datasets"):
        from hdrboard_scoring.dataset import Dataset
        from hdrboard_scoring.opening import open_examples
        from hdrboard_scoring.png import encode_png
        from hdrboard_synthesis.building import contact_sheet
        from hdrboard_synthesis.building.checking import inspect_split

    if sheet and sheet.suffix.lower() != ".png":
        raise InvalidInput("The contact sheet is a PNG, so its name must end in .png.")
    dataset = open_examples(split)
    shown = contact_sheet.evenly_spread(dataset.ids)
    with progress_bar("Checking") as progress:
        found = inspect_split(dataset, shown, progress)
    sheet = sheet or Path(f"{split.resolve().stem}-sheet.png")
    picture = contact_sheet.draw(
        {each.id: each.thumbnails for each in found if each.id in shown},
        {each.id for each in found if each.problems},
    )
    sheet.parent.mkdir(parents=True, exist_ok=True)
    sheet.write_bytes(encode_png(picture))
    print(f"Drew {len(shown)} of {len(found)} examples on {sheet}, which shows ground truth.")
    Problems(problem for each in found for problem in each.problems).raise_if_any()
    sizes = [str(size) for size, _ in Counter(each.size for each in found).most_common()]
    kinds = (
        dataset.kinds if isinstance(dataset, Dataset) else ["ground truth", *dataset.input_names]
    )
    print(f"The split is sound. Files: {', '.join(sorted(kinds))}.")
    print(f"Sizes: {', '.join(sizes[:4])}{' and others' * (len(sizes) > 4)}.")

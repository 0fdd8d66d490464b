"""Writes the viewer as a page that opens from disk, with its pictures in a folder beside it."""

import html
import re
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

from hdrboard_scoring.averages import Scores
from hdrboard_scoring.catalog import NTIRE
from hdrboard_scoring.dataset import Dataset
from hdrboard_scoring.evaluation import find_results, size_of
from hdrboard_scoring.members import Member
from hdrboard_scoring.metrics import Truth
from hdrboard_scoring.parallel import Progress, map_images
from hdrboard_scoring.png import Size
from hdrboard_scoring.problems import InvalidInput
from hdrboard_scoring.protocols import Scoring
from hdrboard_scoring.video.split import VideoSplit
from hdrboard_scoring.viewer.contents import SCRIPTS, TRUTH, Shown, viewer_element
from hdrboard_scoring.viewer.pictures import encode_hdr, encode_input

_RESULT = "result"
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{style}</style>
<body class="alone">
<h1>{title}</h1>
{viewer}
<script>{script}</script>
"""


def write_viewer(
    page: Path,
    name: str,
    members: Sequence[Member],
    split: Dataset | VideoSplit,
    scoring: Scoring,
    images: dict[str, Scores],
    progress: Progress,
) -> Path:
    """For results that have been scored. Returns the folder."""
    folder = page.with_name(f"{page.stem}_files")
    folder.mkdir(parents=True, exist_ok=True)
    for earlier in folder.iterdir():
        if re.fullmatch(r"\d+-[a-z]+\.js", earlier.name):
            earlier.unlink()
    results = find_results(scoring.protocol, members, split.ids).results
    parameters = split.parameters if isinstance(split, Dataset) else NTIRE

    def write_pictures(number: int) -> Size:
        id = split.ids[number]
        size = size_of(truth := split.truth(id))
        image, white = (truth.image, truth.white) if isinstance(truth, Truth) else (truth, 1)
        pictures = {
            TRUTH: encode_hdr(image, white, parameters.gamma),
            _RESULT: encode_hdr(results[number].read(size), white, parameters.gamma),
        }
        for source in split.input_names:
            with suppress(InvalidInput):  # scores need no inputs, so a bad one only stays blank
                pictures[source] = encode_input(split.frame(id, source, size))
        # As scripts, since a page on disk may load those but may read no other file.
        for source, png in pictures.items():
            script = b'document.currentScript.png = "%s";' % b64encode(png)
            (folder / f"{number}-{source}.js").write_bytes(script)
        return size

    sizes = map_images(write_pictures, range(len(split.ids)), progress=progress)
    viewer = viewer_element(
        scoring,
        dict(zip(split.ids, sizes, strict=True)),
        split.scenes,
        split.input_names,
        [Shown(_RESULT, name, images)],
        pictures=quote(folder.name, errors="surrogateescape"),
        are_scripts=True,
        mu=parameters.mu,
    )
    static = files(__package__) / "static"
    text = _PAGE.format(
        title=html.escape(name),
        style=(static / "viewer.css").read_text("utf-8"),
        viewer=viewer,
        script="\n".join((static / script).read_text("utf-8") for script in SCRIPTS),
    )
    page.write_text(text, "utf-8")
    return folder

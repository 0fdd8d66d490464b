"""All that viewer.js is told, apart from the pictures."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hdrboard_scoring.averages import Scores, scene_means
from hdrboard_scoring.catalog import NTIRE, NTIRE_HDR
from hdrboard_scoring.protocols import PROTOCOLS, Scoring

TRUTH = "truth"
SCRIPTS = ("pictures.js", "scores.js", "viewer.js")
"""Not modules, which a page on disk cannot load."""


@dataclass(frozen=True)
class Shown:
    source: str
    """Names its pictures."""
    name: str
    images: Mapping[str, Scores]


def viewer_element(
    scoring: Scoring,
    sizes: Mapping[str, Sequence[int]],
    scenes: Mapping[str, str],
    inputs: Sequence[str],
    entries: Sequence[Shown],
    *,
    pictures: str,
    are_scripts: bool = False,
    mu: float = NTIRE.mu,
) -> str:
    """HTML. `pictures` is a server's address for them or, if they `are_scripts`, their folder."""
    contents = {
        "pictures": pictures,
        "areScripts": are_scripts,
        "mu": mu,
        "rollsOff": scoring.protocol == NTIRE_HDR,
        "sceneWord": PROTOCOLS[scoring.protocol].scene_word,
        "metrics": [
            {
                "name": each.name,
                "heading": each.heading,
                "decimals": each.decimals,
                "sign": each.sign,
                "unit": each.unit,
            }
            for each in scoring.columns
        ],
        "images": [{"id": id, "size": size, "scene": scenes.get(id)} for id, size in sizes.items()],
        "inputs": inputs,
        "entries": [vars(each) | {"scenes": scene_means(each.images, scenes)} for each in entries],
    }
    text = json.dumps(contents).replace("<", "\\u003c")  # so that no name can end the script
    return f'<div class="viewer"><script type="application/json">{text}</script></div>'

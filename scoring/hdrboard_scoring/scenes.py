"""Which images of a split show the same scene."""

import json
from collections.abc import Iterable, Sequence

from hdrboard_scoring.layout import id_key
from hdrboard_scoring.limits import MAX_LIST_BYTES
from hdrboard_scoring.members import Member, decode_text, only_member
from hdrboard_scoring.problems import BadFile, blaming, printable

SCENES_FILE = "scenes.json"

_REMEDY = 'Write it like {"0000": "fireplace", "0001": "poker"}.'


def read_scenes(members: Iterable[Member], ids: Sequence[str]) -> dict[str, str]:
    """Each id's scene, or nothing if the split does not name them."""
    if not (files := [member for member in members if member.base_name.lower() == SCENES_FILE]):
        return {}
    with blaming((file := only_member(files, SCENES_FILE)).name):
        try:
            listed = json.loads(decode_text(file.read(MAX_LIST_BYTES)))
        except (ValueError, RecursionError) as error:
            raise BadFile(f"is not JSON ({error}). {_REMEDY}") from None
        if not (
            isinstance(listed, dict)
            and all(isinstance(each, str | int) for each in listed.values())
        ):
            raise BadFile(f"does not give each id a name. {_REMEDY}")
        scenes = {id_key(id): printable(str(scene).strip()) for id, scene in listed.items()}
        if unnamed := [id for id in ids if not scenes.get(id_key(id))]:
            raise BadFile(
                f"names no scene for {len(unnamed)} id(s), such as {unnamed[0]}. Add them."
            )
    return {id: scenes[id_key(id)] for id in ids}

"""Reads and writes the YAML form of a challenge. Each problem names its line."""

from collections.abc import Collection, Hashable, Iterator
from difflib import get_close_matches
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from hdrboard_server.challenges.definition import (
    ChallengeDefinition,
    LimitDefinition,
    PageDefinition,
    PhaseDefinition,
    ReportedDefinition,
    ResultDefinition,
    Section,
    SplitDefinition,
    TrackDefinition,
)
from hdrboard_server.challenges.rules import Rules
from hdrboard_server.errors import Invalid

MAX_FILE_BYTES = 500_000

Location = tuple[str | int, ...]

_SECTIONS: dict[object, type[Section]] = {
    "splits": SplitDefinition,
    "tracks": TrackDefinition,
    "phases": PhaseDefinition,
    "pages": PageDefinition,
    "reported": ReportedDefinition,
    "results": ResultDefinition,
    "limits": LimitDefinition,
}
_SYNTAX_ADVICE = (
    "Indent with spaces, not tabs, and put text that holds a colon or a backslash in "
    "'single quotes'."
)
_REFUSED = "The challenge file has problems."


class _Loader(yaml.SafeLoader):
    """Leaves scalars as text for the definition to read, so `slug: no` is not False."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        start: [resolver for resolver in resolvers if resolver[0].endswith(":null")]
        for start, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                problem = f"the key {key.value} is given twice"
                raise yaml.MarkedYAMLError(
                    problem=problem, problem_mark=key.start_mark, note="Remove one."
                )
            seen.add(key.value)
        return mapping


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)

    yaml_implicit_resolvers = _Loader.yaml_implicit_resolvers


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(bool, lambda dumper, flag: dumper.represent_text(str(flag).lower()))
for _kind in (int, float):
    _Dumper.add_representer(_kind, lambda dumper, number: dumper.represent_text(str(number)))


def parse(source: str | bytes) -> ChallengeDefinition:
    root, data = _load(source)
    try:
        definition = ChallengeDefinition.model_validate(data)
    except ValidationError as error:
        faults = [(each["loc"], _explain(each)) for each in error.errors(include_input=False)]
    else:
        if not (faults := list(_contradictions(definition))):
            return definition
    located = sorted((*_locate(root, location), message) for location, message in faults)
    raise Invalid(_REFUSED, [f"Line {line}, {key}: {message}" for line, key, message in located])


def dump(definition: ChallengeDefinition) -> str:
    """The definition without paths, in one spelling, with the defaults written out."""
    data = definition.model_dump(mode="json", exclude={"splits": {"__all__": {"path"}}})
    for phase, fields in zip(definition.phases, data["phases"], strict=True):
        if phase.entry is phase.default_entry:
            del fields["entry"]  # so that it still follows an edit of `scores`
    data["reported"] = [each.model_dump(exclude_defaults=True) for each in definition.reported]
    data["splits"] = dict(sorted(data["splits"].items()))
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**6)


def _load(source: str | bytes) -> tuple[yaml.Node, Any]:
    if len(source) > MAX_FILE_BYTES:
        raise Invalid(f"A challenge file may hold {MAX_FILE_BYTES:,} bytes at most.")
    try:
        loader = _Loader(source)
        root = loader.get_single_node()
        if not isinstance(root, yaml.MappingNode):
            raise Invalid("A challenge file needs the keys slug, splits, tracks and phases.")
        return root, loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = f"Line {line}: {error.problem}. {error.note or _SYNTAX_ADVICE}"
    except yaml.YAMLError:
        problem = "It is not UTF-8 text. Save it as UTF-8, without control characters."
    except (RecursionError, ValueError, TypeError, LookupError, AttributeError):
        problem = "It nests too deeply, or uses a YAML tag that does not fit its value."
    raise Invalid(_REFUSED, [problem])


def _explain(error: ErrorDetails) -> str:
    location = error["loc"]
    match error["type"]:
        case "extra_forbidden":
            section = _SECTIONS[location[-3]] if len(location) > 1 else ChallengeDefinition
            keys = list(section.model_fields)
            if likely := get_close_matches(str(location[-1]).lower(), keys, n=1):
                return f"There is no such key. Did you mean {likely[0]}?"
            return f"There is no such key. The keys here are {', '.join(keys)}."
        case "missing":
            return "This key is missing."
        case "model_type" | "model_attributes_type" | "dict_type":
            return "This should be a set of key: value pairs."
    return error["msg"].removeprefix("Value error, ").rstrip(".") + "."


def _contradictions(definition: ChallengeDefinition) -> Iterator[tuple[Location, str]]:
    for key in ("tracks", "phases", "pages"):
        slugs = [item.slug for item in getattr(definition, key)]
        for index, slug in enumerate(slugs):
            if slug in slugs[:index]:
                yield (key, index, "slug"), f"The slug {slug} is used twice."
    tracks = {track.slug: track for track in definition.tracks}
    known: dict[str, Collection[str]] = {
        "split": definition.splits,
        "track": tracks,
        "phase": [each.slug for each in definition.phases],
    }
    for location, kind, slug in _references(definition):
        if slug not in known[kind]:
            yield location, f"There is no {kind} {slug}. Use {', '.join(known[kind])}."
        elif kind == "split" and definition.splits[slug].training:
            yield location, "Teams download a training split whole, so it cannot be scored against."
    for index, table in enumerate(definition.reported):
        for row, result in enumerate(table.results if table.track in tracks else []):
            if other := result.scores.keys() - Rules.of(tracks[table.track]).scoring.metrics:
                yield (
                    ("reported", index, "results", row, "scores"),
                    f"The track has no column {min(other)}. Add it to the track's metrics.",
                )


def _references(definition: ChallengeDefinition) -> Iterator[tuple[Location, str, str]]:
    """Each place that names another part, with that part's kind and slug."""
    for index, phase in enumerate(definition.phases):
        yield ("phases", index, "split"), "split", phase.split
    for index, track in enumerate(definition.tracks):
        for slug, split in track.splits.items():
            yield ("tracks", index, "splits"), "phase", slug
            yield ("tracks", index, "splits"), "split", split
    for index, table in enumerate(definition.reported):
        yield ("reported", index, "track"), "track", table.track
        yield ("reported", index, "phase"), "phase", table.phase


def _locate(node: yaml.Node, location: Location) -> tuple[int, str]:
    """The line of the deepest part of `location` that is in the file, and the last key in it."""
    line = node.start_mark.line
    for step in location:
        if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            node = node.value[step]
            line = node.start_mark.line
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == step:
                    node, line = value, key.start_mark.line
                    break
    keys = [step for step in location if isinstance(step, str) and step != "[key]"]
    return line + 1, keys[-1] if keys else "the challenge"

"""The readme.txt in which a team reports on its method. It never fails a submission."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from hdrboard_scoring.catalog import SELF_REPORTED
from hdrboard_scoring.limits import MAX_README_BYTES
from hdrboard_scoring.members import Data, Member, decode_text
from hdrboard_scoring.problems import BadFile

_NAMES = {"readme.txt", "readme.txt.txt", "readme"}  # Notepad adds a second, hidden .txt
_LONGEST_DESCRIPTION = 1000
# A number and the word after it. More digits, as in "1 250" or "1:30", make it illegible.
_QUANTITY = re.compile(
    r"[~≈\s]*(\d[\d,.]*+(?:e[-+]?\d+)?+|\.\d++)(?![\s:'-]\d)\s*([^\W\d]*)", re.IGNORECASE
)
_UNIT_IN_LABEL = re.compile(r"(?<=[\[(]) ?\w+|\w\w+")  # a lone letter counts only in brackets
_RUNTIME_LABEL = re.compile(r"time|latency", re.IGNORECASE)
_OPERATIONS_LABEL = re.compile(r"\b[kmgt]?(macc?|flop)s?\b|operations", re.IGNORECASE)
# A label ends at the first of these that the line has. The last is for a row of a spreadsheet.
_LABELS = [
    re.compile(each)
    for each in (r"(.*?):", r"(.*?)=", r"(.*?)\t", r"(.*[^\d\s,;])[,;](?=.)", r"(.*])", "()")
]

# Any other word after a number is a remark.
_SECONDS = {
    r"s|secs?|seconds?": 1.0,
    r"ms(ec)?|milli.*": 1e-3,
    r"[uµμ]s|micro.*": 1e-6,
    r"m|mins?|minutes?": 60.0,
    r"h|hrs?|hours?": 3600.0,
    r"fps|hz": math.nan,  # a rate, not a time
}
_COUNTS = {r"k|thousands?": 1e3, r"m|millions?": 1e6, r"b|billions?": 1e9}
_GIGA = {
    r"[kmgt]?flops?": math.nan,  # some count two for a multiply-add, and others one
    r"g(mac.*)?": 1.0,
    r"k(mac.*)?": 1e-6,
    r"m(mac.*)?": 1e-3,
    r"t(mac.*)?": 1e3,
}


@dataclass(frozen=True)
class Readme:
    """Self-reported facts. Those that the readme does not give legibly are None."""

    runtime: float | None = None
    """Seconds per image."""
    cpu: bool | None = None
    extra_data: bool | None = None
    gmacs: float | None = None
    parameters: int | None = None
    description: str | None = None

    def __post_init__(self) -> None:
        # A board shows every digit that is kept, so what it ranks by is what readers see.
        for name in ("runtime", "gmacs"):
            if value := getattr(self, name):
                object.__setattr__(self, name, round(float(f"{value:.6g}"), 6))

    @property
    def figures(self) -> dict[str, float]:
        """Those that a board can rank by, and that it gives."""
        return {name: value for name in SELF_REPORTED if (value := getattr(self, name)) is not None}

    def to_text(self) -> str:
        """The 2022 layout if GMACs or parameters are given, and the 2021 layout otherwise."""
        lines: dict[str, object] = {"runtime per image [s]": self.runtime}
        if self.gmacs is None and self.parameters is None:
            lines["CPU[1] / GPU[0]"] = self.cpu
            lines["Extra Data [1] / No Extra Data [0]"] = self.extra_data
        else:
            lines["number of operations [GMACs]"] = self.gmacs
            lines["number of parameters"] = self.parameters
        lines["Other description"] = self.description
        return "".join(f"{label} : {_spell(value)}\n" for label, value in lines.items())


def readme_member(members: Iterable[Member]) -> Member | None:
    """The outermost readme; a deeper one belongs to code that was zipped along."""
    return min(
        (member for member in members if member.base_name.lower() in _NAMES),
        key=lambda member: (member.name.count("/"), -len(member.name)),
        default=None,
    )


def find_readme(members: Iterable[Member]) -> Readme:
    member = readme_member(members)
    try:
        return parse_readme(member.read(MAX_README_BYTES)) if member else Readme()
    except BadFile:
        return Readme()


def parse_readme(data: Data) -> Readme:
    """Read the fields by position, as the challenge did, since the labels vary."""
    text = decode_text(data)
    lines = [line for line in text.replace("：", ":").splitlines() if line.strip()]  # noqa: RUF001
    timed = (
        number for number, line in enumerate(lines[:-3]) if _RUNTIME_LABEL.search(_label(line))
    )
    del lines[: next(timed, 0)]  # a title, or the team's name
    lines += [""] * (4 - len(lines))
    first, second, third, fourth = lines[:4]
    runtime, description = _quantity(first, _SECONDS), _one_line([_value(fourth), *lines[4:]])
    if _OPERATIONS_LABEL.search(_label(second)):
        parameters = _quantity(third, _COUNTS, whole=True)
        return Readme(
            runtime,
            gmacs=_quantity(second, _GIGA),
            parameters=None if parameters is None else round(parameters),
            description=description,
        )
    cpu, extra_data = _flag(second, "cpu", "gpu"), _flag(third, "yes", "no")
    return Readme(runtime, cpu, extra_data, description=description)


def _value(line: str) -> str:
    return _split(line)[1]


def _label(line: str) -> str:
    return _split(line)[0]


def _split(line: str) -> tuple[str, str]:
    match = next(filter(None, (each.match(line) for each in _LABELS)))
    return match[1], line[match.end() :].strip().strip('"')


def _quantity(line: str, units: dict[str, float], *, whole: bool = False) -> float | None:
    if not (match := _QUANTITY.match(_value(line))):
        return None
    digits = match[1].rstrip(",.")
    words = [match[2], *map(str.strip, _UNIT_IN_LABEL.findall(_label(line)))]
    scales = (units[unit] for word in words for unit in units if re.fullmatch(unit, word.lower()))
    scale = next(scales, 1.0)
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", digits):
        if re.fullmatch(r"\d+,\d+", digits) and not (whole and scale == 1):
            return None  # "1,250" is 1250 in some countries and 1.25 in others
        digits = digits.replace(",", "")
    try:
        number = float(digits.replace(",", ".")) * scale
    except ValueError:
        return None
    return number if number < 1e15 else None


def _flag(line: str, word_for_one: str, word_for_zero: str) -> bool | None:
    match = re.match(r"\[?([01])(?:\.0+)?(?!\.?\d)|([a-z]+)", _value(line).lower())
    answers = {"1": True, "0": False, word_for_one: True, word_for_zero: False}
    return answers.get(match[1] or match[2]) if match else None


def _one_line(lines: list[str]) -> str | None:
    text = "".join(filter(str.isprintable, " ".join(" ".join(lines).split())))
    return text[:_LONGEST_DESCRIPTION] or None


def _spell(value: object) -> str:
    return "" if value is None else str(int(value) if value in (True, False) else value)

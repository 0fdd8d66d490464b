"""What a challenge file may say, and the default of everything that it leaves out."""

from typing import Annotated, Any, Literal, Self, cast

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from hdrboard_scoring.baselines import THREE_FRAMES, find_baseline
from hdrboard_scoring.catalog import NTIRE_HDR
from hdrboard_scoring.protocols import find_protocol
from hdrboard_server.challenges.fields import (
    AS_STORED,
    Amount,
    BaselineName,
    ColumnName,
    Count,
    Line,
    Markdown,
    MetricName,
    Number,
    Sentence,
    Slug,
    Time,
    Title,
    listed,
)
from hdrboard_server.challenges.rules import Rules
from hdrboard_server.models import EntryRule, Visibility


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", from_attributes=True)

    @model_validator(mode="before")
    @classmethod
    def _blank_means_default(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {
            key: value
            for key, value in data.items()
            if value is not None or key not in cls.model_fields
        }


class Titled(Section):
    slug: Slug
    title: Title = ""

    @model_validator(mode="after")
    def _default_title(self) -> Self:
        self.title = self.title or self.slug.replace("-", " ").replace("_", " ").capitalize()
        return self


class PageDefinition(Titled):
    text: Markdown


class SplitDefinition(Section):
    path: str | None = None
    training: bool = False


class LimitDefinition(Section):
    at_least: Number | None = None
    at_most: Number | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.at_least is None and self.at_most is None:
            raise ValueError("Give at_least or at_most.")
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            raise ValueError("No value can keep to both bounds.")
        return self


class TrackDefinition(Titled):
    protocol: Annotated[str, AfterValidator(lambda name: find_protocol(name).name)] = NTIRE_HDR
    inputs: Annotated[
        list[Literal["short", "medium", "long", "frames"]],
        BeforeValidator(listed),
        Field(min_length=1, max_length=len(THREE_FRAMES)),
    ] = []
    baselines: Annotated[list[BaselineName], BeforeValidator(listed), Field(max_length=100)] = []
    metrics: Annotated[list[MetricName], BeforeValidator(listed), Field(max_length=30)] | None = (
        None
    )
    crop: Count | None = None
    peak_luminance: Number | None = None
    rank_by: ColumnName | None = None
    limits: Annotated[dict[ColumnName, LimitDefinition], Field(max_length=30)] = {}
    splits: Annotated[dict[Slug, Slug], Field(max_length=50)] = {}

    @model_validator(mode="after")
    def _check_protocol(self, info: ValidationInfo) -> Self:
        protocol = find_protocol(self.protocol)
        self.inputs = self.inputs or cast(Any, list(protocol.default_inputs))
        if not set(self.inputs) <= set(protocol.inputs):
            raise ValueError(f"The inputs of {protocol.name} are {', '.join(protocol.inputs)}.")
        if info.context != AS_STORED:
            Rules.of(self)
        return self

    @model_validator(mode="after")
    def _check_baselines(self) -> Self:
        self.baselines = list(dict.fromkeys(self.baselines))
        for baseline in map(find_baseline, self.baselines):
            if not baseline.fits(self.inputs):
                raise ValueError(
                    f"The baseline {baseline.name} needs {', '.join(baseline.inputs)} among "
                    "this track's inputs."
                )
        return self


class PhaseDefinition(Titled):
    split: Slug
    opens: Time | None = None
    closes: Time | None = None
    grace_minutes: Count = 30
    per_day: Count | None = None
    total: Count | None = None
    free_attempts_per_day: Annotated[Count, Field(ge=1)] = 50
    scores: Visibility = Visibility.PUBLIC
    entry: EntryRule = EntryRule.BEST

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.opens and self.closes and self.closes <= self.opens:
            raise ValueError("The phase closes before it opens.")
        if "entry" not in self.model_fields_set:
            self.entry = self.default_entry
        return self

    @property
    def default_entry(self) -> EntryRule:
        """The best of several blind tries would be a way to tune on the hidden split."""
        return EntryRule.CHOSEN if self.scores is Visibility.HIDDEN else EntryRule.BEST


class ResultDefinition(Section):
    team: Title
    user: Line = ""
    scores: Annotated[dict[MetricName, Number], Field(min_length=1)]
    runtime: Amount | None = None
    gmacs: Amount | None = None
    parameters: Annotated[int, Field(ge=0, le=10**15)] | None = None
    gpu: Line = ""
    ensemble: Line = ""
    unranked: Sentence = ""
    reference: bool = False


class ReportedDefinition(Section):
    track: Slug
    phase: Slug
    source: Annotated[Sentence, Field(min_length=1)]
    results: Annotated[list[ResultDefinition], Field(min_length=1, max_length=500)]


def _path_alone(value: object) -> object:
    return {"path": value} if value is None or isinstance(value, str) else value


class ChallengeDefinition(Titled):
    organizers: Annotated[list[Title], BeforeValidator(listed), Field(max_length=100)] | None = None
    approval: bool = False
    team_size: Annotated[Count, Field(ge=1)] = 10
    splits: Annotated[
        dict[Slug, Annotated[SplitDefinition, BeforeValidator(_path_alone)]], Field(max_length=50)
    ]
    tracks: Annotated[list[TrackDefinition], Field(min_length=1, max_length=50)]
    phases: Annotated[list[PhaseDefinition], Field(min_length=1, max_length=50)]
    description: Markdown = ""
    terms: Markdown = ""
    pages: Annotated[list[PageDefinition], Field(max_length=50)] = []
    reported: Annotated[list[ReportedDefinition], Field(max_length=100)] = []

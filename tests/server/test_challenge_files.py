import numpy as np
import pytest
from sqlalchemy import func, select

from hdrboard_cli.loading import load_challenge
from hdrboard_scoring import InvalidInput
from hdrboard_scoring.png import encode_png
from hdrboard_server.challenges import file
from hdrboard_server.errors import Conflict, Invalid
from hdrboard_server.models import AuditEvent, Challenge
from tests.support.data import HEIGHT, WIDTH, npy, write_files
from tests.support.world import CHALLENGE, DEV, FINAL

EXAMPLE = """\
slug: ntire21
title: NTIRE 2021 HDR é
splits:
  validation: data/validation
  test: data/test
tracks:
  - {slug: single, title: Single frame, inputs: [medium]}
  - {slug: multi, title: Multiple frames, inputs: [short, medium, long]}
phases:
  - slug: development
    split: validation
    opens: 2021-01-20T00:00:00Z
    per_day: 5
  - {slug: final, split: test, closes: 2021-03-20T23:59:00-12:00, total: 3, scores: hidden}
"""


def test_defaults_and_offsets():
    development, final = file.parse(EXAMPLE).phases
    assert (development.title, development.entry, development.total) == (
        "Development",
        "best",
        None,
    )
    assert (final.entry, final.closes.isoformat()) == ("chosen", "2021-03-20T23:59:00-12:00")


@pytest.mark.parametrize(
    "source",
    [
        EXAMPLE.replace("\n", "\r\n").encode("utf-8-sig"),
        EXAMPLE.encode("utf-16"),
        "---\n# a comment\n" + EXAMPLE,
        EXAMPLE.replace("T00:00:00Z", " 00:00 UTC"),
        EXAMPLE.replace("T00:00:00Z", " 00:00:00 +00:00"),
        EXAMPLE.replace("T23:59:00-12:00", " 23:59 AoE"),
        EXAMPLE.replace("T23:59:00-12:00", " 23:59 UTC-12"),
        EXAMPLE.replace("per_day: 5", "per_day: '05'\n    total:\n    entry: ~"),
        EXAMPLE.replace("T00:00:00Z", " 00:00 GMT+0"),
        EXAMPLE.replace("[medium]", "medium"),
    ],
)
def test_however_it_was_saved_or_spelled(source):
    assert file.dump(file.parse(source)) == file.dump(file.parse(EXAMPLE))


def test_yaml_does_not_reinterpret_text():
    definition = file.parse(EXAMPLE.replace("ntire21", "no").replace("NTIRE 2021 HDR é", "2021.10"))
    assert (definition.slug, definition.title) == ("no", "2021.10")


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("per_day", "perday", "Line 13, perday: There is no such key. Did you mean per_day?"),
        ("scores:", "score:", "Line 14, score: There is no such key. Did you mean scores?"),
        ("title: N", "Titel: N", "Line 2, Titel: There is no such key. Did you mean title?"),
        ("hidden", "hiden", "Line 14, scores: Input should be 'public' or 'hidden'."),
        ("T00:00:00Z", "T00:00:00", "Line 12, opens: This time has no offset"),
        ("T00:00:00Z", "", "Line 12, opens: This date has no time of day"),
        ("T00:00:00Z", " AoE", "Line 12, opens: This date has no time of day"),
        ("2021-01-20T00:00:00Z", "01/02/2021", "Line 12, opens: This is not a date"),
        ("2021-01-20T00:00:00Z", "1611100800", "Line 12, opens: This "),
        ("per_day: 5", "per_day: -1", "Line 13, per_day: Input should be greater"),
        ("per_day: 5", "closes: 2020-01-01T00:00Z", "Line 10, phases: The phase closes before"),
        ("per_day: 5", "per_day: 5\n    per_day: 9", "Line 14: the key per_day is given twice"),
        ("    per_day", "\tper_day", "Line 13: found character '\\t'"),
        ("    split: validation\n", "", "Line 10, split: This key is missing."),
        ("split: test", "split: tset", "Line 14, split: There is no split tset."),
        ("slug: multi", "slug: single", "Line 8, slug: The slug single is used twice."),
        ("slug: multi", "slug: a/b", "Line 8, slug: Use up to 50"),
        (
            "[medium]",
            "[gt]",
            "Line 7, inputs: Input should be 'short', 'medium', 'long' or 'frames'.",
        ),
        ("[medium]", "'medium, gt'", "Line 7, inputs: Input should be"),
        ("data/test", "{path: x, training: yes}", "Line 14, split: Teams download a training"),
        ("data/test", "{path: x, trainig: yes}", "Line 5, trainig: There is no such key. Did"),
        ("data/test", "!!python/object/apply:os.getcwd []", "Line 5: could not determine"),
        ("data/test", "[" * 5000, "It nests too deeply"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_names_its_line(old, new, problem):
    with pytest.raises(Invalid) as refusal:
        file.parse(EXAMPLE.replace(old, new))
    (found,) = refusal.value.problems
    assert found.startswith(problem)


def test_a_file_in_a_legacy_encoding_is_explained():
    with pytest.raises(Invalid) as refusal:
        file.parse(EXAMPLE.encode("cp1252"))
    assert "Save it as UTF-8" in refusal.value.problems[0]


def test_loading_or_saving_an_unchanged_challenge_changes_nothing(world, data):
    changes = {
        "description": "# Title\n\n    code: yes\n\nnull",
        "terms": "null",
        "pages": [{"slug": "faq", "text": "~"}],
        "final": {"closes": "2099-03-20T23:59:00-12:00"},
    }
    world.load(**changes)
    world.team("blue").scored(data.validation.zip())

    def state():
        with world.site.session() as db:
            counters = (
                db.scalar(select(Challenge.revision)),
                db.scalar(select(func.count(AuditEvent.id))),
            )
        return (
            counters,
            sorted(world.stored("truth") + world.stored("parts")),
            world.boss.get(f"{CHALLENGE}/definition"),
        )

    before = state()
    assert world.load(**changes)[0] == "Nothing changed"
    as_a_browser_sends_it = before[2]["definition"].replace("\n", "\r\n")
    page = world.boss.web.post(
        f"{CHALLENGE}/console/settings", data=before[2] | {"definition": as_a_browser_sends_it}
    )
    assert "The settings are saved" in page.text
    assert state() == before
    assert world.anonymous.get(CHALLENGE)["phases"][1]["closes"] == "2099-03-20T23:59:00-12:00"


def test_only_an_unused_track_phase_or_split_can_go(world, data):
    world.team("blue").submit(b"zip")
    with pytest.raises(Conflict, match="track single"):
        world.load(tracks=[{"slug": "multi"}])
    with pytest.raises(Conflict, match="phase dev"):
        world.load(phases=[{"slug": "final", "split": "test"}])
    (world.folder / "less.yaml").write_text(
        "slug: hdr\nsplits: {validation: }\ntracks: [slug: single]\n"
        "phases: [{slug: dev, split: validation}]"
    )
    load_challenge(world.site, world.folder / "less.yaml")
    challenge = world.anonymous.get(CHALLENGE)
    assert [len(challenge[key]) for key in ("tracks", "phases")] == [1, 1]
    assert len(world.anonymous.get(f"{DEV}/manifest")["images"]) == 3


def test_importing_names_all_that_is_wrong_and_changes_nothing(world, data, tmp_path):
    files = data.test.contents() | {
        "0000_gt.png": encode_png(np.zeros((HEIGHT, WIDTH, 3), np.uint16)),
        "0001_medium.png": encode_png(np.zeros((5, 5, 3), np.uint8)),
        "0002_exposures.npy": npy([1, 2]),
        "0003_long.png": data.test.contents()["0003_long.png"][:-40],
    }
    del files["0004_gt.png"], files["0001_alignratio.npy"], files["0002_short.png"]
    files["0002_medium.png"] = files.pop("0001_medium.png")
    write_files(tmp_path / "broken", files)
    with pytest.raises(InvalidInput) as refusal:
        world.load(title="Changed", splits={"test": ".\\broken", "extra": "nowhere"})
    assert [" ".join(problem.split()[:5]) for problem in refusal.value.problems[1:]] == [
        "Split test: 0000_gt.png: is black",
        "Split test: 0001_alignratio.npy: is missing.",
        "Split test: 0001_medium.png: is missing.",
        "Split test: 0002_exposures.npy: holds 2",
        "Split test: 0002_medium.png: is 5×5",
        "Split test: 0002_short.png: is missing.",
        "Split test: 0003_long.png: is a",
        "Split test: 0004_gt.png: is missing.",
    ]
    assert "nowhere: does not exist" in refusal.value.problems[0]
    assert world.anonymous.get(CHALLENGE)["title"] == "Test HDR"


def test_a_split_has_every_tracks_frames_or_no_inputs_at_all(empty_world, data, tmp_path):
    def without(*words):
        contents = data.test.contents().items()
        files = {
            name: content for name, content in contents if not any(word in name for word in words)
        }
        return {"test": str(write_files(tmp_path / "-".join(words), files))}

    with pytest.raises(Invalid) as refusal:
        empty_world.load(splits=without("long"))
    assert "no *_long.png files, which the track multi needs" in refusal.value.problems[0]
    assert empty_world.load(splits=without("long", "medium", "short"))[0] == "Created the challenge"


def test_training_data_may_not_hold_scored_ground_truth(world, data, tmp_path):
    leaked = {
        name.replace("0004", "0099"): content
        for name, content in data.test.contents().items()
        if "0004" in name
    }
    path = write_files(tmp_path / "leaky", data.training.contents() | leaked)
    with pytest.raises(Invalid) as refusal:
        world.load(splits={"training": {"path": str(path), "training": True}})
    assert "holds ground truth of the split test" in refusal.value.problems[0]
    assert world.anonymous.get(f"{CHALLENGE}/training-data") == []


def test_an_edit_cannot_strand_submissions_or_show_hidden_scores(world):
    world.team("blue").submit(b"zip", FINAL)
    with pytest.raises(Conflict, match="files first"):
        world.load(splits={"new": None}, final={"split": "new"})
    with pytest.raises(Conflict, match="publish them in the console"):
        world.load(final={"scores": "public"})


def test_a_hidden_phase_on_public_ground_truth_is_pointed_out(world, data):
    warning = "hidden phase final has the same ground truth as the public phase dev"
    assert warning in "".join(world.load(splits={"test": str(data.validation.path)}))
    assert warning in world.boss.web.get(f"{CHALLENGE}/console").text


def test_loading_again_mends_lost_ground_truth(world, data):
    for key in world.stored("truth")[::2]:
        world.site.storage.remove(key)
    world.load()
    assert world.team("blue").scored(data.validation.zip())["scores"] == data.validation.displayed()

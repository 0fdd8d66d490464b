import shutil
import stat
import subprocess
import threading

import pytest
from sqlalchemy import inspect

from hdrboard_scoring import InvalidInput
from hdrboard_scoring.parallel import ignore_progress
from hdrboard_server.database import connect_sqlite, migrate
from hdrboard_server.errors import Conflict
from hdrboard_server.models import Submission
from hdrboard_server.operations.backup import back_up
from hdrboard_server.operations.restore import restore
from hdrboard_server.operations.tables import TABLES
from hdrboard_server.settings import Settings
from hdrboard_server.site import Site
from hdrboard_worker.runner import Runner
from tests.support.processes import hdrboard
from tests.support.services import as_environment
from tests.support.world import CHALLENGE, FINAL

SHEET = f"{CHALLENGE}/tracks/single/fact-sheet"


@pytest.fixture
def busy(world, data):
    world.load(final={"closes": "2999-01-01T23:59:00-12:00"})
    world.blue = world.team("blue", "Blå 队")
    world.blue.scored(data.validation.zip())
    world.blue.scored(data.test.zip(), FINAL)
    world.blue.scored(b"not a zip")
    world.blue.api.put(SHEET, files={"pdf": b"%PDF-1"}).raise_for_status()
    world.waiting = world.blue.submit(data.validation.zip(0.01))
    return world


@pytest.fixture
def new_site(tmp_path, request):
    def open_(name, **settings):
        site = Site(Settings(data=tmp_path / name, **settings))
        request.addfinalizer(site.engine.dispose)
        return site

    return open_


def everything(site):
    with site.engine.connect() as connection:
        rows = [connection.execute(t.select().order_by(*t.primary_key)).all() for t in TABLES]
    folders = ("archives", "truth", "parts", "fact-sheets")
    keys = [key for folder in folders for key in site.storage.sizes(folder)]
    return rows, {key: b"".join(site.storage.read(key)) for key in keys}


def test_a_site_moves_to_sqlite_and_on_to_the_stack_under_test(busy, new_site, request, sandbox):
    """With --production that is from PostgreSQL and S3 to a folder, and back."""
    is_production = request.config.getoption("production")
    settings = request.getfixturevalue("services").new_site() if is_production else {}
    source = busy.site
    for number, target in enumerate([new_site("middle"), new_site("last", **settings)]):
        backup = busy.folder / f"backup{number}"
        assert back_up(source, backup, ignore_progress).problems == []
        assert restore(target, backup, ignore_progress) == []
        assert everything(target) == everything(busy.site)
        source = target

    assert stat.S_IMODE(backup.stat().st_mode) == 0o700
    subprocess.run(["sha256sum", "--quiet", "--check", "SHA256SUMS"], cwd=backup, check=True)
    Runner(target, "test", sandbox).drain("cpu")  # which adds rows, so ids must go on from the old
    with target.session() as db:
        means = db.get_one(Submission, busy.waiting).means
    assert means == pytest.approx(busy.data.validation.expected(0.01), abs=1e-4)


def test_the_commands(busy, stack, tmp_path):
    ours = as_environment(stack | {"data": busy.site.settings.data})
    assert hdrboard("backup", tmp_path / "backup", **ours).returncode == 0
    busy.blue.submit(b"one more")
    assert " 1 of them new" in hdrboard("backup", tmp_path / "backup", **ours).stdout
    assert (
        "accounts or challenges already" in hdrboard("restore", tmp_path / "backup", **ours).stderr
    )
    assert hdrboard("restore", tmp_path / "backup", HDRBOARD_DATA=tmp_path / "new").returncode == 0
    # A backup of no site, as from cron without its settings, must not replace a real one.
    assert "no site" in hdrboard("backup", tmp_path / "backup", HDRBOARD_DATA=tmp_path / "x").stderr


def test_backups_made_while_teams_work_are_consistent(busy, new_site):
    stop = threading.Event()

    def work():
        while not stop.is_set():
            busy.blue.api.put(SHEET, files={"pdf": b"%PDF-2"}).raise_for_status()
            busy.blue.scored(busy.data.validation.zip())
            stop.wait(0.1)

    def replace_the_sheet_once(done, total, first=[True]):  # noqa: B006
        if first and first.pop():
            busy.blue.api.put(SHEET, files={"pdf": b"%PDF-3"}).raise_for_status()

    (thread := threading.Thread(target=work)).start()
    try:
        report = back_up(busy.site, busy.folder / "backup", replace_the_sheet_once)
    finally:
        stop.set()
        thread.join()
    assert report.problems == []
    assert restore(new_site("new"), busy.folder / "backup", ignore_progress) == []


def test_a_damaged_backup_restores_nothing_and_the_next_backup_mends_it(busy, new_site):
    backup, target = busy.folder / "backup", new_site("new")
    back_up(busy.site, backup, ignore_progress)
    changed, removed, *_ = sorted(backup.glob("files/archives/*"))
    changed.write_bytes(b"rot")
    removed.unlink()
    with pytest.raises(InvalidInput) as refusal:
        restore(target, backup, ignore_progress)
    assert len(refusal.value.problems) == 2
    assert not any(everything(target)[0]) and not everything(target)[1]  # noqa: PT018
    assert back_up(busy.site, backup, ignore_progress).copied == 2
    assert restore(target, backup, ignore_progress) == []


def test_what_the_site_has_lost_is_reported_and_stays_in_an_earlier_backup(busy, new_site):
    back_up(busy.site, busy.folder / "earlier", ignore_progress)
    before, (lost, changed, *_) = everything(busy.site), busy.stored("archives")
    lost_truth, changed_truth, *_ = sorted(busy.stored("truth"))
    faulty = {lost, changed, lost_truth, changed_truth}
    busy.site.storage.write(changed_truth, busy.content(changed_truth)[:-9] + bytes(9))
    for key in (lost, lost_truth):
        busy.site.storage.remove(key)
    busy.site.storage.write(changed, b"rot")
    problems = back_up(busy.site, busy.folder / "fresh", ignore_progress).problems
    assert {problem.partition(":")[0] for problem in problems} == faulty

    assert set(restore(new_site("holed"), busy.folder / "fresh", ignore_progress)) == faulty

    assert len(back_up(busy.site, busy.folder / "earlier", ignore_progress).problems) == 2
    restore(target := new_site("new"), busy.folder / "earlier", ignore_progress)
    assert everything(target) == before

    for key in faulty:
        busy.site.storage.write(key, before[1][key])
    assert back_up(busy.site, busy.folder / "fresh", ignore_progress).problems == []
    restore(target := new_site("mended"), busy.folder / "fresh", ignore_progress)
    assert everything(target) == before


def test_a_backup_replaces_nothing_but_one_of_the_same_site(busy, new_site):
    with pytest.raises(Conflict, match="holds other files"):
        back_up(busy.site, busy.folder, ignore_progress)
    back_up(busy.site, busy.folder / "backup", ignore_progress)
    with pytest.raises(Conflict, match="another site"):
        back_up(new_site("other"), busy.folder / "backup", ignore_progress)


def test_a_database_opens_only_with_its_own_storage(busy, new_site, stack, embedded):
    shutil.copytree(busy.site.settings.data / "files", busy.folder / "files only" / "files")
    with pytest.raises(Conflict, match="files of another database"):
        new_site("files only")
    shutil.rmtree(busy.site.settings.data / "files")
    with pytest.raises(Conflict, match="does not hold the database's files"):
        new_site("site")


def test_a_worker_that_was_not_told_of_s3_refuses_to_start(services, new_site):
    settings = services.new_site()
    new_site("web", **settings)
    with pytest.raises(Conflict, match="does not hold the database's files"):
        new_site("worker", database_url=settings["database_url"])


def test_migrating_lets_an_empty_site_correct_its_storage(services, new_site, tmp_path):
    settings = services.new_site()
    new_site("site", database_url=settings["database_url"])
    assert (
        hdrboard("migrate", **as_environment(settings | {"data": tmp_path / "site"})).returncode
        == 0
    )
    new_site("site", **settings)
    with pytest.raises(Conflict, match="another database"):
        new_site("site", database_url=settings["database_url"])


def test_a_backup_does_not_upgrade_the_site(tmp_path):
    migrate(engine := connect_sqlite(tmp_path / "hdrboard.sqlite3"), "1")
    assert "another release" in hdrboard("backup", tmp_path / "b", HDRBOARD_DATA=tmp_path).stderr
    assert not inspect(engine).has_table("installation")
    engine.dispose()

import threading

from sqlalchemy import event

from tests.support.crowd import add_crowd
from tests.support.routes import every_route
from tests.support.world import CHALLENGE


class Defaults(dict):
    def __missing__(self, name):
        return ["1"]


def test_no_pages_query_count_grows_with_its_rows(world, data):
    boss = world.boss
    boss.post(f"{CHALLENGE}/teams", name="Boss").raise_for_status()
    values = Defaults(
        challenge=["hdr"], track=["single"], phase=["dev"], split=["validation"], format=["csv"],
        table=["leaderboards", "submissions", "scores", "teams", "fact-sheets", "audit"],
    )  # fmt: skip
    paths = [path for method, path in every_route(world.app, values) if method == "GET"]
    statements = []

    @event.listens_for(world.site.engine, "before_cursor_execute")
    def note(*call):
        if not threading.current_thread().name.startswith("ties"):  # no request waits for it
            statements.append(call[2])

    def grow(number):
        for index in range(number):
            friend = world.person(f"friend{number}-{index}")
            friend.post(
                f"{CHALLENGE}/team/members", invitation=boss.get(f"{CHALLENGE}/team")["invitation"]
            )
            friend.submit(data.validation.zip())
            boss.post(f"{CHALLENGE}/announcements", title="News", text="")
            world.load(slug=f"other{number}-{index}")
        boss.submit(data.validation.zip())
        add_crowd(world.site, "hdr", teams=5 * number, submissions_each=2, waiting_each=1)

    def counts():
        found = {}
        for path in paths:
            statements.clear()
            assert boss.web.get(path).status_code < 500
            found[path] = len(statements)
        return found

    boss.scored(data.validation.zip())
    assert boss.web.get("/").is_success
    grow(1)
    small = counts()
    grow(4)
    assert counts() == small
    whole_challenge = ("report.zip", "/figures", "/integrity")  # these query each of four boards
    assert 0 < max(small.values()) < 90
    assert max(count for path, count in small.items() if not path.endswith(whole_challenge)) < 25

"""The organizer's and the team's journeys, in Chromium.

Set HDRBOARD_SCREENSHOTS to a folder to get pictures of each page: light, dark and on a phone.
"""

import hashlib
import os
import re
import shutil
from base64 import b64encode
from pathlib import Path

import imagecodecs
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.command import run
from tests.support.data import write_files, zip_of
from tests.support.world import DEV, PASSWORD

SCREENSHOTS = os.environ.get("HDRBOARD_SCREENSHOTS")
DESKTOP, PHONE = {"width": 1280, "height": 720}, {"width": 375, "height": 720}

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def open_page(browser):
    """Opens pages that must raise no script error, break no policy and ask no other host."""
    faults, contexts = [], []

    def open_page(world):
        context = browser.new_context(
            base_url=world.url, viewport=DESKTOP, timezone_id="Asia/Tokyo", locale="en-GB"
        )
        contexts.append(context)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on(
            "console", lambda line: "Content Security" in line.text and faults.append(line.text)
        )
        page.on("request", lambda sent: sent.url.startswith(world.url) or faults.append(sent.url))
        page.on("dialog", lambda dialog: dialog.accept())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def look(page, name):
    """Every page must fit a phone's width."""
    page.wait_for_load_state()
    page.set_viewport_size(PHONE)
    assert page.evaluate("() => document.documentElement.scrollWidth") <= PHONE["width"], name
    for variant, size, scheme in (
        ("phone", PHONE, "light"),
        ("dark", DESKTOP, "dark"),
        ("light", DESKTOP, "light"),
    ):
        if SCREENSHOTS:
            page.set_viewport_size(size)
            page.emulate_media(color_scheme=scheme)
            page.screenshot(path=Path(SCREENSHOTS, f"{name}-{variant}.png"), full_page=True)
    page.set_viewport_size(DESKTOP)


def follow(page, *names):
    for name in names:
        page.get_by_role("link", name=name, exact=True).last.click()
        page.wait_for_load_state()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def log_in(page, name):
    """By keyboard alone."""
    expect(page.get_by_label("Name or e-mail")).to_be_focused()
    page.keyboard.type(name)
    page.keyboard.press("Tab")
    page.keyboard.type(f"{PASSWORD}\n")
    expect(page.get_by_role("button", name="Log out")).to_be_visible()


def sign_up(page, name):
    follow(page, "Create an account")
    page.get_by_label("Name").fill(name)
    page.get_by_label("E-mail address").fill(f"{name}@example.org")
    page.get_by_label("Password").fill(PASSWORD)
    look(page, "signup")
    press(page, "Create account")


def drop(zone, name, content):
    transfer = zone.page.evaluate_handle(
        """([name, content]) => {
            const transfer = new DataTransfer();
            const bytes = Uint8Array.from(atob(content), (char) => char.charCodeAt(0));
            transfer.items.add(new File([bytes], name));
            return transfer;
        }""",
        [name, b64encode(content).decode()],
    )
    zone.locator(".drop").dispatch_event("drop", {"dataTransfer": transfer})


def create_challenge(boss, data):
    boss.goto("/")
    look(boss, "home-empty")
    follow(boss, "Log in")
    look(boss, "login")
    log_in(boss, "boss")
    follow(boss, "New challenge")
    editor = boss.get_by_label("Definition")
    text = re.sub(r"opens: \S+", "opens: 2021-01-20T00:00:00Z", editor.input_value())
    text = text.replace("approval: false", "approval: true\nterms: Be **fair**.")
    editor.fill(text.replace("per_day", "perday"))
    press(boss, "Create challenge")
    expect(boss.get_by_role("alert")).to_contain_text("Did you mean per_day?")
    look(boss, "new-challenge")
    editor.fill(editor.input_value().replace("perday", "per_day"))
    press(boss, "Create challenge")

    boss.wait_for_url("**/console/data")
    for name, split in (("validation", data.validation), ("test", data.test)):
        card = boss.get_by_role("region", name=name)
        drop(card, f"{name}.zip", zip_of(split.contents()))
        expect(card).to_contain_text("gt")
    look(boss, "console-data")
    follow(boss, "Announcements")
    boss.get_by_label("Title").fill("The data is up")
    boss.get_by_label("Text").fill("Both tracks share one *ground truth*.")
    press(boss, "Post")
    expect(boss.get_by_role("article")).to_contain_text("ground truth")
    look(boss, "console-announcements")


def register(team, friend, boss):
    team.goto("/")
    look(team, "home")
    follow(team, "My HDR challenge")
    expect(team.locator("time").first).to_contain_text("GMT+9")
    expect(team.get_by_text("20 Jan 2021, 09:00").first).to_be_visible()
    expect(team.locator("[data-countdown]").first).to_have_text(re.compile(r"in 59 d \d+ h"))
    look(team, "overview")
    follow(team, "Take part")
    sign_up(team, "blue")
    team.get_by_label("Team name").fill("Deep Blue")
    team.get_by_label("I accept").check()
    look(team, "team-create")
    press(team, "Create team")
    expect(team.get_by_text("yet to approve")).to_be_visible()

    friend.goto(team.get_by_label("Invitation link").input_value())
    sign_up(friend, "friend")
    friend.get_by_label("I accept").check()
    look(friend, "team-join")
    press(friend, "Join team")
    expect(friend.get_by_text("You have joined")).to_be_visible()

    follow(boss, "Teams")
    look(boss, "console-teams")
    press(boss, "Approve")
    expect(boss.get_by_text("is approved")).to_be_visible()


def compete(team, data):
    follow(team, "Data")
    with team.expect_download() as download:
        team.get_by_role("link", name="validation-medium").first.click()
    assert download.value.path().read_bytes().startswith(b"PK")
    look(team, "data")

    follow(team, "Submit", "Development")
    look(team, "submit-empty")
    for noise in (0.05, 0.01, 0.02):
        drop(team.locator("main"), "results.zip", data.validation.zip(noise))
        expect(team.locator("#history table")).to_contain_text(
            f"{data.validation.expected(noise)['psnr_mu']:.3f}"
        )
    drop(team.locator("main"), "mixed-up.zip", data.test.zip())
    expect(team.get_by_role("link", name="see why")).to_be_visible()
    expect(team.locator("#quota")).to_contain_text("2 of 5")
    expect(team.locator(".plot circle")).to_have_count(3)
    look(team, "submit")
    follow(team, "see why")
    expect(team.get_by_text("ids of the phase “final”")).to_be_visible()
    look(team, "submission-invalid")

    follow(team, "Submit", "Final")
    for count, noise in enumerate((0.01, 0.05), start=1):
        drop(team.locator("main"), "final.zip", data.test.zip(noise))
        expect(team.locator(".badge.valid")).to_have_count(count)
    press(team, "Choose")
    expect(team.get_by_text("Submission 5 is your choice")).to_be_visible()
    expect(team.get_by_role("row", name="#5")).to_contain_text("Your entry")
    look(team, "submit-hidden")

    follow(team, "Team")
    team.get_by_label("GPU").first.fill("Tesla V100")
    pdf = {"name": "facts.pdf", "mimeType": "application/pdf", "buffer": b"%PDF-1.7"}
    team.get_by_label("PDF").first.set_input_files(pdf)
    press(team, "Save")
    expect(team.get_by_text("The PDF that you sent")).to_be_visible()
    team.get_by_label("Ensemble").first.fill("flips")
    press(team, "Save")  # with no file chosen
    expect(team.get_by_text("The PDF that you sent")).to_be_visible()
    look(team, "team")


def test_a_whole_challenge(serve, open_page, data):
    world = serve(lease=20)
    world.person("boss", organizer=True)
    boss, team, friend = (open_page(world) for _ in range(3))
    create_challenge(boss, data)
    register(team, friend, boss)
    compete(team, data)

    follow(team, "Leaderboard")
    expect(team.get_by_text("The scores are hidden")).to_be_visible()
    look(team, "leaderboard-hidden")
    follow(boss, "Deep Blue")
    boss.get_by_label("Leave unranked").nth(2).fill("The code did not run.")
    boss.keyboard.press("Enter")
    expect(boss.get_by_text("The entry is unranked")).to_be_visible()
    look(boss, "console-team")
    press(boss, "Password link")
    friend.goto(boss.get_by_label("Password link").input_value())
    look(boss, "console-reset-link")
    look(friend, "reset")
    for name in ("Submissions", "#5", "Console", "Settings", "Audit", "Status"):
        follow(boss, name)
        look(boss, f"console-{name.lower().replace('#5', 'submission')}")
    press(boss, "Publish")
    expect(boss.get_by_text("The scores are published")).to_be_visible()

    team.reload()
    row = team.get_by_role("row", name="Deep Blue")
    expect(row).to_contain_text(f"{data.test.expected(0.01)['psnr_mu']:.3f}")
    expect(row).to_contain_text("Tesla V100")
    expect(team.get_by_text("The code did not run.")).to_be_visible()
    follow(team, "blue")
    team.get_by_label("Label").fill("Cluster")
    press(team, "Create token")
    expect(team.get_by_label("New token")).to_have_value(re.compile("hdrb_"))
    look(team, "account")
    for path in ("/docs", "/forgot", "/missing", "/challenges/my-challenge/terms"):
        team.goto(path)
        look(team, path.rpartition("/")[2])


def test_tables_sort_by_keyboard_with_missing_values_last(world, open_page, data):
    for name, noise, runtime in (("best", 0.01, b"10"), ("none", 0.02, b""), ("fast", 0.03, b"9")):
        world.team(name).scored(zip_of(data.validation.files(noise) | {"readme.txt": runtime}))
    page = open_page(world)
    page.goto(DEV)
    look(page, "leaderboard")
    for order in (["Fast", "Best", "None"], ["Best", "Fast", "None"]):
        page.get_by_role("button", name="Runtime").press("Enter")
        expect(page.locator("tbody th")).to_have_text(order)


def test_an_upload_resumes_after_a_reload_and_a_restart(serve, open_page, tmp_path):
    world = serve("--no-worker")
    world.load()
    team, page, archive = world.team("blue"), open_page(world), tmp_path / "big.zip"
    archive.write_bytes(os.urandom(80_000_000))
    page.goto(f"{DEV}/submissions")
    log_in(page, "blue")

    def only_the_first_piece(route):
        route.continue_() if route.request.headers.get(
            "upload-offset", "0"
        ) == "0" else route.abort()

    def lose_connection_after_a_piece():
        page.locator("input[type=file]").set_input_files(archive)
        expect(page.get_by_text("The connection is lost")).to_be_visible()

    page.route("**/uploads/*", only_the_first_piece)
    lose_connection_after_a_piece()
    look(page, "upload-waiting")
    page.reload()
    expect(page.get_by_text("big.zip stopped at 41%")).to_be_visible()
    look(page, "upload-unfinished")

    offsets = []
    page.on("request", lambda sent: offsets.append(sent.headers.get("upload-offset")))
    lose_connection_after_a_piece()
    world.server.kill()
    page.unroute_all()
    world.server.start()
    expect(page.get_by_text("number 1 in the queue")).to_be_visible()
    assert "0" not in offsets
    assert team.get("/submissions/1")["sha256"] == hashlib.sha256(archive.read_bytes()).hexdigest()
    press(page, "Cancel")
    expect(page.get_by_text("used no quota")).to_be_visible()


def pixels(page, name):
    """A digest of a panel of the viewer, once it is drawn."""
    page.evaluate("() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    expect(page.locator(".viewer")).to_have_attribute("aria-busy", "false")
    canvas = page.get_by_role("img", name=name, exact=True)
    return hashlib.sha256(canvas.evaluate("(canvas) => canvas.toDataURL()").encode()).hexdigest()


def test_an_organizer_compares_entries_and_exports_a_strip(world, data, open_page):
    name = "</script><b>Red"
    world.team("blue").scored(data.validation.zip(0))
    world.team("red", name).scored(data.validation.zip(0.05))
    page = open_page(world)
    page.goto(f"{DEV}/console/statistics")
    log_in(page, "boss")
    look(page, "statistics")
    follow(page, "Integrity")
    look(page, "integrity")
    page.goto(f"{DEV}/console/viewer")
    assert pixels(page, "Ground truth") == pixels(page, "Blue") != pixels(page, name)
    assert pixels(page, "Error of Blue") != pixels(page, f"Error of {name}")
    images = world.boss.get("/submissions/2/scores")[0]["images"]
    worst_first = sorted(images, key=lambda id: images[id]["psnr_mu"])
    expect(page.locator(".scores tbody th")).to_have_text(worst_first)
    look(page, "viewer")

    seen = [pixels(page, "Ground truth")]
    page.get_by_role("img", name="Input").press("+")
    seen.append(pixels(page, "Ground truth"))
    page.get_by_label("Exposure").fill("2")
    seen.append(pixels(page, "Ground truth"))
    press(page, "Better")
    seen.append(pixels(page, "Ground truth"))
    assert len(set(seen)) == 4
    assert seen[-1] == pixels(page, "Blue")
    page.get_by_label("Error maps").uncheck()
    with page.expect_download() as download:
        press(page, "Export crop strip")
    assert download.value.suggested_filename.startswith(worst_first[1])
    assert imagecodecs.png_decode(download.value.path().read_bytes()).shape[1] == 4 * 360 + 3 * 6

    follow(page, "Figures")
    page.wait_for_function("() => document.querySelector('.figure img').naturalWidth")
    look(page, "figures")


def test_score_writes_a_viewer_that_opens_from_disk(video, tmp_path, browser):
    results, html = write_files(tmp_path / "mine", video.files(0.3)), tmp_path / "my view #1.html"
    run("score", results, video.path, "--protocol", "hdr-video", "--html", html)
    with browser.new_page() as page:
        page.goto(html.as_uri())
        panels = ("Ground truth", "mine", "Error of mine", "Input")
        assert len({pixels(page, name) for name in panels}) == 4
        expected = video.psnr_t(0.3)
        expect(page.locator("figcaption span")).to_have_text(
            ["", f"{min(expected.values()):.3f} dB", "", ""]
        )
        expect(
            page.get_by_role("heading", name="PSNR-T (dB) by sequence, worst first")
        ).to_be_visible()

"""The page, in headless Chromium."""

import shutil
import subprocess

import pytest
from support.reports import AWKWARD_NAMES, off_by, sequence, store
from support.segmenters import Oracle, StillMask

import harness
from harness.geometry.regions import Code

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
OFF_THE_NETWORK = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip
pytestmark = pytest.mark.skipif(not BROWSER, reason="needs Chromium on the PATH")


def smoke_rows(item):
    rows = [Code.INITIALISED, *item.truth.rows()[1:]]
    rows[7:13] = [Code.FAILED, *[Code.SKIPPED] * 4, Code.INITIALISED]
    return rows


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("workspace")
    items = [
        sequence(name, 2000 if name == "$x$" else 40) for name in ("<b>x", "=1+1", "a_b&c%", "$x$", "<!--<script>")
    ] + [sequence(f"row{number}x", 3) for number in range(50)]
    for rank, name in enumerate(AWKWARD_NAMES):
        store(
            name, items, off_by(3 * rank**2), workspace=workspace, batched=rank == 1, identity={"params": {name: name}}
        )
    smoke = harness.open_dataset("smoke")
    items = [smoke.annotations(name) for name in smoke.select(None)]
    store("t", items, smoke_rows, protocol="reset", dataset="smoke", workspace=workspace, values={"peak": (2, 7)})
    harness.run([Oracle, StillMask], "smoke", protocol="vots", sequences="pair", workers=0, workspace=workspace)
    for number in range(20):
        store(f"column{number}x", items[:1], off_by(number), dataset="wide", workspace=workspace)
    config = workspace / "paper.toml"
    config.write_text("[figures]\ntop = 6")
    harness.report(workspace=workspace, config=config)
    # Alone in another folder, it can lean on no other file.
    return shutil.copy(workspace / "reports" / "index.html", tmp_path_factory.mktemp("elsewhere"))


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=OFF_THE_NETWORK)


def wait_until_ready(page):
    page.wait_for_selector("body:not([aria-busy])")


def open_sequence(page, target):
    target.click()
    page.wait_for_selector("#sequence[open] .run")
    return page.locator("#sequence")


@pytest.fixture
def page(browser, index):
    """Every test also shows that there is no console error and no request."""
    page, trouble = browser.new_page(), []
    page.set_default_timeout(120_000)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or trouble.append(request.url))
    page.goto(f"file://{index}")
    wait_until_ready(page)
    yield page
    page.close()
    assert trouble == []


def test_names_stay_text_and_figures_load(page):
    assert page.locator("#toy-ope .leaderboard tbody th").all_inner_texts() == AWKWARD_NAMES
    assert page.locator("#toy-ope [data-kind=sequence] thead th").all_inner_texts()[1:] == AWKWARD_NAMES
    assert set(AWKWARD_NAMES) < set(page.locator("#overview tbody th").all_inner_texts())
    open_sequence(page, page.locator("#toy-ope .grid").get_by_role("button", name="<b>x", exact=True))
    assert page.locator("dialog h2").inner_text() == "<b>x"
    assert page.locator("b").count() == 0
    load = "async image => { image.loading = 'eager'; await image.decode(); return image.naturalWidth }"
    widths = page.evaluate(f"Promise.all([...document.images].map({load}))")
    assert len(widths) >= 10
    assert min(widths) > 200


def test_the_leaderboard_sorts_with_missing_values_last(page):
    table = page.locator("#toy-ope .leaderboard")

    def order_after_clicking(heading):
        table.get_by_role("button", name=heading).first.click()
        return table.locator("tbody th").all_inner_texts()

    assert order_after_clicking("Mean overlap")[:3] == AWKWARD_NAMES[:3]
    assert order_after_clicking("Mean overlap")[-3:] == AWKWARD_NAMES[2::-1]
    assert order_after_clicking("Tracker")[-2] == "a_b&c%"
    assert order_after_clicking("fps")[-1] == order_after_clicking("fps")[-1] == "=1+1"


def test_a_sequence_opens_with_its_timeline_values_failure_and_picture(page):
    grid = page.locator("#smoke-reset [data-kind=sequence]")
    assert set(grid.locator("td").all_inner_texts()) == {"1.0"}
    grid.locator("select").select_option("accuracy")
    assert set(grid.locator("td").all_inner_texts()) == {"1.000"}

    dialog = open_sequence(page, grid.locator("td").first)
    assert dialog.locator("h2").inner_text() == grid.locator("tbody th").first.inner_text()
    assert dialog.locator("[aria-label=overlap] > path").first.get_attribute("d").count("M") == 2  # a gap at the reset
    assert dialog.locator("[aria-label=peak] text").all_text_contents() == ["peak", "7", "2"]
    assert dialog.locator(".failure").all_text_contents() == ["Frame 8"]
    assert dialog.locator(".pictures figcaption").all_inner_texts() == ["Frame 8"]
    decode = "async element => { const image = new Image(); image.src = element.href.baseVal; await image.decode(); return image.width }"  # noqa: E501
    assert dialog.locator("image").evaluate(decode) > 50
    page.keyboard.press("Escape")
    assert not dialog.is_visible()


def test_a_lost_target_is_marked_and_the_chosen_tracker_comes_first(page):
    open_sequence(page, page.locator("#toy-ope [data-kind=sequence] tbody tr", has_text="$x$").locator("td").last)
    first = page.locator("dialog .run").first
    assert AWKWARD_NAMES[-1] in first.locator("h4").inner_text()
    assert first.locator(".failure").all_text_contents() == ["Frame 2"]
    assert page.locator("dialog image").count() == 0


def test_each_target_has_a_timeline_with_its_absences(page):
    open_sequence(page, page.locator("[id^=smoke-vots] [data-kind=sequence] td").last)
    runs = page.locator("dialog .run").all()
    titles = ["StillMask, target 1", "StillMask, target 2", "Oracle, target 1", "Oracle, target 2"]
    assert all(title in run.locator("h4").inner_text() for title, run in zip(titles, runs, strict=True))
    assert [run.locator("[aria-label=overlap] .absent").count() for run in runs] == [1, 0, 1, 0]
    assert [run.locator(".reported-absent").count() for run in runs] == [0, 0, 1, 0]


def test_the_metric_and_the_sorting_come_back_with_the_page(page, tmp_path):
    grid, leaders = page.locator("#toy-ope [data-kind=sequence]"), page.locator("#toy-ope .leaderboard")

    def seen():
        return grid.locator("select").input_value(), grid.locator("table").inner_text(), leaders.inner_text()

    fresh = seen()
    grid.get_by_role("button", name="=1+1").first.click()
    grid.locator("select").select_option("precision")
    leaders.get_by_role("button", name="Tracker").click()
    chosen = seen()
    assert all(before != after for before, after in zip(fresh, chosen, strict=True))
    assert grid.locator("[aria-sort]").inner_text() == "=1+1"
    (tmp_path / "other.html").write_text("Another page")
    # At once, since the reader may leave before any later event.
    assert page.locator("nav a").first.evaluate("link => (link.click(), history.state)")
    page.goto((tmp_path / "other.html").as_uri())
    for step in (page.go_back, page.go_back, page.reload):
        step()
        wait_until_ready(page)
        assert seen() == chosen


def test_a_copy_of_the_page_alone_still_gives_its_files(page):
    def fetched(place, kind):
        with page.expect_download() as download:
            page.locator(place).first.get_by_role("button", name=kind, exact=True).click()
        return download.value.suggested_filename, download.value.path().read_bytes()

    assert page.locator("a:not([href^='#'])").count() == 0
    name, content = fetched("#overview", "TEX")
    assert name == "overview.tex" and rb"a\_b\&c" in content
    for kind, start in {"PDF": b"%PDF", "SVG": b"<?xml", "PNG": b"\x89PNG"}.items():
        name, content = fetched("#toy-ope figure", kind)
        assert name == f"toy-ope-success-curve.{kind.lower()}"
        assert content.startswith(start) and len(content) > 10_000


def test_a_phone_shows_names_beside_any_column_and_timelines_at_full_size(page):
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    for table in ("#overview", "#toy-ope", "#wide-ope [data-kind=sequence]"):
        scroller = page.locator(f"{table} .scroll").first
        assert scroller.evaluate("box => (box.scrollLeft = 9999, box.scrollLeft)") > 0
        name, last = (scroller.locator(f"tbody tr:first-child {cell}").last.bounding_box() for cell in ("th", "td"))
        assert 0 <= name["x"] < name["x"] + name["width"] <= last["x"] < last["x"] + last["width"] <= 375
    dialog = open_sequence(page, page.locator("#smoke-reset [data-kind=sequence] td").first)
    assert min(text.bounding_box()["height"] for text in dialog.locator(".trace text").all()) >= 11
    assert dialog.evaluate("box => box.scrollWidth <= box.clientWidth")


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler")
def test_print_has_every_row_and_column(page, tmp_path):
    page.pdf(path=tmp_path / "page.pdf")
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "page.pdf", "-"], encoding="utf-8")
    long, wide = text.split("By sequence")[-2:]
    assert all(f"row{number}x" in long for number in range(50))
    assert all(f"column{number}x" in wide for number in range(20))
    assert long.count("p = 1.000") == 19  # the last column of the wide leaderboard
    assert text.count("Overlap threshold") >= 3  # figures too, which the screen has not reached


def test_failures_and_pictures_are_reached_by_keyboard(page):
    page.locator("#smoke-reset [data-kind=sequence] tbody button").first.press("Enter")
    assert page.locator("#sequence .frames").inner_text() == "At frame 8"
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    small, large = (page.locator(f"{dialog} image").bounding_box()["width"] for dialog in ("#sequence", "#enlarged"))
    assert large > 3 * small
    page.keyboard.press("Escape")
    assert page.locator("dialog[open]").get_attribute("id") == "sequence"


def test_only_the_trackers_own_values_are_drawn(page):
    dialog = open_sequence(page, page.locator("[id^=smoke-vots] [data-kind=sequence] td").first)
    assert {trace.get_attribute("aria-label") for trace in dialog.locator(".run .trace").all()} == {
        "overlap",
        "confidence",
    }


def test_every_metric_is_explained(page):
    for section in page.locator("section:has(.leaderboard)").all():
        section.get_by_text("What the columns mean").click()
        headings = [
            text[:-2] for text in section.locator(".leaderboard thead th").all_inner_texts() if text[-1] in "↑↓"
        ]
        assert section.locator(".metrics dt").all_inner_texts()[: len(headings)] == headings != []
        assert min(map(len, section.locator(".metrics dd").all_inner_texts())) > 35


def test_a_loss_opens_its_sequence(page):
    button = page.locator("#toy-ope .losses[open] .sequence").first
    assert open_sequence(page, button).locator("h2").inner_text() == button.inner_text()

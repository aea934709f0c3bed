"""The control for features, the failing tiles and the diagrams, in a real browser."""

import json
import re

import pytest
from playwright.sync_api import expect

import topolink
from topolink.samples import sample
from topolink.sources import images
from topolink.tda.feature_distance import tile_distances

from .test_browser import DELIVERED, send

HEIGHT, WIDTH = 100, 150  # the last tiles are 4 high and 22 wide
TEXT = sample("text", HEIGHT, WIDTH)


@pytest.fixture
def text(tmp_path):
    images.save(TEXT, tmp_path / "text.png")
    return tmp_path / "text.png"


@pytest.fixture(scope="module")
def distances():
    return tile_distances(TEXT, topolink.send(TEXT, seed=1).image)


def on_screen(page, x, y):
    """Where a pixel of the picture is shown."""
    box = page.locator("#original").bounding_box()
    scale = min(box["width"] / WIDTH, box["height"] / HEIGHT)
    left, top = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    return left + scale * (x - WIDTH / 2), top + scale * (y - HEIGHT / 2)


def expect_tile(page, distances, row, column):
    reading = f"at {32 * column}, {32 * row}: distance {distances[row, column]:g} ("
    expect(page.locator("#tile-reading")).to_contain_text(reading)


@pytest.mark.parametrize(("choice", "value"), [("Default", None), ("Set", "12.5"), ("Off", "off")])
def test_the_control_reaches_the_link_and_the_address(page, text, choice, value):
    page.goto("/?seed=1&keep_features=12.5")
    expect(page.get_by_label("Levels")).to_have_value("12.5")
    page.get_by_text(choice, exact=True).click()
    page.set_input_files("#file", text)
    expected = topolink.send(TEXT, seed=1, keep_features=value)
    expect(page.locator("#rounds li")).to_have_count(len(expected.rounds))
    expect(page.locator("#distance")).to_have_text(f"{expected.feature_distance:g}")
    expect(page.locator("#uses")).to_have_text(f"{expected.channel_uses:,}")
    expect(page.locator("#limit")).to_have_text("no limit" if value == "off" else re.compile(value or r"\d"))
    page.reload()
    expect(page.get_by_label(choice, exact=True)).to_be_checked()


def test_a_bad_limit_is_marked_and_a_budget_has_none(page, text):
    page.goto("/?keep_features=1")
    page.set_input_files("#file", text)
    expect(page.locator("#error")).to_contain_text("“Keep features” must be off or a number")
    expect(page.locator("[aria-invalid]")).to_have_id("levels")
    page.get_by_text("Budget spent").click()
    page.click("#send")
    expect(page.locator("#limit")).to_have_text("no limit")


def test_the_stars_are_lost_by_the_psnr_alone(page):
    page.goto("/")
    found = []
    for idea, limit in (("Stars kept", r"limit \d"), ("Stars lost", "no limit")):
        page.get_by_text(idea).click()
        expect(page.locator("#limit")).to_have_text(re.compile(limit))
        expect(page.locator("#status")).to_have_text(DELIVERED)
        found.append(float(page.inner_text("#distance")))
    assert "sample=stars" in page.url
    assert found[1] > 1.5 * found[0]


def test_the_tiles_of_each_nak_are_marked_on_the_picture(page, text):
    def name_tiles(route):
        events = [
            json.loads(line)
            for line in page.request.post(route.request.url, data=text.read_bytes()).text().splitlines()
        ]
        events.insert(-2, events[-2] | {"record": events[-2]["record"] | {"failing_tiles": [6, 19]}})
        route.fulfill(body="".join(f"{json.dumps(each)}\n" for each in events))

    page.route("**/api/rounds*", name_tiles)  # which tiles really fail depends on the weights
    send(page, text)
    expect(page.locator("#failing")).to_have_attribute("d", "")
    expect(page.locator("#failing-key")).to_be_hidden()
    page.locator("#rounds button").nth(-2).click()
    expect(page.locator("#failing-key")).to_be_visible()
    for _ in range(2):
        marked = page.locator("#failing").evaluate("(path) => path.getBoundingClientRect().toJSON()")
        corners = [marked[side] for side in ("left", "top", "right", "bottom")]
        assert corners == pytest.approx([*on_screen(page, 32, 32), *on_screen(page, WIDTH, HEIGHT)], abs=3)
        page.click("#zoom-in")


def test_the_diagram_follows_the_pointer_and_returns_to_the_worst_tile(page, text, distances):
    send(page, text)
    worst = divmod(distances.argmax(), distances.shape[1])
    expect_tile(page, distances, *worst)
    assert page.get_attribute("#persistence .ring", "d").count("M") > 4
    for x, y in ((40, 10), (140, 98)):
        page.mouse.move(*on_screen(page, x, y))
        expect_tile(page, distances, y // 32, x // 32)
    page.mouse.move(0, 0)
    expect_tile(page, distances, *worst)

    page.click("#zoom-in")
    page.mouse.click(*on_screen(page, 100, 70))
    page.mouse.move(0, 0)
    expect_tile(page, distances, 2, 3)
    page.get_by_role("button", name="Back to the worst").click()
    expect_tile(page, distances, *worst)


def test_the_keyboard_picks_a_tile_and_keeps_it_in_view(page, text, distances):
    send(page, text)
    page.focus("#stage")
    for key in ["+", *["Shift+ArrowLeft", "Shift+ArrowUp"] * 5, "Shift+ArrowDown"]:
        page.keyboard.press(key)
    expect_tile(page, distances, 1, 0)
    expect(page.locator("#chosen")).to_be_in_viewport(ratio=0.95)


def test_a_tap_brings_the_diagram_under_the_picture_on_a_phone(open_page, text, distances):
    page = open_page(viewport={"width": 360, "height": 740}, has_touch=True)
    send(page, text)
    page.touchscreen.tap(*on_screen(page, 110, 40))
    expect_tile(page, distances, 1, 3)
    for part in ("#stage", "#persistence"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)

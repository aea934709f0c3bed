"""The page "On the air", in Chromium, whose microphone plays a file."""

import pytest
from playwright.sync_api import expect

import topolink
from tests.tools import program
from topolink.samples import sample

CALLSIGN = "<b>N0CALL"


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    path = tmp_path_factory.mktemp("air") / "sound.wav"
    topolink.transmit(sample(height=64, width=96), path, seconds=4, callsign=CALLSIGN)
    return path


@pytest.fixture(scope="module")
def browser(browser, sound):
    microphone = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={sound}"]
    return browser.browser_type.launch(
        executable_path=program("chromium"), args=["--disable-gpu", *microphone]
    )


def test_the_microphone_gives_a_picture(open_page):
    page = open_page(permissions=["microphone"])
    page.goto("/air")
    page.click("#listen")
    expect(page.locator("#status")).to_have_text("Locked")
    expect(page.locator("#log img").first).to_have_js_property("naturalWidth", 96)
    expect(page.locator("#callsign")).to_have_text(CALLSIGN)
    assert page.evaluate("waterfall.getContext('2d').getImageData(180, 0, 1, 1).data[3]") == 255
    page.click("#listen")
    expect(page.locator("#listen")).to_have_text("Listen with the microphone")


def test_a_picture_is_played_saved_heard_again_and_passed_through_a_path(page, photo, tmp_path):
    page.goto("/air")
    page.set_input_files("#file", photo)
    page.fill("[name=seconds]", "5")
    page.click("#play")
    expect(page.locator("#player")).to_have_js_property("paused", False)
    with page.expect_download() as saving:
        page.click("#save-sound")
    saving.value.save_as(tmp_path / "saved.wav")
    page.set_input_files("#recording", tmp_path / "saved.wav")
    expect(page.locator("#status")).to_have_text("Received")
    expect(page.locator("#picture")).to_have_js_property("naturalWidth", 144)

    page.select_option("[name=path]", "steady")
    page.click("#emulate")
    expect(page.locator("#log img")).to_have_count(2)
    assert float(page.inner_text("#snr").split()[0]) == pytest.approx(10, abs=1.5)

    page.set_input_files("#recording", photo)
    expect(page.locator("#error")).to_have_text("This browser cannot read that file as sound.")


@pytest.mark.parametrize(
    ("route", "complaint"),
    [
        ("sound?seconds=500", "seconds"),
        ("sound?seconds=2&path=moon", "path"),
        ("pictures?sample_rate=5", "rate"),
    ],
)
def test_a_bad_option_is_named(http, photo, route, complaint):
    response = http.post(f"/api/air/{route}", content=photo.read_bytes())
    assert response.status_code == 422
    assert complaint in response.json()["detail"]

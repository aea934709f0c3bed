"""The page for images, in a real browser."""

import base64
import json
import re
import shutil
import subprocess
from functools import partial
from urllib.parse import parse_qsl, urlsplit

import httpx2
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import topolink
from tests.tools import free_ports, program
from topolink.components import Components, detectors_for
from topolink.samples import sample
from topolink.settings import Settings
from topolink.sources import images

DELIVERED = re.compile("Delivered")
GIVE_FILE = """([kind, base64, target = "body"]) => {
    const data = new DataTransfer();
    data.items.add(new File([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], "given.png"));
    data.setData("text/plain", "7");
    const event = new Event(kind, { bubbles: true });
    Object.assign(event, { dataTransfer: data, clipboardData: data });
    document.querySelector(target).dispatchEvent(event);
}"""


def send(page, photo, url="/?seed=1"):
    page.goto(url)
    page.set_input_files("#file", photo)
    expect(page.locator("#status")).to_have_text(DELIVERED)


def download(page, name):
    with page.expect_download() as pending:
        page.get_by_role("button", name=name).click()
    return pending.value


def test_one_click_fills_every_view(page):
    page.goto("/")
    page.get_by_role("button", name="Send").click()
    expect(page.locator("#status")).to_have_text(DELIVERED)
    expect(page.locator("#rounds li").last).to_contain_text("ACK")
    expect(page.locator("#rounds li").last).to_contain_text("predicted")
    assert float(page.inner_text("#psnr").split()[0]) > 31
    expect(page.locator("#received")).to_have_js_property("naturalWidth", 768)
    expect(page.locator("#errors")).to_have_js_property("width", 768)
    expect(page.locator("#spent")).to_have_js_property("width", 48)
    for marks in ("#progress .predicted", "#constellation .analog", "#gains .pilots", "#persistence .ring"):
        assert "NaN" not in page.locator(marks).first.get_attribute("d")


def test_the_page_and_its_downloads_hold_the_true_result(page, photo):
    send(page, photo, f"/?seed={2**64 - 1}&channel=rayleigh&slot=256")
    expected = topolink.send(photo, seed=2**64 - 1, channel="rayleigh", slot=256)
    expect(page.locator("#psnr")).to_have_text(f"{expected.psnr_db:.2f} dB")
    expect(page.locator("#distance")).to_have_text(f"{expected.feature_distance:g}")
    expect(page.locator("#uses")).to_have_text(f"{expected.channel_uses:,}")
    expect(page.locator("#rounds li")).to_have_count(len(expected.rounds))

    picture = download(page, "Download the picture")
    assert picture.suggested_filename == "photo-received.png"
    assert np.array_equal(images.load(picture.path()), expected.image)
    report = json.loads(download(page, "Download the report").path().read_text())
    assert (report["seed"], report["rounds"]) == (
        expected.seed,
        json.loads(json.dumps(expected.report()))["rounds"],
    )

    page.locator("#rounds button").first.click()
    expect(page.locator("#uses")).to_have_text(f"{expected.rounds[0].channel_uses:,}")
    expect(page.locator("#after-tag")).to_contain_text("Round 1")


@pytest.mark.parametrize("kind", ["drop", "paste"])
def test_a_picture_can_be_dropped_or_pasted(page, photo, kind):
    page.goto("/")
    page.evaluate(GIVE_FILE, [kind, base64.b64encode(photo.read_bytes()).decode()])
    expect(page.locator("#status")).to_have_text(DELIVERED)
    expect(page.locator("#received")).to_have_js_property("naturalWidth", 144)


def test_a_link_restores_the_settings_and_repeats_the_transfer(open_page):
    page = open_page(permissions=["clipboard-read", "clipboard-write"])
    page.goto("/")
    page.get_by_text("Rayleigh", exact=True).click()
    page.get_by_text("Budget spent").click()
    page.get_by_label("SNR", exact=True).fill("7.5")
    page.get_by_label("Codec").first.select_option("analog")
    page.get_by_alt_text("Sample: shapes").click()
    expect(page.locator("#status")).to_have_text(DELIVERED)
    page.get_by_role("button", name="Copy link").click()
    expect(page.locator("#share")).to_have_text("Copied")

    other = open_page()
    other.goto(page.evaluate("navigator.clipboard.readText()"))
    expect(other.get_by_label("SNR", exact=True)).to_have_value("7.5")
    expect(other.get_by_label("Ratio", exact=True)).to_be_visible()
    other.click("#send")
    expect(other.locator("#status")).to_have_text(DELIVERED)
    assert other.inner_text("#rounds") == page.inner_text("#rounds")


def test_a_link_with_unknown_choices_still_works(page, photo):
    page.goto("/?codec=<b>&sample=none&other=1&slot=8")
    expect(page.locator("#notes")).to_have_text(re.compile("sample=none.*codec=<b>.*other=1.*slot=8"))
    page.set_input_files("#file", photo)
    expect(page.locator("#status")).to_have_text(DELIVERED)
    expect(page.get_by_label("AWGN")).to_be_checked()


def test_a_chain_of_channels_comes_from_a_link_and_can_be_edited(page, photo):
    send(page, photo, "/?seed=1&channel=clip(1.5)+rician")
    expect(page.get_by_label("Other")).to_be_checked()
    for chain in ("clip(1.5) rician", "jammer(duty=0.05)"):
        page.get_by_label("Chain").fill(chain)
        page.click("#send")
        expect(page.locator("#psnr")).to_have_text(
            f"{topolink.send(photo, seed=1, channel=chain).psnr_db:.2f} dB"
        )


def test_rounds_appear_while_the_transfer_runs_and_it_can_be_cancelled(page, photo):
    page.goto("/?snr_db=-2&expected_snr_db=10&target_psnr=36&max_ratio=8&rounds=32&harq=arq")
    page.click("#send")
    expect(page.locator("#rounds li").first).to_contain_text("NAK")
    page.keyboard.press("Escape")
    expect(page.locator("#status")).to_have_text("Cancelled")
    expect(page.locator("#error")).to_be_hidden()
    expect(page.locator("#save-picture")).to_be_disabled()
    page.get_by_text("Fine detail").click()
    page.set_input_files("#file", photo)  # replaces the transfer that the link began
    expect(page.locator("#status")).to_have_text(DELIVERED)
    expect(page.locator("#received")).to_have_js_property("naturalWidth", 144)


def test_errors_appear_in_words_and_a_file_name_stays_text(page, photo):
    page.goto("/")
    name = "<img src=x onerror=alert(1)>.png"
    page.set_input_files("#file", {"name": name, "mimeType": "image/png", "buffer": b"no image"})
    expect(page.locator("#error")).to_contain_text("not an image in a known format")
    expect(page.locator("#error")).to_contain_text(name)

    page.goto("/?ratio=0.0001")
    page.set_input_files("#file", photo)
    expect(page.locator("#error")).to_contain_text(re.compile(r"too small for the header.* 1/\d+\.$"))
    expect(page.locator("[aria-invalid]")).to_have_id("ratio")
    page.fill("#ratio", "")
    page.click("#send")
    expect(page.locator("#error")).to_contain_text("Ratio:")
    page.fill("#ratio", "1/8")
    page.click("#send")
    expect(page.locator("#status")).to_have_text(DELIVERED)
    expect(page.locator("#error")).to_be_hidden()


def test_a_lost_picture_is_a_failure_and_what_is_dropped_is_said(page, tmp_path):
    Image.new("RGBA", (32, 32), (255, 255, 255, 99)).save(tmp_path / "logo.png")
    page.goto("/?snr_db=-30&expected_snr_db=20&rounds=1&seed=0")
    page.set_input_files("#file", tmp_path / "logo.png")
    expect(page.locator("#status")).to_have_text("Lost")
    expect(page.locator("#save-picture")).to_be_disabled()
    expect(page.locator("#ending")).to_contain_text("No ACK, because")
    expect(page.locator("#notes")).to_contain_text("the picture lies over black")


@pytest.mark.parametrize(
    ("query", "cause", "label"),
    [
        ("target_psnr=55&max_ratio=1/16", "symbols", "Most ratio"),
        ("snr_db=-5&expected_snr_db=20&rounds=2&harq=arq", "rounds", "Most rounds"),
    ],
)
def test_what_ended_a_transfer_is_said_with_the_control_that_lifts_it(page, photo, query, cause, label):
    page.goto(f"/?seed=1&{query}")
    page.get_by_text("More", exact=True).click()
    expect(page.get_by_label(label)).to_be_hidden()
    page.set_input_files("#file", photo)
    expect(page.locator("#ending")).to_have_text(f"No ACK, because the {cause} ran out: raise “{label}”.")
    expect(page.get_by_label(label)).to_be_visible()
    page.get_by_text("Fine detail").click()
    expect(page.locator("#status")).to_have_text(DELIVERED)
    expect(page.locator("#ending")).to_be_hidden()


def test_a_preview_is_shown_as_such_also_on_the_cliff(page, tmp_path):
    images.save(sample(height=192, width=288), tmp_path / "lake.png")
    page.goto("/?seed=0&ratio=1/8&rounds=1&snr_db=5&expected_snr_db=10&margin_db=1")
    page.set_input_files("#file", tmp_path / "lake.png")
    for part in ("#status", "#after-tag"):
        expect(page.locator(part)).to_contain_text("Preview")
    expect(page.locator("#stage-note")).to_contain_text("coarse preview")
    expect(page.locator("#ending")).to_contain_text("raise “Margin”")

    page.select_option("#cliff-rounds", "none")
    page.click("#compare")
    expect(page.locator(".duel figure output")).to_have_text([re.compile("dB, preview only"), "bits lost"])
    expect(page.locator("[data-codec=default] img")).to_be_visible()
    expect(page.locator("#cliff-plot .ring")).to_be_attached()
    page.fill("#cliff-snr", "3")
    expect(page.locator("[data-codec=default] output")).to_have_text(re.compile("dB$"))


def test_a_deep_picture_is_saved_in_its_own_type(page, photo):
    values = images.load(photo)[..., 0] / np.float32(255)
    images.save(values, photo.with_suffix(".tif"))
    send(page, photo.with_suffix(".tif"))
    saved = download(page, "Download the picture")
    assert saved.suggested_filename == "photo-received.tiff"
    assert np.array_equal(images.read(saved.path()).values, topolink.send(values, seed=1).values)


def test_a_service_that_is_down_is_named_in_the_page(page, start_viewer, photo):
    page.goto(start_viewer(f"127.0.0.1:{free_ports()}"))
    page.set_input_files("#file", photo)
    expect(page.locator("#error")).to_contain_text(re.compile("The transmitter at .* is down"))
    expect(page.locator("#status")).to_have_text("Failed")


def test_split_zoom_and_pan_by_keyboard_and_mouse(page, photo):
    send(page, photo)
    stage = page.locator("#stage").bounding_box()

    def split():
        return (page.locator(".divider").bounding_box()["x"] + 20 - stage["x"]) / stage["width"]

    page.focus("#stage")
    page.keyboard.press("Tab")
    page.keyboard.press("End")
    assert split() == pytest.approx(1, abs=0.01)
    page.mouse.click(stage["x"] + stage["width"] / 4, stage["y"] + 50)
    assert split() == pytest.approx(0.25, abs=0.01)

    page.keyboard.press("+")
    page.keyboard.press("ArrowRight")
    original, received = (page.locator(side).bounding_box() for side in ("#original", "#received"))
    assert original == received
    assert original["width"] == pytest.approx(2 * stage["width"], abs=1)
    assert original["x"] == pytest.approx(stage["x"] - stage["width"] / 2 - 60, abs=1)


def test_tab_reaches_every_control(page, photo):
    send(page, photo)
    page.focus(".brand")
    reached = set()
    for _ in range(60):
        page.keyboard.press("Tab")
        reached.add(page.evaluate("document.activeElement.name || document.activeElement.id"))
    settings = {
        "sample",
        "file",
        "channel",
        "snr_db",
        "goal",
        "target_psnr",
        "keep_features",
        "codec",
        "detector",
        "harq",
        "seed",
    }
    assert reached >= settings | {
        "send",
        "split",
        "zoom-in",
        "save-picture",
        "save-report",
        "compare",
        "theme",
    }


def test_the_digital_baseline_falls_off_a_cliff_first(page, photo):
    send(page, photo)
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("#compare")).to_have_text("Stop")
    expect(page.locator("#compare")).to_have_text("Compare")
    default, digital = [], []
    for place in range(int(page.get_attribute("#cliff-snr", "max")) + 1):
        page.fill("#cliff-snr", str(place))
        default.append(page.inner_text("[data-codec=default] output"))
        digital.append(page.inner_text("[data-codec=digital] output"))
    assert digital.count("bits lost") > default.count("bits lost")
    assert digital[-1] == digital[-2] != "bits lost"
    assert float(default[-1].split()[0]) > float(default[-2].split()[0])


@pytest.mark.parametrize("path", ["/", "/complexes", "/docs"])
def test_a_phone_needs_no_sideways_scrolling(open_page, photo, path):
    page = open_page(viewport={"width": 320, "height": 740}, has_touch=True)
    if path == "/":
        send(page, photo)
        expect(page.locator("#send")).to_be_in_viewport()
        expect(page.locator("#stage")).to_be_in_viewport(ratio=0.99)
        expect(page.locator("#rounds")).to_be_in_viewport(ratio=0.99)
        assert (
            page.locator("#rounds li").last.bounding_box()["y"]
            < page.locator("#send").bounding_box()["y"] - 50
        )
    elif path == "/complexes":
        page.goto(path)
        expect(page.locator("#status")).to_have_text("Structure exact")
    else:
        page.goto(path)
        expect(page.get_by_text("expected_snr_db").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    for font in ("15px serif", "15px monospace", "30px monospace"):
        page.locator(".masthead").evaluate("(bar, font) => bar.style.font = font", font)
        page.locator(".masthead").evaluate("(bar) => bar.style.letterSpacing = '0.2em'")
        assert page.locator(".masthead").evaluate("(bar) => bar.scrollWidth") <= 320


def test_a_link_to_a_picture_of_ones_own_asks_for_it_again(page, open_page, photo):
    send(page, photo, "/?channel=rayleigh-levelled&slot=64")
    page.click("#share")
    expect(page.locator("#notes")).to_contain_text("must be picked again")
    other = open_page()
    other.goto(page.evaluate("location.href"))
    expect(other.locator("#notes")).to_contain_text("must be picked again")
    expect(other.get_by_label("Chain")).to_have_value("rayleigh-levelled")
    expect(other.get_by_label("Slot length")).to_have_value("64")
    other.click("#send")
    expect(other.locator("#error")).to_contain_text("must be picked again")
    other.set_input_files("#file", photo)
    expect(other.locator("#status")).to_have_text(DELIVERED)
    assert other.inner_text("#rounds") == page.inner_text("#rounds")


def test_a_refused_file_and_a_paste_into_a_field_leave_the_picture(page, photo):
    send(page, photo)
    page.set_input_files("#file", {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"words"})
    expect(page.locator("#error")).to_contain_text("“notes.txt” was not sent")
    expect(page.locator("#received")).to_be_visible()
    expect(page.locator("#preview")).to_be_hidden()
    page.evaluate(GIVE_FILE, ["paste", "AAAA", "[name=seed]"])
    assert (page.inner_text("#status"), page.inner_text("#file-name")) == ("Failed", "photo.png")
    page.click("#send")
    expect(page.locator("#status")).to_have_text(DELIVERED)
    expect(page.locator("#received")).to_have_js_property("naturalWidth", 144)


def test_the_round_that_is_shown_is_the_one_saved(page, photo):
    with page.expect_request("**/api/rounds*") as asked:
        send(page, photo, "/?seed=1&codec=paper&ratio=1/3")
    lines = httpx2.post(asked.value.url, content=photo.read_bytes(), trust_env=False).iter_lines()
    pictures = [each["picture"] for each in map(json.loads, lines) if each["event"] == "round"]
    assert pictures[-2] != pictures[-1]
    page.locator("#rounds button").nth(-2).click()
    saved = download(page, "Download the picture")
    assert saved.suggested_filename == f"photo-round-{len(pictures) - 1}.png"
    assert saved.path().read_bytes() == base64.b64decode(pictures[-2])


def test_a_message_names_and_marks_its_control(page, photo):
    send(page, photo, "/?ratio=1/16")
    for label, good, bad, message in [
        ("SNR", "10", "900", "“SNR” must be a number from -40 to 120, got 900.0."),
        ("Seed", "1", "snr_db", "“Seed” must be a whole number, got 'snr_db'."),
        ("Ratio", "1/16", "1/", "“Ratio” must be a number above 0, like 1/16 or 0.05, got '1/'."),
    ]:
        control = page.get_by_label(label, exact=True)
        control.fill(bad)
        page.click("#send")
        expect(page.locator("#error")).to_have_text(message)
        expect(page.locator("[aria-invalid]")).to_have_value(bad)
        control.fill(good)
        expect(page.locator("[aria-invalid]")).to_have_count(0)


def test_the_detectors_offered_are_those_that_suit_the_codec(page):
    page.goto("/?codec=paper&detector=sim32")
    for codec in page.locator("[name=codec] option").all_inner_texts():
        page.select_option("[name=codec]", codec)
        offered = page.locator("[name=detector] option:not([hidden])").all_inner_texts()
        suited = detectors_for(Components.of(Settings(codec=codec)).codec)
        assert offered == ["default", *(name for name in suited if name != "oracle")]
    expect(page.locator("[name=detector]")).to_have_value("")


def test_a_long_transfer_counts_its_seconds_until_it_ends(page):
    page.route("**/api/rounds*", lambda route: None)
    page.goto("/")
    page.click("#send")
    expect(page.locator("#status")).to_have_attribute("data-elapsed", re.compile(r" \d+ s"))
    page.click("#cancel")
    expect(page.locator("#status")).to_have_text("Cancelled")
    assert page.locator("#status").get_attribute("data-elapsed") is None


def test_a_portrait_shows_while_it_uploads_and_holds_the_divider(page, tmp_path):
    Image.new("RGB", (32, 64), "white").save(tmp_path / "tall.png")
    held = []
    page.route("**/api/rounds*", lambda route: held.append(route))
    page.goto("/")
    page.set_input_files("#file", tmp_path / "tall.png")
    expect(page.locator("#preview")).to_have_js_property("naturalHeight", 64)
    expect(page.locator("#stage-note")).to_have_text("Sending tall.png")
    page.unroute("**/api/rounds*")
    page.set_input_files("#file", tmp_path / "tall.png")
    expect(page.locator("#status")).to_have_text(DELIVERED)
    page.locator("#split").press("End")
    stage, divider = (page.locator(each).bounding_box() for each in ("#stage", ".divider"))
    edge = stage["x"] + stage["width"] / 2 + stage["height"] / 4
    assert divider["x"] + divider["width"] / 2 == pytest.approx(edge, abs=1)
    page.locator("#split").fill("50")
    above_the_handle = images.load(page.locator(".divider").screenshot())[100]
    assert above_the_handle.min() < 100


def test_the_cliffs_switch_changes_only_the_feedback_and_stop_ends_it(page):
    page.route("**/api/picture*", lambda route: None)
    page.goto("/?channel=rayleigh")
    expect(page.locator("#original")).to_be_visible()
    queries = []
    for act in (lambda: page.click("#compare"), lambda: page.select_option("#cliff-rounds", "none")):
        with page.expect_request("**/api/picture*") as asked:
            act()
        queries.append(dict(parse_qsl(urlsplit(asked.value.url).query)))
    assert queries[0] == queries[1] | {"rounds": "2"} != queries[1]
    expect(page.locator("#cliff-note")).to_contain_text(re.compile("channel rayleigh.*a margin of 1 dB"))
    assert queries[0]["margin_db"] == "1"
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(".duel figure output")).to_have_text(["not sent"] * 2)


def test_the_api_page_is_true(page, http, photo):
    program("curl")
    page.goto("/docs")
    expect(page.locator("main")).to_contain_text(re.compile("Topolink-Psnr-Db.*Topolink-Seed", re.DOTALL))
    expect(page.locator("#detectors")).to_contain_text("sim32paper")
    assert page.inner_text("#refusal") == http.post("/api/report?seed=x", content=b"x").text
    assert "ValidationError" not in page.inner_text("main")
    shutil.copy(photo, photo.with_name("photo.jpg"))
    photo.with_name("papers.csv").write_text("authors,citations\nAnn;Bo,3")
    for command, name in zip(
        page.locator(".example").all_inner_texts(), ("received.png", "values.csv"), strict=True
    ):
        run = partial(subprocess.run, shell=True, cwd=photo.parent, capture_output=True, text=True)
        assert run(command.replace("snr_db=5", "snr_db=%C3%A9%0A")).stdout.startswith(
            "snr_db must be a number"
        )
        assert not photo.with_name(name).exists()
        assert run(command).returncode == 0
        assert photo.with_name(name).stat().st_size > 100


def test_light_and_dark_follow_the_system_until_chosen(open_page):
    def brightness():
        return int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])

    page = open_page(color_scheme="dark")
    page.goto("/")
    assert brightness() < 40
    page.click("#theme")
    page.reload()
    assert brightness() > 220

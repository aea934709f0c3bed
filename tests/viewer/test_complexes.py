"""The page for complexes, and its API."""

import re

import pytest
from playwright.sync_api import expect

import topolink
from topolink.sources.complexes import export, layout
from topolink.sources.complexes.sampling import synthetic

TABLE = export.groups_to_csv(synthetic(30))


def test_the_values_are_those_of_the_python_api(http):
    response = http.post("/api/complexes/values?seed=2&missing=0.3", content=TABLE)
    assert response.content == export.to_csv(topolink.send_complex(synthetic(30), seed=2, missing=0.3))
    assert response.headers["Topolink-Reading"].startswith("read 30 rows")


def test_only_a_part_of_a_large_complex_is_drawn(http):
    drawing = http.post("/api/complexes/drawing", content=export.groups_to_csv(synthetic(400))).json()
    assert drawing["report"]["simplices"][0] > layout.MOST_VERTICES >= len(drawing["points"]) > 100
    assert all(0 <= share <= 1 for point in drawing["points"] for share in point)


def test_the_page_marks_what_was_damaged_and_what_was_recovered(page):
    expected = topolink.send_complex(synthetic(30), seed=2, missing=0.25, distorted=0.25)
    page.goto("/complexes?seed=2")
    expect(page.locator("#status")).to_have_text("Structure exact")
    expect(page.locator("#damaged .missing")).to_have_count(int(expected.damage.missing.sum()))
    expect(page.locator("#damaged .distorted")).to_have_count(int(expected.damage.distorted.sum()))
    expect(page.locator("#rebuilt .recovered")).to_have_count(
        int((expected.damage.any & (expected.outcomes == "exact")).sum())
    )


@pytest.mark.parametrize(
    ("text", "place", "shown"),
    [
        ("authors,citations\n<b>x</b>;y;z,3", "#rows", "<b>x</b>"),
        ("authors,citations\nx;y,<b>", "#error", "'<b>' is not a number"),
    ],
)
def test_a_users_table_stays_text(page, text, place, shown):
    page.goto("/complexes?seed=2&missing=0.7&separator=;")
    page.set_input_files("#file", {"name": "t.csv", "mimeType": "text/csv", "buffer": text.encode()})
    expect(page.locator(place)).to_contain_text(shown)
    expect(page.locator("main b")).to_have_count(0)


def test_wrong_values_are_listed_from_all_of_a_large_complex(http):
    table = export.groups_to_csv(synthetic(400))
    drawing = http.post("/api/complexes/drawing?seed=1&distorted=0.7&snr_db=3", content=table).json()
    assert {each["right"] for each in drawing["notable"]} == {False}
    assert not all(each["vertices"] for each in drawing["notable"])


def test_a_table_mended_on_disk_is_asked_for_again_and_its_result_can_be_saved(page, tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text("authors,citations\nAnn+Bo,3")
    page.goto("/complexes?papers=own&seed=2&missing=0&distorted=0&separator=%2B")
    expect(page.locator("#error")).to_contain_text("pick it again")
    page.set_input_files("#file", path)
    expect(page.locator("#status")).to_have_text("All exact")
    expect(page.locator("#reading")).to_contain_text("2 different members: '+' between members")
    path.write_text("authors,citations\nAnn+Bo+Cy,4")
    page.click("#send")
    expect(page.locator("#error")).to_contain_text(
        "“mine.csv” has changed on disk, or is gone: pick it again"
    )
    page.route("**/api/**", lambda route: route.abort())
    with page.expect_download() as saved:
        page.click("#save")
    assert saved.value.path().read_bytes() == export.to_csv(
        topolink.send_complex([(["Ann", "Bo"], 3)], seed=2)
    )
    page.unroute("**/api/**")

    page.set_input_files(
        "#file", {"name": "next.csv", "mimeType": "text/csv", "buffer": b"who,citations\nA;B,1"}
    )
    expect(page.locator("#error")).to_contain_text("“Groups” and “Values”")
    expect(page.get_by_label("Groups")).to_have_attribute("aria-invalid", "true")
    expect(page.get_by_label("Separator")).to_have_value("")


def test_the_page_shows_rounding(page):
    page.goto("/complexes?papers=own&seed=1&missing=0.01&distorted=0&snr_db=20")
    table = b"authors,citations\nA;B;C,1425.72\nD;E,1000\nF;G,0.30000000000000004"
    page.set_input_files("#file", {"name": "t.csv", "mimeType": "text/csv", "buffer": table})
    expect(page.locator("#rows")).to_contain_text(re.compile(r"intact1,425.72[\d,.]+%close"))
    expect(page.locator("#rows")).to_contain_text("0.30000000000000004")
    expect(page.locator("#status")).not_to_have_class("pill good")


def test_of_many_quick_changes_only_the_last_is_sent(page):
    page.goto("/complexes?papers=8")
    expect(page.locator("#status")).to_contain_text("exact")
    asked = []
    page.on("request", lambda request: "/drawing" in request.url and asked.append(request.url))
    page.get_by_label("SNR slider").evaluate("""(slider) => {
        for (let i = 0; i < 12; i++) {
            slider.stepUp();
            for (const kind of ["input", "change"]) slider.dispatchEvent(new Event(kind, { bubbles: true }));
        }
    }""")
    expect(page.locator("#status")).to_contain_text("exact")
    assert "snr_db=22" in page.evaluate("location.search")
    assert len(asked) == 2


def test_a_phone_shows_the_status_every_column_and_what_is_tapped(open_page):
    page = open_page(viewport={"width": 320, "height": 640}, has_touch=True)
    page.goto("/complexes?papers=8&seed=2")
    page.locator("#rebuilt circle").last.tap()
    expect(page.locator(".pointing").last).to_contain_text(re.compile(r"author \d+\ssent \d+, received \d+"))
    last = page.locator("#rows td").last.bounding_box()
    assert last["x"] + last["width"] < 320
    for seed, shown in (("3", "#status"), ("x", "#error")):
        page.get_by_label("Seed").fill(seed)
        page.click("#send")
        expect(page.locator(shown)).to_be_in_viewport()

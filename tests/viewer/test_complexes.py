"""The page for complexes, and its API."""

import pytest
from playwright.sync_api import expect

import topolink
from topolink.sources.complexes import export, layout
from topolink.sources.complexes.sampling import synthetic

TABLE = export.groups_to_csv(synthetic(30))


def test_the_values_are_those_of_the_python_api(http):
    response = http.post("/api/complexes/values?seed=2&missing=0.3", content=TABLE)
    assert response.content == export.to_csv(topolink.send_complex(synthetic(30), seed=2, missing=0.3))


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
        int((expected.damage.any & expected.right).sum())
    )


@pytest.mark.parametrize(
    ("text", "place", "shown"),
    [
        ("authors,citations\n<b>x</b>;y;z,3", "#rows", "<b>x</b>"),
        ("authors,citations\nx;y,<b>", "#error", "'<b>' is not a number"),
    ],
)
def test_a_users_table_stays_text(page, text, place, shown):
    page.goto("/complexes?seed=2&missing=0.7")
    page.set_input_files("#file", {"name": "t.csv", "mimeType": "text/csv", "buffer": text.encode()})
    expect(page.locator(place)).to_contain_text(shown)
    expect(page.locator("main b")).to_have_count(0)

"""Tables as people and spreadsheets save them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from topolink.sources.complexes import export, tables
from topolink.sources.complexes.cochains import Group

CLEAN = "authors,citations\nZoë Lee;Bob Ray;Cy Dee,1200\nBob Ray;Di Fox,0\nCy Dee,2.5\n"
GROUPS = [
    Group(("Zoë Lee", "Bob Ray", "Cy Dee"), 1200),
    Group(("Bob Ray", "Di Fox"), 0),
    Group(("Cy Dee",), 2.5),
]
SAVED = {
    "clean": CLEAN.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "decomposed accent": CLEAN.replace("ë", "e\u0308").encode(),
    "title and gaps": ("My papers,\n,\n" + CLEAN.replace("\n", "\n\n")).encode(),
    "letter case": CLEAN.replace("authors,citations", " Authors , CITATIONS").encode(),
    "total row": (CLEAN + "Total,1202.5\n").encode(),
    "thousands": CLEAN.replace("1200", '"1,200"').encode(),
    "bars": CLEAN.replace(";", " | ").encode(),
    "the word and": CLEAN.replace(";", " and ").encode(),
    "european": 'citations;authors\n1.200;"Zoë Lee;Bob Ray;Cy Dee"\n0;"Bob Ray;Di Fox"\n2,5;Cy Dee'.encode(),
    "commas": 'authors,citations\n"Zoë Lee, Bob Ray, Cy Dee",1200\n"Bob Ray, Di Fox",0\nCy Dee,2.5'.encode(),
}


@pytest.mark.parametrize("kind", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(kind):
    assert tables.parse(SAVED[kind]) == GROUPS


def test_a_curly_apostrophe_does_not_split_one_author_in_two():
    first, second = tables.parse("authors,citations\nO'Neil,1\nO\u2019Neil,1\u2019000".encode())
    assert (first.members, second.value) == (second.members, 1000)


def test_options_name_other_columns_and_settle_what_is_open():
    data = b'team,points\n"Lee, Ann","1,234"\n'
    options = {"groups": "Team", "values": "points"}
    assert tables.parse(data, **options, separator=";", decimal=".") == [Group(("Lee, Ann",), 1234)]
    assert tables.parse(data, **options, separator=",", decimal=",") == [Group(("Lee", "Ann"), 1.234)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no row names the columns"),
        ("who,count\na,1", "found 'who', 'count'"),
        ("authors,citations\n", "no rows"),
        ('authors,citations\n"Lee, Ann",1', "line 2: a comma"),
        ("authors,citations\na;b,1.234", "line 2: '1.234' may hold thousands or decimals"),
        ("authors,citations\na;b,\n", "line 2: the value is empty"),
        ("authors,citations\na,1\nb,many", "line 3: the value 'many' is not a number"),
        ("authors,citations\na,-1", "line 2: a value must be"),
        ("authors,citations\na,nan", "not a number"),
        ("authors,citations\na,b,1", "line 2 has 3 cells"),
        ('authors,citations\n"a,1\nb,2', "quote is never closed"),
        ("authors,citations,authors\na,1,b", "two columns"),
        ("authors,citations\n,4\na,1", "has no group"),
        ("PK\3\4", "workbook"),
        (
            f"authors,citations\n{';'.join(map(str, range(3000)))},1",
            "3,000 members is above the limit of 100",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_wrong_or_ambiguous_is_named(text, cause):
    with pytest.raises(ValueError, match=cause):
        tables.parse(text.encode())


@given(
    st.lists(
        st.tuples(
            st.lists(st.text("abü,\"'", min_size=1, max_size=4), min_size=2, max_size=4, unique=True).map(
                tuple
            ),
            st.integers(0, 10**9),
        ),
        min_size=1,
        max_size=6,
    )
)
def test_a_table_that_was_written_reads_back(rows):
    assert tables.parse(export.groups_to_csv(Group(names, float(value)) for names, value in rows)) == rows

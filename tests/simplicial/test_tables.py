"""Tables as people and spreadsheets save them."""

from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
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
    "windows": CLEAN.replace("\n", "\r\n").encode(),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "decomposed accent": CLEAN.replace("ë", "e\u0308").encode(),
    "title and gaps": ("My papers,\n,\n" + CLEAN.replace("\n", "\n\n")).encode(),
    "letter case": CLEAN.replace("authors,citations", " Authors , CITATIONS").encode(),
    "total row": (CLEAN + "Total,1202.5\n").encode(),
    "german total row": (CLEAN + "Summe,1202.5\n").encode(),
    "wrapped cells": CLEAN.replace("Bob Ray;Di Fox", '"Bob Ray;\nDi Fox"').encode(),
    "thousands": CLEAN.replace("1200", '"1,200"').encode(),
    "bars": CLEAN.replace(";", " | ").encode(),
    "the word and": CLEAN.replace(";", " and ").encode(),
    "european": 'citations;authors\n1.200;"Zoë Lee;Bob Ray;Cy Dee"\n0;"Bob Ray;Di Fox"\n2,5;Cy Dee'.encode(),
}


@pytest.mark.parametrize("kind", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(kind):
    assert tables.parse(SAVED[kind]).groups == GROUPS


@pytest.mark.parametrize(
    ("data", "refusal", "option"),
    [
        (CLEAN.encode("cp1252"), "line 2 is not text", {"encoding": "windows-1252"}),
        (CLEAN.encode("cp1250"), "line 2 is not text", {"encoding": "windows-1250"}),
        (CLEAN.replace(",", "\t").encode("utf-16"), "line 1 is not text", {"encoding": "utf-16"}),
        (CLEAN.replace(",", "\t").replace(";", ", ").encode(), "line 2: the ','", {"separator": ","}),
        (
            CLEAN.replace(",", "\t").replace("Lee;", "Lee, ").replace(";", " und ").encode(),
            "line 2: the ','",
            {"separator": ","},
        ),
        (CLEAN.replace(";", " / ").encode(), "line 2: the '/'", {"separator": "/"}),
        (CLEAN.replace(";", " & ").encode(), "line 2: the '&'", {"separator": "&"}),
        (CLEAN.replace("Cy Dee,2", "Total,1200\nCy Dee,2").encode(), "line 4: 'Total'", {"totals": "skip"}),
        ((CLEAN + "Yhteensä,1202.5").encode(), "line 5: 'Yhteensä' may be a total", {"totals": "skip"}),
        ((CLEAN + "Total,7").encode(), "line 5: 'Total' may be a total", {"totals": "skip"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_line_and_the_option_that_settles_it(data, refusal, option):
    with pytest.raises(ValueError, match=f"{refusal}.*--{next(iter(option))}"):
        tables.parse(data)
    assert tables.parse(data, **option).groups == GROUPS


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("english.csv", {}),
        ("german.csv", {"encoding": "windows-1252"}),
        ("unicode.txt", {"encoding": "utf-16"}),
    ],
)
def test_tables_that_libreoffice_exported(name, options):
    """Each has a title, formatted numbers, a cell of two lines and a formula for its total."""
    table = tables.load(Path(__file__).with_name("libreoffice") / name, **options)
    assert (table.groups, len(table.totals)) == (GROUPS, 1)


def test_a_table_says_how_it_was_read():
    table = tables.parse(b"n;authors;citations\n1;A, B;50\n2;C / D;4,5\n;Summe;54,5", separator=",")
    assert str(table) == (
        "read 2 rows with 3 different members: ',' between members, decimal mark ',', encoding utf-8; "
        "'C / D' is one member; left out as a total: line 4"
    )
    assert tables.parse(b"authors,citations\nA,1\nSum,1", totals="keep").groups[-1] == (("Sum",), 1)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ({"separator": "','"}, "which no cell holds"),
        ({"separator": "|"}, "which no cell holds"),
        ({"encoding": "rot13"}, "--encoding must name one"),
        ({"totals": "yes"}, "--totals must be 'skip' or 'keep'"),
    ],
    ids=str,
)
def test_an_option_that_cannot_be_meant_is_refused(option, cause):
    with pytest.raises(ValueError, match=cause):
        tables.parse(CLEAN.encode(), **option)


def test_one_row_in_another_encoding_is_named():
    with pytest.raises(ValueError, match="line 5 is not text in 'utf-8': mend it"):
        tables.parse(CLEAN.encode() + "Émile,1".encode("cp1252"))


CELLS = st.lists(
    st.sampled_from(["Aa", "B", ";", ", ", "|", " and ", " / ", "&amp;", "\n"]), min_size=1, max_size=5
)
ROWS = st.tuples(CELLS.map("".join), st.sampled_from(["7", "1.234", "1,234", "2.5", "2,5"]))


@settings(max_examples=500)
@given(st.lists(ROWS, min_size=2, max_size=3), ROWS, ROWS)
def test_no_cell_changes_how_the_others_are_read(rows, one, other):
    readings = set()
    for extra in ([], [one], [other]):
        text = "".join(f'"X{names}","{value}"\n' for names, value in [*rows, *rows, *extra])
        with suppress(ValueError):
            readings.add(
                tuple(tables.parse(f"authors,citations\n{text}".encode(), totals="keep").groups[: len(rows)])
            )
    assert len(readings) <= 1


def test_a_curly_apostrophe_does_not_split_one_author_in_two():
    first, second = tables.parse("authors,citations\nO'Neil,1\nO\u2019Neil,1\u2019000".encode()).groups
    assert (first.members, second.value) == (second.members, 1000)


def test_options_name_other_columns_and_settle_what_is_open():
    data = b'team,points\n"Lee, Ann","1,234"\n'
    options = {"groups": "Team", "values": "points"}
    assert tables.parse(data, **options, separator=";", decimal=".").groups == [Group(("Lee, Ann",), 1234)]
    assert tables.parse(data, **options, separator=",", decimal=",").groups == [Group(("Lee", "Ann"), 1.234)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no row names the columns"),
        ("who,count\na,1", "found 'who', 'count'"),
        ("authors,citations\n", "no rows"),
        ('authors,citations\n"Lee, Ann",1', "line 2: the ','"),
        ('authors,citations\n"Aa, B",1\n"Cc, D",2\n"Ee, F, Jr.",4', "line 2: the ','"),
        ('authors,citations\n"A, B, C",1\nD;E,2', "line 2: the ','.*though line 3 has ';'"),
        ('authors,citations\n"A, B, C",1\nD &amp; E,2', "line 2: the ','"),
        ("authors,citations\nA;B,1\nC|D,2", r"line 3: the '\|'"),
        ('authors,citations\nA,1.5\nB,2.5\nC,"3,5"', "line 4: '3,5' disagrees with line 2"),
        ('authors,citations\nA,1.234\nB,1.500\nC,"3,5"', "line 2: '1.234' may hold"),
        (
            "Papers, by year, with notes, 2024\nmade today\nold\nwho,count\na;b;c;d;e,1",
            "found 'who', 'count'[.]",
        ),
        ("Papers;;\n;;\nwho;count;note\na, b, c, d, e;1,5;", "found 'who', 'count', 'note'[.]"),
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
    written = export.groups_to_csv(Group(names, float(value)) for names, value in rows)
    assert tables.parse(written, separator=";").groups == rows

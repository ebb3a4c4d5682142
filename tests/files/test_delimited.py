import csv
import io

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leadhive.errors import LeadhiveError
from leadhive.files import ReadOptions, cells, delimited, read_ids, read_table
from tests.files.reading import columns_of, refusal
from tests.support import needs

CLEAN = "id,full name,spent\n007,José Müller,1.5\n008,,20\n009,Bo,3\n"
EXPECTED = {"id": ["007", "008", "009"], "full_name": ["José Müller", None, "Bo"], "spent": [1.5, 20, 3]}
SAME = {
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned": "id   full name    spent\n---  ---------    -----\n007  José Müller    1.5\n008                  20\n"
    "009  Bo               3\n",
    "single spaces": 'id "full name" spent\n007 "José Müller" 1.5\n008 "" 20\n009 Bo 3\n',
    "declared separator": "sep=~\n" + CLEAN.replace(",", "~"),
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "old mac lines": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "padded": CLEAN.replace(",", " , ").replace("Bo", '"Bo"'),
    "padded with NULs": CLEAN.replace("Bo", "Bo\0\0"),
    "empty rows": CLEAN.replace("\n", "\n\n  \n,,\n"),
    "dashes for units": CLEAN.replace("spent\n", "spent\n,,-\n"),
    "title": "Leads of May\n\n" + CLEAN,
    "padded title": "Leads,,\n" + CLEAN,
    "one-word title above tabs": "Report\n" + CLEAN.replace(",", "\t"),
    "title with a comma": "Leads, by region\n\n" + CLEAN,
    "title as wide as the table": "Leads, by region, May\n\n" + CLEAN,
    "export details": "Exported:,2024-01-05\nSource,CRM\n\n" + CLEAN,
    "comments": "# Exported: 2024-01-05\n# Source: CRM\n" + CLEAN,
    "group names": "Who,,Money\n" + CLEAN,
    "separator ends every line": CLEAN.replace("\n", ",\n"),
    "separator ends the data lines": CLEAN.replace("\n", ",\n").replace("spent,", "spent"),
    "remark below": CLEAN + "\nMade by the CRM,,\n",
    "footer of a report": CLEAN + '\n\n"All leads"\n"Copyright (c), all rights reserved"\nAcme\n',
    "count of rows": CLEAN + "(3 rows)\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "joined files": CLEAN.replace("009", "\ufeffid,full name,spent\n009"),
    "separate accents": CLEAN.replace("é ", "e\u0301\xa0"),
}


@pytest.mark.parametrize("form", SAME)
def test_other_forms_of_a_file_give_the_same_table(text_file, form):
    assert columns_of(text_file(SAME[form])) == EXPECTED


@pytest.mark.parametrize(
    ("form", "note"),
    [
        ("export details", 'the title in rows 1 to 2: "Exported: 2024-01-05"'),
        ("aligned", "the lines of dashes in row 2"),
        ("dashes for units", "the lines of dashes in row 2"),
        ("joined files", "each repeat of the header in row 4"),
        ("footer of a report", 'the remarks below the table in rows 7 to 9: "All leads"'),
    ],
)
def test_every_row_that_is_left_out_gets_a_note(text_file, form, note):
    with read_table(text_file(SAME[form])) as table:
        assert [note in each for each in table.notes] == [True]


def test_a_record_that_was_cut_off_is_no_remark(text_file):
    assert 'line 4 has 1 cell, starting with "Cy Doe"' in refusal(text_file("name,city\nAl,Rome\nBo,Oslo\nCy Doe"))


def test_notes_survive_an_error(text_file):
    path = text_file("编号,是否转化\n1,是\n", "gbk")
    assert "--encoding" in refusal(path, id_column="编号")
    with read_table(path) as table, pytest.raises(LeadhiveError, match=r"no column.*--encoding"):
        table.column("是否转化")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_usual_encodings_need_no_option(text_file, encoding):
    assert columns_of(text_file(CLEAN, encoding)) == EXPECTED


def test_utf8_is_never_taken_for_a_code_page(text_file):
    assert columns_of(text_file("age,job\n58,棺霖秽胯棺霖秽胯棺霖\n"))["job"] == ["棺霖秽胯棺霖秽胯棺霖"]


def test_another_code_page_is_read_with_the_option_that_a_note_names(text_file):
    path = text_file("id,city\n1,Москва\n", "cp1251")
    with read_table(path) as table:
        assert "--encoding" in table.notes[0]
    assert columns_of(path, options=ReadOptions(encoding="cp1251"))["city"] == ["Москва"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("sample", [40, 42, 44, 46])
def test_the_encoding_sample_may_end_inside_a_character(text_file, monkeypatch, encoding, sample):
    monkeypatch.setattr(delimited, "ENCODING_SAMPLE", sample)
    assert columns_of(text_file("city\n" + "北京😀\n" * 9, encoding)) == {"city": ["北京😀"] * 9}


def test_a_bad_byte_is_refused_with_its_line(text_file):
    assert "line 2 is not utf-8" in refusal(text_file(CLEAN, "cp1252"), options=ReadOptions(encoding="utf-8"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (CLEAN + "010,Al\n", "line 5 has 2 cells"),
        (CLEAN + "010,Al,Jr,\n", "line 5 has 4 cells"),
        (CLEAN + '\n010,"two\nlines",1\n011,a,b,c\n', "line 8 has 4 cells"),
        (CLEAN + '010,Al,"4\n011,Cy,5\n', "line 5 opens a quote"),
        (CLEAN + '010,"Al,4\n011,"Cy,5\n', "line 5 opens a quote"),
        (CLEAN + "Total,,24.5\n", "row 5 holds totals"),
        (
            CLEAN.replace("spent\n", "spent,age\nId,Name,Spent so far,Your age\n{a},{b},{c},{d}\n")
            .replace("5\n", "5,1\n")
            .replace("0\n", "0,2\n")
            .replace("3\n", "3,3\n"),
            "in row 2 and row 3",
        ),
        ('{"id": 1, "spent": 2}\n{"id": 2, "spent": 3}\n', "is JSON"),
        ('\ufeff[\n {"id": 1}]', "is JSON"),
        ("%PDF-1.7\n1 0 obj\n", "is a PDF"),
        ("<html><table><tr><td>1", "is XML or HTML"),
        (CLEAN.replace("spent\n", "spent\n,,EUR\n"), "units or more headers in row 2"),
        (CLEAN.split("\n", 1)[1], "Add a header row"),
        ("a,b,c,5\ne,f,g,6\n", "Add a header row"),
        ("a," * 2001 + "\n", "limit is 2,000"),
        ("id\n" + "x" * (2**20 + 1), "line 2 has over"),
        ("i\0d\0\n\0", "--encoding"),
    ],
    ids=lambda value: value[:24],
)
def test_a_broken_file_is_refused_with_the_cause(text_file, text, cause):
    assert cause in refusal(text_file(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (",name,city\n0,Al,Rome\n1,Bo,Oslo\n", {"column_1": [0, 1], "name": ["Al", "Bo"], "city": ["Rome", "Oslo"]}),
        (
            "name,,city\nAl,x,Rome\nBo,y,Oslo\n",
            {"name": ["Al", "Bo"], "column_2": ["x", "y"], "city": ["Rome", "Oslo"]},
        ),
        ("name,2023,2024\nAl,1,2\n", {"name": ["Al"], "column_2023": [1], "column_2024": [2]}),
        ("id,30,60\n7,1,2\n", {"id": [7], "column_30": [1], "column_60": [2]}),
        ("firm,land\nBP,UK\nTotal,FR\n", {"firm": ["BP", "Total"], "land": ["UK", "FR"]}),
        ("name,age\nAl,unknown\nBo,4\nCy,5\n", {"name": ["Al", "Bo", "Cy"], "age": ["unknown", "4", "5"]}),
        ("name\nAl Roe\nBo Doe\n", {"name": ["Al Roe", "Bo Doe"]}),
        ("Name:,City:\nAl,Rome\nBo,Oslo\n", {"name": ["Al", "Bo"], "city": ["Rome", "Oslo"]}),
        ("[id],[city]\na,Rome\n", {"id": ["a"], "city": ["Rome"]}),
        ("name,age\nAl Roe,4\nBo Doe,\n", {"name": ["Al Roe", "Bo Doe"], "age": [4, None]}),
        ("a,b\n", {"a": [], "b": []}),
    ],
)
def test_unusual_rows_are_not_taken_for_titles_units_or_totals(text_file, text, expected):
    assert columns_of(text_file(text)) == expected


@pytest.mark.parametrize("name", ["encoding", "separator", "date_order", "decimal"])
def test_a_bad_option_is_named_as_a_flag_and_as_a_param(text_file, name):
    message = refusal(text_file(CLEAN), options=ReadOptions(**{name: "nonsense"}))
    assert f"{name} (--{name.replace('_', '-')})" in message


def test_what_is_not_a_readable_file_is_refused(tmp_path, text_file, monkeypatch):
    assert "No such file" in refusal(tmp_path / "missing.csv")
    assert "not a file" in refusal(tmp_path)
    monkeypatch.setattr(cells, "LARGEST_FILE", 10)
    assert "larger than" in refusal(text_file(CLEAN))


def test_batches_keep_the_order_can_be_read_twice_and_are_typed_by_the_last_cell(text_file, monkeypatch):
    monkeypatch.setattr(cells, "BATCH_ROWS", 50)
    with read_table(text_file("n,code\n" + "".join(f"{n},{n}\n" for n in range(300)) + "0.5,007\n")) as table:
        first, second = list(table.batches()), list(table.batches())
    assert first == second
    assert max(batch.num_rows for batch in first) == 50
    assert pa.Table.from_batches(first).to_pydict() == {"n": [*range(300), 0.5], "code": [*map(str, range(300)), "007"]}


@settings(max_examples=60)
@given(
    notes=st.lists(st.text("ab,;|\t\"' \né北", max_size=8).map(str.strip), min_size=1, max_size=6),
    separator=st.sampled_from(",;|\t"),
)
def test_any_text_that_a_csv_writer_quotes_comes_back(tmp_path, notes, separator):
    written = io.StringIO()
    csv.writer(written, delimiter=separator).writerows([("id", "note"), *enumerate(notes)])
    (tmp_path / "notes.csv").write_bytes(written.getvalue().encode())
    assert columns_of(tmp_path / "notes.csv") == {"id": [*range(len(notes))], "note": [note or None for note in notes]}


@settings(max_examples=150)
@given(
    pieces=st.lists(st.sampled_from([*',;\t"\n\n\n -.%e#\xa0\0', "id", "1", "07", "1,234", "1/2/24", "Total", "  "])),
    read=st.sampled_from([read_table, read_ids]),
)
def test_any_text_is_read_whole_or_refused_on_opening(tmp_path, pieces, read):
    (tmp_path / "any.csv").write_bytes("".join(pieces).encode())
    opened = False
    try:
        with read(tmp_path / "any.csv") as content:
            opened = True
            assert sum(batch.num_rows for batch in content.batches()) == content.rows
    except LeadhiveError as error:
        assert not opened and str(error).startswith("any.csv: ")


@pytest.mark.parametrize(
    ("name", "separator"),
    [("bank_marketing/bank-full.csv", ";"), ("x_education/Leads.csv", ","), ("cdnow/purchases.csv", ",")],
)
def test_real_files_are_read_as_pandas_reads_them(name, separator):
    import pandas as pd

    path = needs.dataset(name)
    expected = pd.read_csv(path, sep=separator, dtype={"customer_id": str}, keep_default_na=False, na_values=[""])
    with read_table(path) as table:
        found = table.to_arrow().to_pandas().rename(columns=table.headers)
        assert table.notes == []
    pd.testing.assert_frame_equal(found, expected)

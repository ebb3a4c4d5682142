import datetime as dt
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from leadhive.errors import LeadhiveError
from leadhive.files import ReadOptions, as_id_list, read_ids
from tests.files.reading import ids_of, pairs_in, refusal


@pytest.mark.parametrize(
    "text",
    [
        "007\n8\n007\n",
        " 007 \r\n\r\n8\r\n007",
        "007,\n8,\n007,\n",
        '\'007\n8\n="007"\n',
        "user_id\n007\n8\n007\n",
        "User ID\n007\n8\n007\n",
        "Teilnehmer\n007\n8\n007\n",
        "Survey of 5 May\n\n007\n8\n007\n",
        "Survey of 5 May, part two\n\nuid\n007\n8\n007\n",
        "name,userId\nAl,007\nBo,8\nAl,007\n",
        "id,user_id,remark\n1,007,x\n2,8,\n3,007,\n",
        "user_id,value\n007,Yes\n8,1\n007,TRUE\n",
        "# Source: CRM\n007;yes\n8;yes\n007;yes\n",
    ],
)
def test_forms_of_a_list_give_the_same_ids_with_duplicates_left_in(text_file, text):
    assert ids_of(text_file(text)) == [("007", "true"), ("8", "true"), ("007", "true")]


@pytest.mark.parametrize(
    "ids",
    [["al", "bo"], ["a@x.org", "b@x.org"], ["12e34567", "ab12"], ["2024", "2025"], ["u1"], ["ann", "bo1", "cy22"]],
)
def test_the_first_id_is_not_taken_for_a_header(text_file, ids):
    assert [user for user, _ in ids_of(text_file("\n".join(ids)))] == ids
    assert [user for user, _ in ids_of(text_file("\n".join(["email", *ids])))] == ids


@pytest.mark.parametrize("header", ["", "user_id;value\n", "id;answer\n", "Kunde;Wert\n"])
@pytest.mark.parametrize(
    ("value_type", "values", "expected"),
    [
        ("number", ["", "1.234,50", "007", "5%", "n/a"], [None, "1234.5", "7", "0.05", None]),
        ("date", ["31/01/2024", "20240201", "2024-02-02T00:30:00+08:00"], ["2024-01-31", "2024-02-01", "2024-02-02"]),
        ("text", ["ID", " NA ", "007", ""], ["ID", "NA", "007", None]),
    ],
)
def test_values_become_text_that_sql_can_cast(text_file, header, value_type, values, expected):
    path = text_file(header + "".join(f"u{n};{value}\n" for n, value in enumerate(values)))
    found = ids_of(path, value_type=value_type, id_column="kunde" if "Kunde" in header else None)
    assert found == [(f"u{n}", value) for n, value in enumerate(expected)]


def test_named_columns_are_used(text_file):
    path = text_file("id,who,value,agreed\n1,007,5,no\n")
    assert ids_of(path, id_column="Who", value_column="AGREED") == [("007", "false")]


def test_workbooks_and_parquet_files_give_the_same_pairs(workbook, tmp_path):
    pq.write_table(pa.table({"uid": [7, 8], "score": [1.234, 2.0]}), tmp_path / "a.parquet")
    for path in (workbook(Ids=[[7, 1.234], [8, 2]]), tmp_path / "a.parquet"):
        assert ids_of(path, value_type="number", options=ReadOptions(decimal=",")) == [("7", "1.234"), ("8", "2")]


@pytest.mark.parametrize(
    ("text", "value_type", "cause"),
    [
        ("who,what\n1,2\n", "boolean", 'Choose from "who", "what" with the option id_column'),
        ("id,a,b\n1,2,3\n", "number", 'Choose from "a", "b" with the option value_column'),
        ("id\n1\n", "date", "Add a value column"),
        ("1,2,3\n4,5,6\n", "boolean", "no header row"),
        ("id,value\n1,yes\n\n,no\n", "boolean", 'no id in row 4 ("no")'),
        ("id,value\n1,yes\n2,maybe\n", "boolean", 'not true or false in row 3 ("maybe")'),
        ("id,value\n1,many\n2,inf\n", "number", 'not a number in row 2 ("many"), row 3 ("inf")'),
        ("id,value\n1,2024-02-30\n", "date", "not a date in row 2"),
        ("id,value\n1,1/2/2024\n", "date", "--date-order"),
        ("id\n1\n1.23457E+11\n12.0\n#N/A\n", "boolean", 'row 3 ("1.23457E+11"), row 4 ("12.0"), row 5 ("#N/A")'),
        ("id;x\n1,23457E+11;a\n1,234,567;b\n", "boolean", 'row 2 ("1,23457E+11"), row 3 ("1,234,567")'),
        ("5\n1234567890123450000\n", "boolean", 'cuts them: row 2 ("1234567890123450000")'),
        ("1.2E+11\n" * 25, "boolean", 'row 10 ("1.2E+11") and 15 more'),
        ("id\nu1\nu2\n\nAl Roe\nu3\n", "boolean", 'row 5, "Al Roe", may be a remark or a value'),
        ("id\n1\n2\n3\n4,5\n", "boolean", "line 5 has 2 cells"),
    ],
)
def test_a_bad_list_is_refused_with_its_rows(text_file, text, value_type, cause):
    assert cause in refusal(text_file(text), read_ids, value_type=value_type)


@pytest.mark.parametrize("digits", [16, 17, 19])
def test_long_ids_that_end_in_zeros_by_chance_pass_and_cut_ones_do_not(text_file, digits):
    seeded = random.Random(digits)
    ids = [str(seeded.randrange(10 ** (digits - 1), 10**digits)) for _ in range(3000)]
    assert [user for user, _ in ids_of(text_file("\n".join(ids)))] == ids
    assert "15th digit" in refusal(text_file("\n".join(user[:15].ljust(digits, "0") for user in ids)), read_ids)


@pytest.mark.parametrize(
    ("value_type", "values", "expected"),
    [
        ("boolean", [1, 0], ["true", "false"]),
        ("boolean", [b"\x01", b"\x00"], ["true", "false"]),
        ("boolean", [False, None], ["false", None]),
        ("number", [Decimal("1.234"), Decimal("2.000")], ["1.234", "2"]),
        ("number", [1e-7, float("nan")], ["1e-7", None]),
        ("number", ["1.234", "2"], ["1.234", "2"]),
        ("date", [dt.datetime(2024, 1, 2, 23, 59), None], ["2024-01-02", None]),
        ("text", [1.5, 2.0], ["1.5", "2"]),
    ],
)
def test_database_rows_get_the_same_values_though_batches_differ_in_type(value_type, values, expected):
    batches = [pa.record_batch({"a": [user], "b": [value]}) for user, value in zip([7, "08"], values, strict=True)]
    assert pairs_in(as_id_list(iter(batches), value_type)) == list(zip(["7", "08"], expected, strict=True))


def test_database_rows_get_the_same_checks():
    assert pairs_in(as_id_list([], "number")) == []
    assert pairs_in(as_id_list([pa.record_batch({"id": [1, None]})], "boolean")) == [("1", "true")]
    with pytest.raises(LeadhiveError, match=r"^crm.vips: ids have been turned into numbers.*row 3 "):
        pairs_in(as_id_list([pa.record_batch({"id": ids}) for ids in ([1, 2], [2.0**60])], name="crm.vips"))


def test_a_guessed_header_and_rows_without_an_id_get_a_note(text_file):
    with read_ids(text_file("Teilnehmer\nu1\nu2\n")) as ids:
        assert (ids.rows, 'Took row 1, "Teilnehmer", for a header' in ids.notes[0]) == (2, True)
    with read_ids(text_file("name,user_id,city\nAl,1,Rome\nBo,,Oslo\n")) as ids:
        assert (ids.rows, ids.notes[-1]) == (1, "input.csv: Left out 1 rows that have no id.")


@pytest.mark.parametrize(
    ("text", "count", "note"),
    [
        ("Kundennummer\nA-17\nB-22\nC-31\n", 3, 'Took row 1, "Kundennummer", for a header'),
        ("alice\nbob1\ncarol7\n", 3, 'Took row 1, "alice", for an id'),
        ("user_id\nu1\nu2\n(2 rows)\n", 2, 'the remarks below the table in row 4: "(2 rows)"'),
        ("user_id\n" + "u1\n" * 200 + "-------\nu2\n", 201, "the lines of dashes in row 202"),
    ],
    ids=["header", "first id", "count of rows", "dashes far down"],
)
def test_no_id_is_invented_in_silence(text_file, text, count, note):
    with read_ids(text_file(text)) as ids:
        assert (ids.rows, [note in each for each in ids.notes]) == (count, [True])

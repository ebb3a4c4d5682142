import datetime as dt

from leadhive.files import ReadOptions, read_table
from leadhive.files import workbook as workbook_module
from tests.files.reading import columns_of, refusal

LEADS = [["id", "spent"], ["007", 1.234], [8, 2]]
EXPECTED = {"id": ["007", "8"], "spent": [1.234, 2]}


def test_cells_keep_their_types_below_a_title_and_beside_a_margin(workbook):
    day, moment = dt.date(2024, 2, 1), dt.datetime(2024, 2, 1, 9, 30)
    rows = [[], [None, "May"], [], [None, "id", "day", "at", "won", "mixed"], [None, 1, day, moment, True, 1.234]]
    rows += [[], [None, 2, "2024-02-01", day, False, "n.k."]]
    assert columns_of(workbook(Leads=rows), id_column="id") == {
        "id": ["1", "2"],
        "day": [day, day],
        "at": [moment, dt.datetime(2024, 2, 1)],
        "won": [True, False],
        "mixed": ["1.234", "n.k."],
    }


def test_a_stored_number_is_never_reread_by_the_decimal_mark_of_text_cells(workbook):
    assert columns_of(workbook(Leads=[["x"], [1.234], ["2,5"], ["1.234"]])) == {"x": [1.234, 2.5, 1234]}


def test_zeros_that_a_number_format_shows_are_kept(workbook):
    def pad(sheet):
        sheet["B3"].number_format = "00000"

    assert columns_of(workbook(pad, Leads=[[], [None, "id"], [None, 4]])) == {"id": ["00004"]}


def test_a_cell_merged_over_rows_holds_for_each(workbook):
    path = workbook(lambda sheet: sheet.merge_cells("B2:B3"), Leads=[["id", "land"], [1, "DE"], [2], [3]])
    assert columns_of(path) == {"id": [1, 2, 3], "land": ["DE", "DE", None]}


def test_sheets_of_notes_and_empty_sheets_are_passed_over(workbook):
    path = workbook(Notes=[["About"], ["Exported from the CRM"]], Leads=LEADS, Empty=[])
    assert columns_of(path) == EXPECTED
    with read_table(path) as table:
        assert 'Read the sheet "Leads"' in table.notes[0]


def test_of_two_tables_one_must_be_chosen(workbook):
    path = workbook(May=[["id", "x"], [1, 2]], June=LEADS)
    assert '"May", "June" all hold data. Choose one with the option sheet' in refusal(path)
    assert 'no sheet "July"' in refusal(path, options=ReadOptions(sheet="July"))
    assert columns_of(path, options=ReadOptions(sheet="june")) == EXPECTED


def test_ids_stored_as_rounded_numbers_or_dates_are_refused_with_their_sheet_rows(workbook):
    rows = [[], ["id"], [123456789012345], [123456789012345000], [dt.date(2024, 1, 2)], [1.5]]
    message = refusal(workbook(Leads=rows), id_column="id")
    assert 'row 4 ("1.23456789012345e+17"), row 5 ("2024-01-02"), row 6 ("1.5").' in message
    assert "row 3" not in message


def test_a_formula_that_was_never_computed_is_not_read_as_empty(workbook):
    assert "formula in cell B2" in refusal(workbook(Leads=[["id", "x"], [1, "=A2*2"]]))


def test_a_workbook_too_large_to_load_is_refused(workbook, monkeypatch):
    assert "stray cell" in refusal(workbook(lambda sheet: sheet.cell(1_000_000, 16_000, "x"), Leads=LEADS))
    monkeypatch.setattr(workbook_module, "LARGEST_UNPACKED", 100)
    assert "unpacks to more" in refusal(workbook(Leads=LEADS))


def test_the_content_tells_the_format_and_a_cut_workbook_is_refused(workbook):
    path = workbook(Leads=LEADS)
    path = path.rename(path.with_suffix(".csv"))
    assert columns_of(path) == EXPECTED
    path.write_bytes(path.read_bytes()[:900])
    assert "damaged workbook" in refusal(path)


def test_rows_that_a_filter_hides_are_read_with_a_note(workbook):
    def hide(sheet):
        sheet.row_dimensions[3].hidden = True

    with read_table(workbook(hide, Leads=LEADS)) as table:
        assert (table.rows, "1 rows are hidden, as by a filter" in table.notes[0]) == (2, True)

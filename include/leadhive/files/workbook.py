"""The rows of one sheet of a workbook, as the text that a person sees in them."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile, is_zipfile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from leadhive.errors import LeadhiveError
from leadhive.files.cell_text import cell_text
from leadhive.files.layout import Row
from leadhive.files.names import listed
from leadhive.files.options import option
from leadhive.files.xlsx_parts import SheetSurvey, survey_sheet

LARGEST_UNPACKED = 2**30
MOST_CELLS = 30_000_000


@dataclass(frozen=True)
class Sheet:
    content: CalamineSheet
    survey: SheetSurvey

    @property
    def holds_only_remarks(self) -> bool:
        """A cover or a page of notes: a few sentences, and no table."""
        if self.content.height > 20:
            return False
        rows = [filled for row in self.content.to_python() if (filled := [cell for cell in row if cell != ""])]
        return len(rows) == 1 or (all(len(row) == 1 for row in rows) and " " in str(rows[-1][0]))

    def rows(self) -> Iterator[Row]:
        if cell := self.survey.formula_without_result:
            raise LeadhiveError(
                f"the formula in cell {cell} has no saved result. Open the workbook in a spreadsheet and save it."
            )
        # Rows come from the top of the sheet, but columns from the first one in use.
        left = self.content.start[1] if self.content.start else 0
        merged_down: dict[int, list[tuple[int, int]]] = {}
        for (top, column), (bottom, _) in self.content.merged_cell_ranges or ():
            merged_down.setdefault(top, []).append((column - left, bottom))
        carried: dict[int, tuple[int, str]] = {}
        for index, values in enumerate(self.content.iter_rows()):
            cells = [cell_text(value) for value in values]
            for column, digits in self.survey.zero_padded.items():
                if index in digits and 0 <= column - left < len(cells) and cells[column - left].isdigit():
                    cells[column - left] = cells[column - left].zfill(digits[index])
            # A cell that is merged over several rows holds for each of them.
            for column, (bottom, text) in carried.items() if any(cells) else ():
                if index <= bottom:
                    cells[column] = text
            for column, bottom in merged_down.get(index, ()):
                if 0 <= column < len(cells):
                    carried[column] = (bottom, cells[column])
            yield index + 1, cells


def open_sheet(path: Path, wanted: str | None, notes: list[str]) -> Sheet:
    try:
        _check_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            names = _sheet_names(workbook, wanted)
            sheets = {name: sheet for name in names if (sheet := _load(path, workbook, name)).content.height}
    except PasswordError:
        raise LeadhiveError("the workbook has a password. Save a copy without one.") from None
    except (CalamineError, BadZipFile, ParseError, KeyError, NotImplementedError, RuntimeError, zlib.error):
        raise LeadhiveError(
            "this is a damaged workbook, or an archive. Unpack it, or save it again as xlsx or CSV."
        ) from None
    if not sheets:
        raise LeadhiveError(
            f'the sheet "{wanted}" is empty. Choose another.' if wanted else "the workbook is empty. Export it again."
        )
    tables = [name for name, sheet in sheets.items() if not sheet.holds_only_remarks] or list(sheets)
    if len(tables) > 1:
        raise LeadhiveError(f"the sheets {listed(tables)} all hold data. Choose one with {option('sheet')}.")
    if len(sheets) > 1:
        notes.append(f'Read the sheet "{tables[0]}". To read another, set {option("sheet")}.')
    if hidden := sheets[tables[0]].survey.hidden_rows:
        notes.append(f"{hidden:,} rows are hidden, as by a filter, and were read too. Delete any that should not be.")
    return sheets[tables[0]]


def _check_size(path: Path) -> None:
    size = path.stat().st_size
    if is_zipfile(path):
        with ZipFile(path) as archive:
            size = sum(part.file_size for part in archive.infolist())
    if size > LARGEST_UNPACKED:
        raise LeadhiveError(f"the workbook unpacks to more than {LARGEST_UNPACKED // 2**30} GB. Save the sheet as CSV.")


def _sheet_names(workbook: CalamineWorkbook, wanted: str | None) -> list[str]:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if not wanted:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if named := [sheet.name for sheet in sheets if sheet.name.strip().casefold() == wanted.strip().casefold()]:
        return named[:1]
    raise LeadhiveError(f'there is no sheet "{wanted}". Choose from {listed([sheet.name for sheet in sheets])}.')


def _load(path: Path, workbook: CalamineWorkbook, name: str) -> Sheet:
    survey = SheetSurvey()
    if is_zipfile(path):
        with ZipFile(path) as archive:
            if "xl/workbook.xml" in archive.namelist():
                survey = survey_sheet(archive, name)
    if survey.cells > MOST_CELLS:
        raise LeadhiveError(
            f'the sheet "{name}" spans {survey.cells:,} cells, and the limit is {MOST_CELLS:,}. '
            "Delete any stray cell far from the table, or save the sheet as CSV."
        )
    return Sheet(workbook.get_sheet_by_name(name), survey)

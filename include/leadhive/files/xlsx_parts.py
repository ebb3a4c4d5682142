"""What calamine does not tell about an xlsx sheet: its extent before it is loaded, and its number formats."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree
from zipfile import ZipFile

from xlsxwriter.utility import xl_cell_to_rowcol

_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d+)"([^>]*)(?<!/)>')
_FORMULA_WITHOUT_RESULT = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>'
)
_STYLE = re.compile(rb' s="(\d+)"')


@dataclass
class SheetSurvey:
    """Rows and columns are counted from 0."""

    cells: int = 0  # In the rectangle from A1 to the last value, all of which calamine may allocate.
    hidden_rows: int = 0
    formula_without_result: str | None = None
    zero_padded: dict[int, dict[int, int]] = field(default_factory=dict)  # Column -> row -> digits shown.


def survey_sheet(archive: ZipFile, name: str) -> SheetSurvey:
    survey = SheetSurvey()
    padded_styles = _zero_padded_styles(archive)
    height = width = 0
    for piece in _whole_rows(archive, _part_of(archive, name)):
        found = _CELL.findall(piece)
        if not found:
            continue
        survey.hidden_rows += len(re.findall(rb'<(?:\w+:)?row [^>]*hidden="(?:1|true)"[^>]*(?<!/)>', piece))
        height = max(height, max(int(row) for _, row, _ in found))
        columns = {letters: xl_cell_to_rowcol(f"{letters.decode()}1")[1] for letters in {cell[0] for cell in found}}
        width = max(width, max(columns.values()) + 1)
        if b"<f" in piece and (formula := _FORMULA_WITHOUT_RESULT.search(piece)):
            survey.formula_without_result = survey.formula_without_result or formula[1].decode()
        for letters, row, attributes in found if padded_styles else ():
            if (style := _STYLE.search(attributes)) and (digits := padded_styles.get(int(style[1]))):
                survey.zero_padded.setdefault(columns[letters], {})[int(row) - 1] = digits
    survey.cells = height * width
    return survey


def _part_of(archive: ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    link = {sheet.get("name"): value for sheet in sheets for key, value in sheet.items() if key.endswith("}id")}[name]
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {element.attrib["Id"]: element.attrib["Target"] for element in links}[link]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _zero_padded_styles(archive: ZipFile) -> dict[int, int]:
    """The styles with a format such as 00000, under which the number 4 is the id 00004."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    digits = {
        number_format.get("numFmtId"): len(code)
        for number_format in styles.iterfind("{*}numFmts/{*}numFmt")
        if re.fullmatch("00+", code := number_format.get("formatCode", ""))
    }
    formats = (style.get("numFmtId") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {index: digits[format_id] for index, format_id in enumerate(formats) if format_id in digits}


def _whole_rows(archive: ZipFile, part: str) -> Iterator[bytes]:
    with archive.open(part) as file:
        rest = b""
        while block := file.read(2**20):
            piece, end, tail = block.rpartition(b"row>")
            if end:
                yield rest + piece
                rest = b""
            rest += tail
        yield rest

"""What calamine does not tell about a sheet: it reads an error cell as empty, and allocates before it checks."""

import posixpath
import re
from dataclasses import dataclass, field
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile

from arena.imports.validation.cells import Unreadable

_REFERENCE = re.compile(r"([A-Z]{1,3})([0-9]{1,9})", re.IGNORECASE)
_BYTES_PER_CELL = 32
_NO_RESULT = Unreadable("is a formula with no saved result. Save the workbook in a spreadsheet, or use CSV")


@dataclass
class Survey:
    """Rows and columns count from 1."""

    last_row: int = 0
    last_column: int = 0
    shared_bytes: int = 0  # The file holds a repeated text once, and calamine copies it for each cell.
    unreadable: dict[int, dict[int, Unreadable]] = field(default_factory=dict)

    @property
    def bytes_in_memory(self) -> int:
        return self.last_row * self.last_column * _BYTES_PER_CELL


def sheet_parts(archive: ZipFile) -> dict[str, str]:
    """For each sheet's name, its file in the archive."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", "")) for link in links}
    return {
        sheet.attrib["name"]: posixpath.normpath(targets[link]).lstrip("/")
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
        for attribute, link in sheet.items()
        if attribute.endswith("}id")
    }


def shared_text_sizes(archive: ZipFile) -> list[int]:
    sizes = []
    for part in archive.namelist():
        if part.lower().replace("\\", "/") == "xl/sharedstrings.xml":
            with archive.open(part) as file:
                for _, element in ElementTree.iterparse(file):
                    if element.tag.rpartition("}")[2] == "si":
                        sizes.append(sum(len(text.encode()) for text in element.itertext()))
                        element.clear()
    return sizes


def survey_of(archive: ZipFile, part: str, shared_sizes: list[int]) -> Survey:
    surveyor = _Surveyor(shared_sizes)
    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = surveyor.start, surveyor.end
    parser.CharacterDataHandler = surveyor.text
    with archive.open(part) as file:
        parser.ParseFile(file)
    return surveyor.survey


class _Surveyor:
    def __init__(self, shared_sizes: list[int]) -> None:
        self.survey, self._shared_sizes = Survey(), shared_sizes
        self._row = self._column = 0
        self._element = self._type = self._value = ""
        self._is_formula = False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._element = tag.rpartition(":")[2]
        if self._element == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0
        elif self._element == "c":
            self._column += 1  # A cell need not say where it is.
            if reference := _REFERENCE.fullmatch(attributes.get("r", "")):
                self._row, self._column = int(reference[2]), _column_number(reference[1])
            self._type, self._value, self._is_formula = attributes.get("t", "n"), "", False
        elif self._element == "f":
            self._is_formula = True

    def text(self, text: str) -> None:
        if self._element in ("v", "t"):
            self._value = self._value or text

    def end(self, tag: str) -> None:
        self._element = ""
        if tag.rpartition(":")[2] != "c" or not (self._value or self._is_formula or self._type != "n"):
            return
        survey = self.survey
        survey.last_row, survey.last_column = max(survey.last_row, self._row), max(survey.last_column, self._column)
        if self._type == "s" and self._value.isdecimal():
            survey.shared_bytes += self._shared_sizes[int(self._value)]
        elif self._type == "e":
            error = self._value[:20]
            self._note(Unreadable(f"is the spreadsheet error {error}. Mend the cell, or format it as text", error))
        elif self._is_formula and not self._value and self._type != "str":
            self._note(_NO_RESULT)

    def _note(self, cell: Unreadable) -> None:
        self.survey.unreadable.setdefault(self._row, {})[self._column] = cell


def _column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number

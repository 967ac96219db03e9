"""ConExp's XML format. Saved diagrams are skipped."""

import html
from array import array
from pathlib import Path
from xml.parsers import expat

import numpy as np

from fcars._native.names import quoted
from fcars._native.records import NamedTable
from fcars.formats._format import Format
from fcars.formats._names import NOT_IN_XML, check_names, cleaned, writable
from fcars.formats._rows import sparse_rows
from fcars.formats._source import Source
from fcars.formats._storage import damaged, text_output
from fcars.tables.long import Coded, Pairs

_CONTEXT = ["ConceptualSystem", "Contexts", "Context"]
_ATTRIBUTE = [*_CONTEXT, "Attributes", "Attribute"]
_OBJECT = [*_CONTEXT, "Objects", "Object"]
_CROSS = [*_OBJECT, "Intent", "HasAttribute"]
_ATTRIBUTE_NAME = [*_ATTRIBUTE, "Name"]
_OBJECT_NAME = [*_OBJECT, "Name"]


class _Names:
    """The objects or the attributes met so far, each as the pieces of its name."""

    def __init__(self) -> None:
        self.pieces: list[list[str]] = []
        self.lines: list[int] = []

    def add(self, line: int) -> None:
        self.pieces.append([])
        self.lines.append(line)

    def checked(self, noun: str, path: str) -> list[str]:
        names = [cleaned("".join(pieces)) for pieces in self.pieces]
        check_names(names, noun, lambda i: f"{path}, line {self.lines[i]}")
        return names


class _Reader:
    """Collects a context from expat's events."""

    def __init__(self, path: str, wanted: int) -> None:
        self.path, self.wanted = path, wanted
        self.open_tags: list[str] = []
        self.n_contexts = 0
        self.objects, self.attributes = _Names(), _Names()
        self.position_of: dict[str, int] = {}
        self.rows, self.columns = array("i"), array("i")

        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartDoctypeDeclHandler = self.refuse_doctype
        self.parser.StartElementHandler = self.start
        self.parser.EndElementHandler = lambda _: self.open_tags.pop()
        self.parser.CharacterDataHandler = self.text

    def error(self, message: str) -> ValueError:
        return ValueError(f"{self.path}, line {self.parser.CurrentLineNumber}: {message}")

    def refuse_doctype(self, *_: object) -> None:
        raise self.error(
            "a DOCTYPE is refused, because its entities can expand without limit or read "
            "other files; ConExp writes none, so remove it"
        )

    def start(self, tag: str, properties: dict[str, str]) -> None:
        self.open_tags.append(tag)
        if self.open_tags == _CONTEXT:
            self.n_contexts += 1
        elif self.n_contexts != self.wanted + 1:
            return
        elif self.open_tags == _CROSS:
            identifier = properties.get("AttributeIdentifier", "").strip()
            if identifier not in self.position_of:
                raise self.error(f"no attribute above has the identifier {quoted(identifier)}")
            self.rows.append(len(self.objects.lines) - 1)
            self.columns.append(self.position_of[identifier])
        elif self.open_tags == _OBJECT:
            self.objects.add(self.parser.CurrentLineNumber)
        elif self.open_tags == _ATTRIBUTE:
            identifier = properties.get("Identifier", "").strip()
            if not identifier or identifier in self.position_of:
                raise self.error("each attribute needs an Identifier of its own")
            self.position_of[identifier] = len(self.position_of)
            self.attributes.add(self.parser.CurrentLineNumber)

    def text(self, piece: str) -> None:
        if self.n_contexts != self.wanted + 1:
            return
        if self.open_tags == _OBJECT_NAME:
            self.objects.pieces[-1].append(piece)
        elif self.open_tags == _ATTRIBUTE_NAME:
            self.attributes.pieces[-1].append(piece)


def read(source: Source) -> NamedTable:
    wanted = str(source.sheet or 0)
    reader = _Reader(path := source.path, int(wanted) if wanted.isdecimal() else -2)
    if not source.data:
        raise ValueError(f"{path}: the file is empty")
    with damaged(path, "XML"):
        reader.parser.Parse(source.text() if source.encoding else source.data, True)
    if not reader.n_contexts:
        raise ValueError(f"{path}: this XML holds no ConExp context ({'/'.join(_CONTEXT)})")
    if not 0 <= reader.wanted < reader.n_contexts or (
        source.sheet is None and reader.n_contexts > 1
    ):
        raise ValueError(
            f"{path}: the file's contexts are numbered from 0 to {reader.n_contexts - 1}; choose "
            "one with --sheet (sheet=)"
        )
    objects = reader.objects.checked("object", path)
    attributes = reader.attributes.checked("attribute", path)
    rows, columns = np.asarray(reader.rows, np.int32), np.asarray(reader.columns, np.int32)
    return Pairs.of(Coded(objects, rows), Coded(attributes, columns)).table()


def write(context: NamedTable, path: Path) -> None:
    objects = writable(context.objects.sequence, "object", path, NOT_IN_XML)
    attributes = writable(context.attributes.sequence, "attribute", path, NOT_IN_XML)
    with text_output(path) as file:
        file.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n<ConceptualSystem>\n'
            '<Version MajorNumber="1" MinorNumber="0"/>\n<Contexts>\n'
            '<Context Identifier="0" Type="Binary">\n<Attributes>\n'
        )
        for position, name in enumerate(attributes):
            file.write(f'<Attribute Identifier="{position}">{_name_tag(name)}</Attribute>\n')
        file.write("</Attributes>\n<Objects>\n")
        for name, row in zip(objects, sparse_rows(context), strict=True):
            intent = "".join(f'<HasAttribute AttributeIdentifier="{j}"/>' for j in row)
            file.write(f"<Object>{_name_tag(name)}<Intent>{intent}</Intent></Object>\n")
        # ConExp's reader needs the collection of lattices, even if it is empty.
        file.write("</Objects>\n</Context>\n</Contexts>\n<Lattices/>\n</ConceptualSystem>\n")


def _name_tag(name: str) -> str:
    return f"<Name>{html.escape(name, quote=False)}</Name>"


CEX = Format("cex", read, write, signature=rb"<\?xml|<ConceptualSystem")

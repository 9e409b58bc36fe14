"""Finish a Word file: journal-style tables, and the styles that the report uses."""

import copy
import zipfile
from pathlib import Path
from typing import Any

_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_W = f"{{{_NAMESPACE}}}"
_STYLES = Path("reports/_style/word-styles.xml")


def finish_document(path: Path, restyle: bool) -> None:
    """Without `restyle`, as when the manuscript has its own reference-doc, only absent styles are added."""
    from lxml import etree

    with zipfile.ZipFile(path) as archive:
        parts = {entry: archive.read(entry) for entry in archive.infolist()}
    with zipfile.ZipFile(path, "w") as archive:
        for entry, content in parts.items():
            if entry.filename in ("word/document.xml", "word/styles.xml"):
                root = etree.fromstring(content)
                if entry.filename == "word/styles.xml":
                    _add_styles(root, etree.fromstring(_STYLES.read_bytes()), restyle)
                else:
                    _unwrap_floats(root)
                content = etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)
            archive.writestr(entry, content)


def _add_styles(styles: Any, ours: Any, restyle: bool) -> None:
    present = {style.get(f"{_W}styleId"): style for style in styles.iter(f"{_W}style")}
    for style in ours.iter(f"{_W}style"):
        old = present.get(style.get(f"{_W}styleId"))
        if old is None:
            styles.append(copy.deepcopy(style))
        elif restyle:
            styles.replace(old, copy.deepcopy(style))


def _unwrap_floats(document: Any) -> None:
    """Quarto puts each captioned table or figure in a table of one cell, where it cannot break across pages."""
    for wrapper in document.findall(f".//{_W}tbl"):
        cells = wrapper.findall(f"{_W}tr/{_W}tc")
        if len(cells) != 1 or not cells[0].xpath(
            "w:p/w:pPr/w:pStyle[@w:val='ImageCaption']", namespaces={"w": _NAMESPACE}
        ):
            continue
        holds_table = cells[0].find(f"{_W}tbl") is not None
        for child in cells[0]:
            if child.tag != f"{_W}tcPr" and (child.tag != f"{_W}p" or child.find(f".//{_W}r") is not None):
                _restyle(child, {"ImageCaption": "TableCaption"} if holds_table else {"Compact": "CaptionedFigure"})
                wrapper.addprevious(child)
        wrapper.getparent().remove(wrapper)
    for table in document.iter(f"{_W}tbl"):
        _restyle(table, {"Compact": "TableText"})


def _restyle(element: Any, names: dict[str, str]) -> None:
    for paragraph in element.iter(f"{_W}p"):
        # Quarto writes a caption's properties twice and centres over a cell's own alignment, neither of them valid.
        for surplus in [*paragraph.findall(f"{_W}pPr")[:-1], *paragraph.findall(f"{_W}pPr/{_W}jc")[1:]]:
            surplus.getparent().remove(surplus)
    for style in element.iter(f"{_W}pStyle"):
        style.set(f"{_W}val", names.get(style.get(f"{_W}val"), style.get(f"{_W}val")))

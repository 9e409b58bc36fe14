"""The sections of a chapter's text: their anchors, questions and analyses."""

import re
from dataclasses import dataclass
from pathlib import Path

PAGES = Path("reports/handbook")
_FENCE_OR_HEADING = re.compile(r"^(```+).*?^\1|^(##+) (.*?)(?: *\{#([\w-]+)([^\n]*)\})? *$", re.MULTILINE | re.DOTALL)
_SPAN = re.compile(r"\[([^\]\n]+)\]\{#([\w-]+) \.method\}")
_PLACED = re.compile(r"(?<!\{)\{\{<\s*(?:analysis|table|figure)\s+[\"']?([\w-]+)")


@dataclass(frozen=True)
class Section:
    """`methods` maps the anchors of the heading and of its spans to their names. `end` is where its text stops."""

    title: str
    anchor: str
    asks: str
    methods: dict[str, str]
    analyses: list[str]
    end: int


def sections(text: str) -> list[Section]:
    """A heading names a method if it says what that `asks`. So does a span of the class `method`."""
    headings = [found for found in _FENCE_OR_HEADING.finditer(text) if found[2]]
    found = []
    for heading, end in zip(headings, [*(heading.start() for heading in headings[1:]), len(text)], strict=False):
        body, title, anchor = text[heading.end() : end], heading[3], heading[4] or ""
        asks = re.search(r'asks="([^"]+)"', heading[5] or "")
        methods = ({anchor: title} if asks else {}) | {
            span: name[0].upper() + name[1:] for name, span in _SPAN.findall(body)
        }
        found.append(
            Section(title, anchor, asks[1] if asks else "", methods, list(dict.fromkeys(_PLACED.findall(body))), end)
        )
    return found


def title_of(text: str) -> str:
    found = re.search(r"(?m)^title: *\"?(.*?)\"? *$", text)
    return found[1] if found else ""

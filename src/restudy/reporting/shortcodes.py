"""Replace a manuscript's shortcodes by stored results."""

import html
import inspect
import re
import shlex
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from restudy.errors import StudyError, unknown
from restudy.reporting import markdown
from restudy.reporting.markdown import escape
from restudy.reporting.numbers import number, p_is, p_value, percent
from restudy.reporting.stored import Stored

SHORTCODE = re.compile(r"(?<!\{)\{\{<\s*([\w-]+)\s*(.*?)\s*>\}\}(?!\})", re.DOTALL)
_QUARTO_OWN = (
    "meta",
    "var",
    "env",
    "include",
    "pagebreak",
    "kbd",
    "video",
    "embed",
    "placeholder",
    "lipsum",
    "contents",
    "version",
    "brand",
)
_COMMENT_OR_SHORTCODE = re.compile(rf"<!--.*?-->|{SHORTCODE.pattern}", re.DOTALL)


class Shortcodes:
    """The shortcodes of one document. Figures are copied to `folder`, below the document, as they are placed.

    `results` maps each analysis's name to its folder. More shortcodes can be added to `inline` and `blocks`.
    """

    def __init__(self, results: dict[str, Path], staging: Path, folder: str, paged: bool) -> None:
        self.results = {name: Stored(path) for name, path in results.items()}
        self.paged = paged
        self._staging, self._folder = staging, folder
        self._interactive: list[Path] = []
        self._anchors: set[str] = set()
        self._placed: set[str] = set()
        self.inline: dict[str, Callable[..., str]] = {"value": self.value}
        self.blocks: dict[str, Callable[..., str]] = {
            "analysis": self.analysis,
            "table": self.table,
            "figure": self.figure,
            "checks": lambda name: markdown.checks(self.result(name).checks),
        }

    def expand(self, text: str, file: Path, first_line: int = 1) -> str:
        """Every mistake in the text is reported at once, with its line."""
        problems = []

        def replace(found: re.Match[str]) -> str:
            name = found[1]
            if (
                name is None
                or name in _QUARTO_OWN
                or ((self._staging / "_extensions").is_dir() and not self._knows(name))
            ):
                return found[0]
            try:
                return self._call(name, found[2])
            except StudyError as error:
                line = first_line + text.count("\n", 0, found.start())
                problems.append(f"{file}, line {line}, {' '.join(found[0].split())}: {error}")
                return ""

        expanded = _COMMENT_OR_SHORTCODE.sub(replace, text)
        if problems:
            raise StudyError("\n".join(problems))
        return expanded

    def _knows(self, name: str) -> bool:
        return name in self.inline or name in self.blocks

    def _call(self, name: str, arguments: str) -> str:
        if not self._knows(name):
            raise StudyError(unknown("shortcode", name, self.inline | self.blocks))
        function = (self.inline | self.blocks)[name]
        try:
            words = shlex.split(arguments)
            named = dict(word.split("=", 1) for word in words if re.match(r"[a-z]+=", word))
            plain = [word for word in words if not re.match(r"[a-z]+=", word)]
            inspect.signature(function).bind(*plain, **named)
        except (TypeError, ValueError) as error:
            raise StudyError(f"The shortcode's arguments do not fit: {error}.") from None
        return function(*plain, **named) if name in self.inline else f"\n\n{function(*plain, **named)}\n\n"

    def result(self, name: str) -> Stored:
        if name not in self.results:
            raise StudyError(unknown("analysis", name, self.results))
        return self.results[name]

    def _part(self, kind: str, dotted: str) -> tuple[str, str, Any]:
        name, _, key = dotted.partition(".")
        parts = getattr(self.result(name), f"{kind}s")
        if key not in parts:
            raise StudyError(unknown(kind, dotted, [f"{name}.{other}" for other in parts]))
        return name, key, parts[key]

    def value(self, key: str, format: str = "") -> str:
        """`format` is p, p_is, percent, or one of Python's, such as .2f or ,.0f or .1%."""
        value = self._part("value", key)[2]
        if value is None:
            return "not estimable"
        if isinstance(value, str):
            return escape(value)
        named: dict[str, Callable[[Any], str]] = {"": number, "p": p_value, "p_is": p_is, "percent": percent}
        format = format or ("p" if key.endswith("p_value") else "")
        try:
            return named[format](value) if format in named else _with_minus(f"{value:{format}}")
        except ValueError:
            raise StudyError(f"The format '{format}' does not suit {value}. Try .2f, ,.0f, .1% or p.") from None

    def _anchor(self, *parts: str) -> str:
        """Only the first placing of a table or figure can be referred to."""
        anchor = "-".join(parts)
        repeated = anchor in self._anchors
        self._anchors.add(anchor)
        return "" if repeated else anchor

    def table(self, key: str, caption: str = "") -> str:
        name, key, table = self._part("table", key)
        if not table["rows"]:
            if table["row_level"]:
                raise StudyError("This table lists single rows of the data, and is kept out of reports.")
            return markdown.aside(f"{caption or table['caption']} There are no rows.")
        anchor = self._anchor("tbl", name, key)
        shown = markdown.table(
            table["header"], table["rows"], caption or table["caption"], anchor, table["note"], self.paged
        )
        return self._with_checks(shown, name, key)

    def figure(self, key: str, caption: str = "") -> str:
        name, key, figure = self._part("figure", key)
        result = self.results[name]
        shown = self.picture(
            result.folder / f"{key}.svg", f"{name}-{key}", figure | {"caption": caption or figure["caption"]}
        )
        if not self.paged and (page := result.folder / f"{key}.html").is_file():
            self._interactive.append(page)
            shown += f"\n\n```{{=html}}\n<!--interactive {len(self._interactive)}-->\n```"
        # A table of the same key has the checks already.
        return shown if result.tables.get(key, {}).get("shown") else self._with_checks(shown, name, key)

    def embed_interactive(self, rendered: Path) -> None:
        """Put the interactive figures into the rendered page. They are too large to pass through Pandoc."""
        for position, page in enumerate(self._interactive, 1):
            content = html.escape(page.read_text(encoding="utf-8"))
            frame = (
                f'<iframe sandbox="allow-scripts" title="The figure above, interactive" srcdoc="{content}"></iframe>'
            )
            rendered.write_bytes(
                rendered.read_bytes().replace(f"<!--interactive {position}-->".encode(), frame.encode())
            )

    def picture(self, file: Path, name: str, about: dict[str, Any]) -> str:
        path = f"{self._folder}/{name}.svg"
        (self._staging / self._folder).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, self._staging / path)
        return markdown.figure(path, about["caption"], about["alt"], self._anchor("fig", name), about["width"])

    def _with_checks(self, shown: str, name: str, key: str) -> str:
        """A failed check of the analysis as a whole comes with the first part of it that is placed."""
        result, first = self.results[name], name not in self._placed
        self._placed.add(name)
        parts = [*result.tables, *result.figures]
        own = [check for check in result.checks if check["about"] == key]
        general = [check for check in result.checks if first and not check["passed"] and check["about"] not in parts]
        return f"{shown}\n\n{markdown.checks(general + own)}"

    def analysis(self, name: str) -> str:
        """The findings, then the tables and figures, each with its checks. Bare values make a table of their own."""
        result = self.result(name)
        tables = [key for key, table in result.tables.items() if table["shown"]]
        blocks = [escape(result.summary)]
        self._placed.add(name)
        if not (tables or result.figures or result.summary) and result.values:
            rows = [[key, number(value)] for key, value in result.values.items()]
            anchor = self._anchor("tbl", name, "values")
            blocks.append(markdown.table(["Value", "Result"], rows, f"The results of {name}.", anchor, "", self.paged))
        blocks.append(
            markdown.checks([check for check in result.checks if check["about"] not in [*tables, *result.figures]])
        )
        blocks += [self.table(f"{name}.{key}") for key in tables]
        blocks += [self.figure(f"{name}.{key}") for key in result.figures]
        return "\n\n".join(filter(None, blocks))


def _with_minus(text: str) -> str:
    """A true minus sign, and none before a number that was rounded to zero."""
    return re.sub("^-", "−" if re.search("[1-9]", text) else "", text)

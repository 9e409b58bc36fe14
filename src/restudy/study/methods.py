"""Find an analysis by its name or dotted path. Its signature and docstring are all that is known of it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from restudy.errors import StudyError, listing, unknown
from restudy.files import files_in
from restudy.study.source import Source

DESIGN_KEYS = ("outcome", "positive", "predictors", "id", "group", "weights", "order_by")
FILLED_IN = ("data", "batches", "rng", "used", "mask_below", *DESIGN_KEYS)
_ANALYSIS = re.compile(
    rb"^def ([a-z]\w*)\((?=\s*(?:data\b|batches\b|rng\b|\*|\)))(?:(?!^def ).)*?\) -> Result:\s*(?:r?\"\"\"(.*?)\"\"\")?",
    re.MULTILINE | re.DOTALL,
)


@dataclass(frozen=True)
class Method:
    name: str
    module: str
    path: Path
    line: int
    doc: str
    parameters: dict[str, dict[str, Any]]
    any_option: bool

    @property
    def function(self) -> str:
        return f"{self.module}.{self.name}"

    @property
    def built_in(self) -> bool:
        return self.module.startswith("restudy.")

    @property
    def takes_table(self) -> bool:
        return "data" in self.parameters or "batches" in self.parameters

    @property
    def options(self) -> dict[str, dict[str, Any]]:
        return {name: parameter for name, parameter in self.parameters.items() if name not in FILLED_IN}

    def check_options(self, given: Iterable[str]) -> None:
        """Refuse an option that the function does not take, and the absence of one that it needs."""
        given = list(given)
        for option in given:
            if option not in self.options and not self.any_option:
                choices = [*self.options, *(key for key in DESIGN_KEYS if key in self.parameters)]
                raise StudyError(unknown(f"{self.name} option", option, choices), (option,))
        lacking = [name for name, option in self.options.items() if option["default"] is None and name not in given]
        if lacking:
            raise StudyError(f"{self.name} needs the option {listing(map(repr, lacking))}.")


class Found(NamedTuple):
    path: Path
    doc: str


@cache
def analyses_in(folder: Path) -> dict[str, Found]:
    """The public functions below `folder` that start with `data`, `batches`, `rng` or options and return a Result.

    They are found by a pattern, since parsing every file would slow each run down.
    """
    modules = [path for path in files_in(folder) if path.suffix == ".py"]
    return {
        name.decode(): Found(path, doc.decode())
        for path in modules
        for name, doc in _ANALYSIS.findall(path.read_bytes())
    }


def built_ins(source: Source) -> dict[str, Found]:
    return analyses_in(source.root / "restudy" / "analyses")


def find_method(source: Source, name: str) -> Method:
    if "." in name:
        return find_function(source, name)
    if name not in built_ins(source):
        message = unknown("method", name, built_ins(source))
        raise StudyError(f"{message} A function of your own is named by its dotted path, such as mylab.effects.{name}.")
    return find_function(source, f"{source.module(built_ins(source)[name].path)}.{name}")


def find_function(source: Source, dotted: str, seen: tuple[str, ...] = ()) -> Method:
    """The function at a dotted path under src/, followed through re-exports."""
    module, _, name = dotted.rpartition(".")
    path = source.path(module) if module else None
    if path is None:
        modules = [source.module(path) for path in files_in(source.root) if path.suffix == ".py"]
        own = [other for other in modules if not other.startswith("restudy")]
        raise StudyError(f"'{dotted}' is not a function under {source.root}/. {unknown('module', module or name, own)}")
    facts = source.facts(path)
    if found := facts["functions"].get(name):
        return Method(name, module, path, found["line"], found["doc"], found["parameters"], found["any_option"])
    if name in facts["borrows"] and dotted not in seen:
        return find_function(source, facts["borrows"][name], (*seen, dotted))
    raise StudyError(f"{path}: {unknown('function', name, facts['functions'])}")

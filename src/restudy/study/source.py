"""What the code under src/ says, found by parsing it and never by importing it."""

import ast
import contextlib
import hashlib
import py_compile
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from restudy.errors import StudyError
from restudy.files import STATE, checksum, read_state, write_json

SRC = Path("src")
_CACHE = STATE / f"source-{sys.implementation.cache_tag}.json"


class Source:
    """The modules under one folder. Each is parsed once for as long as its bytes stay the same."""

    def __init__(self, root: Path = SRC) -> None:
        self.root = root
        self._parser = checksum(__file__)
        cached = read_state(_CACHE) or {}
        self._cached: dict[str, Any] = cached["modules"] if cached.get("parser") == self._parser else {}
        self._facts: dict[Path, dict[str, Any]] = {}
        self._paths: dict[str, Path | None] = {}
        self._parsed: list[Path] = []

    def path(self, module: str) -> Path | None:
        if module not in self._paths:
            base = self.root.joinpath(*module.split("."))
            self._paths[module] = next(filter(Path.is_file, [base / "__init__.py", Path(f"{base}.py")]), None)
        return self._paths[module]

    def module(self, path: Path) -> str:
        return ".".join(path.relative_to(self.root).with_suffix("").parts).removesuffix(".__init__")

    def facts(self, path: Path) -> dict[str, Any]:
        """A module's `hash`, its `imports`, the names it `borrows` from others, and its `functions`."""
        if path not in self._facts:
            content = path.read_bytes()
            sha256 = hashlib.sha256(content).hexdigest()
            facts = self._cached.get(str(path), {})
            if facts.get("sha256") != sha256:
                package = ".".join(path.relative_to(self.root).parent.parts)
                facts = {"sha256": sha256} | _describe(parse(content, path), package)
                self._parsed.append(path)
            self._facts[path] = facts
        return self._facts[path]

    def closure(self, modules: Iterable[str]) -> tuple[dict[str, str], set[str]]:
        """The hash of each file that importing `modules` can run, and the outside packages that those import."""
        hashes: dict[str, str] = {}
        outside: set[str] = set()
        waiting, seen = list(modules), set()
        while waiting:
            module = waiting.pop()
            if module in seen:
                continue
            seen.add(module)
            if parent := module.rpartition(".")[0]:
                waiting.append(parent)
            if path := self.path(module):
                hashes[path.as_posix()] = self.facts(path)["hash"]
                waiting += self.facts(path)["imports"]
            elif not parent and module not in sys.stdlib_module_names:
                outside.add(module)
        return dict(sorted(hashes.items())), outside

    def save(self) -> None:
        """Remember what was parsed, and compile it to bytecode that Python checks by content.

        Ordinary bytecode is checked by size and timestamp, so an edit within one second could run the old code.
        """
        for path in self._parsed:
            with contextlib.suppress(OSError, py_compile.PyCompileError):  # the job that imports it reports these
                py_compile.compile(
                    str(path), doraise=True, invalidation_mode=py_compile.PycInvalidationMode.CHECKED_HASH
                )
        if self._parsed:
            modules = self._cached | {str(path): facts for path, facts in self._facts.items()}
            write_json(_CACHE, {"parser": self._parser, "modules": modules})


def parse(content: bytes, path: Path) -> ast.Module:
    try:
        return ast.parse(content)
    except SyntaxError as error:
        raise StudyError(f"{path}, line {error.lineno}: this is not valid Python: {error.msg}.") from None


def _describe(tree: ast.Module, package: str) -> dict[str, Any]:
    functions = {node.name: _signature(node) for node in tree.body if isinstance(node, ast.FunctionDef)}
    borrows = {
        alias.asname or alias.name: f"{_absolute(node, package)}.{alias.name}"
        for node in tree.body
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }
    imports: set[str] = set()
    for node in ast.walk(tree):
        imports.update(_imported(node, package))
        documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef)
        if documented and ast.get_docstring(node, clean=False) is not None:  # type: ignore[arg-type]
            del node.body[0]  # type: ignore[attr-defined]
    code_hash = hashlib.sha256(ast.dump(tree).encode()).hexdigest()
    return {"hash": code_hash, "imports": sorted(imports), "borrows": borrows, "functions": functions}


def _imported(node: ast.AST, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        # Each name may be a module; one that is not still brings in its parent.
        yield from (f"{_absolute(node, package)}.{alias.name}".lstrip(".") for alias in node.names)


def _absolute(node: ast.ImportFrom, package: str) -> str:
    parts = package.split(".")
    base = parts[: len(parts) - node.level + 1] if node.level else []
    return ".".join(filter(None, [*base, node.module]))


def _signature(function: ast.FunctionDef) -> dict[str, Any]:
    arguments = function.args
    defaults = [None] * (len(arguments.args) - len(arguments.defaults)) + arguments.defaults + arguments.kw_defaults

    def text(node: ast.expr | None) -> str | None:
        return None if node is None else ast.unparse(node)

    return {
        "parameters": {
            argument.arg: {"type": text(argument.annotation), "default": text(default)}
            for argument, default in zip(arguments.args + arguments.kwonlyargs, defaults, strict=True)
        },
        "any_option": arguments.kwarg is not None,
        "returns": text(function.returns),
        "doc": ast.get_docstring(function) or "",
        "line": function.lineno,
    }

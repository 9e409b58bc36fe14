"""Read the config and study files, and check them against their schemas."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from restudy.errors import StudyError, Where, listing, unknown
from restudy.files import read_json

CONFIG = Path("config/config.yaml")
STUDIES = Path("config/studies")
SCHEMAS = Path("workflow/schemas")
_TYPE_NAMES = {
    "object": "a mapping of keys to values",
    "array": "a list such as [a, b]",
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "null": "null",
}


class _Loader(yaml.CSafeLoader):
    """YAML as people mean it: `no`, `007` and `2024-01-31` stay text, and a repeated key is an error."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012 (PyYAML fills this in on the class)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise yaml.MarkedYAMLError(problem="a key must be a plain name", problem_mark=key.start_mark)
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"the key '{key.value}' is there twice", problem_mark=key.start_mark)
            seen.add(key.value)
            if key.value != "<<":
                key.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9_]*)",
    "float": r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), None)


def parse_yaml(text: bytes | str, path: Path) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise StudyError(
            f"{path}, line {mark.line + 1 if mark else 1}: this is not valid YAML: {error.problem}. "
            "Indent with spaces, and put quotes around text that holds a colon or starts with a symbol."
        ) from None
    except yaml.YAMLError:
        raise StudyError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None


def place(path: Path, *candidates: Where) -> str:
    """Name the file, line and keys of the first candidate that is in the file."""
    root = yaml.compose(path.read_bytes(), _Loader) if path.is_file() else None
    for where in filter(None, candidates):
        node, line = root, 0
        for key in where:
            if isinstance(node, yaml.MappingNode):
                children = {name.value: (name, value) for name, value in node.value}
            else:
                items = node.value if isinstance(node, yaml.SequenceNode) else []
                children = {index: (item, item) for index, item in enumerate(items)}
            if key not in children:
                break
            marker, node = children[key]
            line = marker.start_mark.line + 1
        else:
            return f"{path}, line {line} ({'.'.join(key for key in where if isinstance(key, str))})"
    return str(path)


def validate(settings: Any, schema: str, path: Path, within: Where = ()) -> None:
    """Stop with every way in which `settings` departs from the schema."""
    problems = [
        f"{place(path, (*within, *where), (*within, *where[:-1]), where)}: {message}"
        for error in _validator(schema).iter_errors(settings)
        for where, message in _explain(error)
    ]
    if problems:
        raise StudyError("\n".join(dict.fromkeys(problems)))


@cache
def _validator(schema: str) -> jsonschema.Draft7Validator:
    return jsonschema.Draft7Validator(read_json(SCHEMAS / f"{schema}.schema.json"))


def _explain(error: Any) -> Iterator[tuple[Where, str]]:
    where, rule, given = tuple(error.absolute_path), error.validator_value, error.instance
    match error.validator:
        case "additionalProperties":
            for key in sorted(given.keys() - error.schema["properties"].keys()):
                yield (*where, key), unknown("key", key, error.schema["properties"])
        case "required":
            yield where, f"Add the key {listing(repr(key) for key in rule if key not in given)}."
        case "enum":
            yield where, unknown("choice", given, rule)
        case "type":
            kinds = " or ".join(_TYPE_NAMES[kind] for kind in ([rule] if isinstance(rule, str) else rule))
            yield where, f"This must be {kinds}, not {'empty' if given is None else repr(given)}."
        case _ if "description" in error.schema:
            yield where, f"{given!r} does not fit. {error.schema['description']}"
        case _:
            yield where, f"{error.message}."


def read_config(overrides: dict[str, Any] | None = None) -> dict[str, Any]:
    """The project's config, with what was given on the command line laid over it."""
    if not CONFIG.is_file():
        raise StudyError(f"There is no {CONFIG} here. Go to the project's folder, or start one with `restudy init`.")
    config = parse_yaml(CONFIG.read_bytes(), CONFIG) or {}
    if isinstance(config, dict):
        config |= overrides or {}
        studies = config.get("studies") or []
        config["studies"] = list(dict.fromkeys(map(str, studies if isinstance(studies, list) else [studies])))
        if isinstance(config.get("chapters"), str):
            config["chapters"] = [config["chapters"]]
    validate(config, "config", CONFIG)
    return config


def study_file(name: str) -> Path:
    known = {path.stem: path for path in sorted(STUDIES.glob("*.yml")) + sorted(STUDIES.glob("*.yaml"))}
    if name not in known:
        raise StudyError(f"{CONFIG}: {unknown('study', name, known)} A study is a file {STUDIES}/<name>.yaml.")
    return known[name]


def read_study(path: Path) -> dict[str, Any]:
    settings = parse_yaml(path.read_bytes(), path)
    validate(settings, "study", path)
    return settings

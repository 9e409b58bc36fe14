"""Turn a study's settings into its jobs, from acquire to inference."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from restudy.errors import StudyError, Where, listing, unknown
from restudy.files import digest
from restudy.intake.credentials import refuse_written_secrets
from restudy.study.job import ANALYSIS_STAGES, Job
from restudy.study.methods import DESIGN_KEYS, Method, find_function, find_method
from restudy.study.settings import place
from restudy.study.source import Source

MAIN = ""  # the name of the table that is described at the top of the study file
DEFAULTS = {"eda": "overview", "model": "compare", "inference": "regression"}
RESERVED = ("clean", "sensitivity")
_SOURCE_KEYS = ("path", "url", "api", "database", "query", "sha256", "headers", "timeout", "retries", "delay", "stream")
_STREAM_KEYS = ("path", "stream", "sha256", "format", "separator", "encoding", "decimal", "missing")
_ROLES = ("id", "group", "weights", "order_by")
_CREDIT_KEYS = ("credit", "licence", "share")


def derive_seed(seed: int, study: str, analysis: str) -> int:
    """An analysis's own seed, which depends on no other analysis."""
    return int(digest([seed, study, analysis])[:8], 16)


def source_of(table: dict[str, Any]) -> dict[str, Any]:
    """A table's `data` key in its long form."""
    data = table["data"]
    if isinstance(data, dict):
        return data
    return {"url" if data.lower().startswith(("http://", "https://")) else "path": data}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


class Study:
    """The jobs of one study, or of one variant of it, which goes in a folder of its own."""

    def __init__(
        self, name: str, path: Path, settings: dict[str, Any], seed: int, source: Source, variant: str | None = None
    ) -> None:
        self.name, self.path, self.settings, self.seed, self.source = name, path, settings, seed, source
        self._scope = f"{name}/variants/{variant}" if variant else name
        self._prefixes: list[Where] = [("variants", variant), ()] if variant else [()]
        self.tables: dict[str, Any] = ({MAIN: settings} if "data" in settings else {}) | settings.get("tables", {})
        self.acquired: dict[str, Job] = {}
        self.cleaned: dict[str, Job] = {}
        self.analyses: dict[str, Job] = {}
        for table in self.tables:
            self._clean(table)
        for stage in ANALYSIS_STAGES:
            for analysis, entry in self._entries(stage).items():
                with self._at(stage, analysis):
                    self.analyses[analysis] = self._analysis(stage, analysis, entry or {})

    @property
    def jobs(self) -> list[Job]:
        return [*self.acquired.values(), *self.cleaned.values(), *self.analyses.values()]

    def origin(self, *scopes: Where) -> dict[str, Any]:
        keys = [[*prefix, *scope] for scope in scopes for prefix in self._prefixes]
        return {"file": self.path.as_posix(), "keys": keys}

    @contextmanager
    def _at(self, *where: str | int) -> Iterator[None]:
        try:
            yield
        except StudyError as error:
            candidates = [(*prefix, *where, *tail) for tail in (error.where, ()) for prefix in self._prefixes]
            raise StudyError(f"{place(self.path, *candidates)}: {error}") from None

    def _entries(self, stage: str) -> dict[str, Any]:
        if stage in self.settings:
            return self.settings[stage] or {}
        in_memory = MAIN in self.tables and not source_of(self.settings).get("stream")
        wanted = in_memory and (stage == "eda" or self.settings.get("outcome") is not None)
        return {DEFAULTS[stage]: {}} if wanted else {}

    def _clean(self, name: str, through: tuple[str, ...] = ()) -> Job:
        if name in self.cleaned:
            return self.cleaned[name]
        table, keys = self.tables[name], _keys_of(name)
        scope = "/".join([self._scope, *map(str, keys)])
        data = source_of(table)
        with self._at(*keys, "data"):
            _check_source(data)
            if data.get("stream"):
                _check_stream(table)
        acquire = self.acquired[name] = Job(
            id=f"{scope}/acquire",
            stage="acquire",
            task="restudy.intake.acquire",
            settings={"study": self.name, "source": {key: data[key] for key in _SOURCE_KEYS if key in data}},
            origin=self.origin((*keys, "data")),
            output="source.json",
        )
        steps, joined, modules = table.get("clean", []), {}, []
        for index, step in enumerate(steps):
            with self._at(*keys, "clean", index):
                if "apply" in step:
                    method = find_function(self.source, step["apply"])
                    method.check_options(step.keys() - {"apply", "reason"})
                    modules.append(step["apply"].rpartition(".")[0])
                if "join" in step:
                    self._check_join(step["join"], (*through, name))
            if "join" in step:
                joined[step["join"]] = self._clean(step["join"], (*through, name))
        self.cleaned[name] = Job(
            id=f"{scope}/clean",
            stage="clean",
            task="restudy.intake.stream" if data.get("stream") else "restudy.intake.clean",
            settings={
                "reading": {key: data[key] for key in sorted(data.keys() - {*_SOURCE_KEYS, *_CREDIT_KEYS})},
                "columns": table.get("columns", {}),
                "keys": self._key_columns(name),
                "unique": as_list(table.get("unique")),
                "steps": steps,
                "joined": list(joined),
                "mask_below": self.settings.get("mask_below", 0),
            },
            origin=self.origin(keys),
            needs=[acquire, *joined.values()],
            modules=modules,
            output="data.parquet",
            seed=derive_seed(self.seed, self.name, f"clean {name}") if modules else None,
        )
        return self.cleaned[name]

    def _check_join(self, other: str, through: tuple[str, ...]) -> None:
        if other not in self.tables:
            raise StudyError(unknown("table", other, self.tables.keys() - {MAIN}), ("join",))
        if source_of(self.tables[other]).get("stream"):
            raise StudyError(f"The table '{other}' has `stream`, so it cannot be joined.", ("join",))
        if other in through:
            raise StudyError(f"The table '{other}' is joined to itself, directly or through another.", ("join",))

    def _key_columns(self, name: str) -> list[str]:
        """The columns that identify something, whose spelling must stay as it is."""
        table = self.tables[name]
        keys = [key for role in ("id", "group", "unique") for key in as_list(table.get(role))]
        for owner, other in self.tables.items():
            joins = [step for step in other.get("clean", []) if "join" in step]
            keys += [key for step in joins if name in (owner, step["join"]) for key in as_list(step["by"])]
        for step in reversed(table.get("clean", [])):
            keys += [old for old, new in step.get("rename", {}).items() if new in keys]
        return sorted(set(keys))

    def _analysis(self, stage: str, name: str, entry: dict[str, Any]) -> Job:
        if name in RESERVED or name.casefold() in map(str.casefold, self.analyses):
            raise StudyError(f"The name '{name}' is taken. Every analysis of a study needs a name of its own.")
        method = find_method(self.source, entry.get("method", name))
        options = {
            key: entry[key]
            for key in sorted(entry.keys() - {"method", "table", "title", "uses", "mask_below", *DESIGN_KEYS})
        }
        method.check_options(options)
        table = entry.get("table", MAIN)
        takes_data = method.takes_table
        if takes_data and table not in self.tables:
            lacking = f"{method.name} needs a table: add `data:` to the study, or `table:` to this entry."
            raise StudyError(unknown("table", table, self.tables.keys() - {MAIN}) if table else lacking, ("table",))
        if "data" in method.parameters and source_of(self.tables[table]).get("stream"):
            raise StudyError(f"{method.name} needs the whole table in memory, and this one has `stream`.")
        own = self.tables.get(table, {})
        declared = {key: entry.get(key, own.get(key)) for key in DESIGN_KEYS}
        ignored = [key for key in ("group", "weights") if takes_data and declared[key] and key not in method.parameters]
        if method.module.startswith("restudy.analyses.eda.") and "group" in ignored:
            ignored.remove("group")  # a description has no split or standard error for a group to change
        mask_below = entry.get("mask_below", self.settings.get("mask_below")) or 0
        if mask_below and takes_data and method.built_in and "mask_below" not in method.parameters:
            ignored.append("mask_below")
        _check_design(method, entry, declared, ignored)
        used = self._used(method, entry.get("uses"))
        asked = [key for key in DESIGN_KEYS if key in method.parameters]
        # The default predictors are all columns but those with another role, so they depend on every design key.
        default_predictors = "predictors" in asked and declared["predictors"] is None
        return Job(
            id=f"{self._scope}/{stage}/{name}",
            stage=stage,
            task="restudy.tasks.analysis",
            settings={
                "function": method.function,
                "options": options,
                "design": {
                    key: value
                    for key, value in declared.items()
                    if value is not None and (key in asked or (default_predictors and key != "positive"))
                },
                "ignored": ignored,
                "set_aside": sorted({own[key] for key in _ROLES if own.get(key) not in (None, declared[key])}),
                "mask_below": mask_below,
                "by_default": stage not in self.settings,
            },
            origin=self.origin((stage, name), _keys_of(table)),
            needs=[*([self.cleaned[table]] if takes_data else []), *used],
            modules=[method.module, *_named_modules([options.get("candidates"), options.get("candidate")])]
            + [module for job in used for module in job.modules],
            output="values.json",
            seed=derive_seed(self.seed, self.name, name),
        )

    def _used(self, method: Method, name: str | None) -> list[Job]:
        """The earlier analysis whose objects the function is given."""
        if name is None and method.parameters.get("used", {"default": ""})["default"] is None:
            raise StudyError(f"{method.name} needs `uses`, the name of an earlier analysis.")
        if name is not None and "used" not in method.parameters:
            raise StudyError(f"{method.name} does not take 'uses'.", ("uses",))
        if name is not None and name not in self.analyses:
            raise StudyError(unknown("earlier analysis", name, self.analyses), ("uses",))
        return [] if name is None else [self.analyses[name]]


def _named_modules(value: Any) -> list[str]:
    """The modules of the estimators that an option names by their dotted paths, at any depth."""
    if isinstance(value, dict):
        return _named_modules([item for key, item in value.items() if key != "name"])
    if isinstance(value, list):
        return [module for item in value for module in _named_modules(item)]
    is_path = isinstance(value, str) and "." in value and all(map(str.isidentifier, value.split(".")))
    return [value.rpartition(".")[0]] if is_path else []


def _keys_of(table: str) -> Where:
    return ("tables", table) if table else ()


def _check_source(data: dict[str, Any]) -> None:
    kinds = [key for key in ("path", "url", "api", "database") if key in data]
    if len(kinds) != 1:
        raise StudyError("Give exactly one of `path`, `url`, `api` and `database`.")
    if ("query" in data) != ("database" in data):
        raise StudyError("`database` and `query` go together.")
    refuse_written_secrets(data)


def _check_stream(table: dict[str, Any]) -> None:
    """A streamed table is never whole in memory, so most rules cannot be applied to it."""
    refused = [key for key in table["data"] if key not in (*_STREAM_KEYS, *_CREDIT_KEYS)]
    refused += [key for key in ("clean", "unique") if table.get(key)]
    for name, rules in table.get("columns", {}).items():
        refused += [f"`{key}` from {name}" for key, value in rules.items() if (key, value) != ("type", "number")]
    if refused:
        raise StudyError(
            f"With `stream`, a column can only be declared a number, and no rule applies. Remove {listing(refused)}.",
            ("stream",),
        )


def _check_design(method: Method, entry: dict[str, Any], declared: dict[str, Any], ignored: list[str]) -> None:
    for key in DESIGN_KEYS:
        parameter = method.parameters.get(key)
        if parameter is None and entry.get(key) is not None:
            raise StudyError(f"{method.name} does not take '{key}'.", (key,))
        if (
            parameter
            and parameter["default"] is None
            and declared[key] is None
            and key not in ("predictors", "positive")
        ):
            needed = key == "outcome" or "None" not in (parameter["type"] or "None")
            if needed:
                raise StudyError(f"{method.name} needs '{key}'. Add it to the study or to this entry.")
    if ignored and method.built_in:
        raise StudyError(
            f"{method.name} cannot honour the study's {listing(ignored)}, and ignoring that would be wrong. "
            f"Leave the analysis out, or add `{ignored[0]}: null` to its entry to run it regardless."
        )

"""restudy diff"""

from collections.abc import Iterator
from typing import Any

from restudy.errors import listing
from restudy.files import RESULTS, read_json
from restudy.project.built import Built, built_studies
from restudy.project.comparison import moved
from restudy.project.freeze import frozen_seeds
from restudy.study.reports import FROZEN
from restudy.study.session import hold_folder


def diff(label: str, studies: list[str] | None) -> None:
    seeds = built_studies(list(frozen_seeds(label, studies)))
    count = 0
    with hold_folder():
        for built in [Built(name, seed) for name, seed in seeds.items()]:
            before, after = read_json(FROZEN / label / built.name / "provenance.json"), built.provenance()
            for result, changes in moved(FROZEN / label / built.name, RESULTS / built.name).items():
                name = f"{built.name}/{result}"
                pair = [record["results"].get(name) for record in (before, after)]
                reasons = list(causes(*pair)) if all(pair) else []
                if changes or reasons:
                    why = f" Changed: {'; '.join(reasons)}." if reasons else ""
                    print(
                        f"{name}: {len(changes) or 'no'} difference{'s' * (len(changes) > 1)}.{why}",
                        *changes,
                        sep="\n  ",
                    )
                count += len(changes)
    print(
        f"{count:,} difference{'s' * (count > 1)} from '{label}'." if count else f"No number has moved since '{label}'."
    )


def causes(before: dict[str, Any], after: dict[str, Any]) -> Iterator[str]:
    def changed(part: str) -> list[str]:
        return [key for key in before[part] | after[part] if before[part].get(key) != after[part].get(key)]

    if files := changed("inputs"):
        yield f"data ({listing(files, most=3)})"
    if settings := changed("settings"):
        keys = [
            key
            for part in settings
            for old, new in [(before["settings"].get(part), after["settings"].get(part))]
            for key in (
                [key for key in old | new if old.get(key) != new.get(key)]
                if isinstance(old, dict) and isinstance(new, dict)
                else [part]
            )
        ]
        yield f"options ({listing(keys, most=5)})"
    if before["seed"] != after["seed"]:
        yield "seed"
    if files := changed("code"):
        yield f"code ({listing(files, most=3)})"
    if names := changed("libraries"):
        old, new = before["libraries"], after["libraries"]
        yield f"libraries ({listing(f'{name} {old.get(name)} -> {new.get(name)}' for name in names)})"

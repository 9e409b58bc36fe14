"""The restudy command. Each subcommand imports its module only when it runs, so that all start quickly."""

import argparse
import importlib
import os
import sys
from pathlib import Path

from restudy.errors import StudyError

_OWN_COPY = Path("src/restudy/cli.py")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="restudy",
        description="Start a project and manage its results. The results themselves are built by `snakemake`.",
    )
    commands = top.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str, more: str, on_studies: bool = False) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}. {more}")
        if on_studies:
            sub.add_argument(
                "--study", dest="studies", action="append", metavar="NAME", help="only this study; may be repeated"
            )
        return sub

    init = command(
        "init",
        "start a new project",
        "It is self-contained, with its own copy of the workflow. No file is overwritten.",
    )
    init.add_argument("folder", type=Path, metavar="DIR", help="the folder to create it in")

    add = command(
        "add",
        "draft a study from a data file",
        "Writes a commented study file and a manuscript, and lists the study in the config. "
        "A file from outside the project is copied to data/raw. No file is overwritten.",
    )
    add.add_argument("file", type=Path, metavar="FILE", help="a table in any supported format")
    add.add_argument("--outcome", metavar="COLUMN", help="the column to explain or predict")
    add.add_argument("--name", help="the study's name (default: from the file's)")

    methods = command("methods", "look up analyses", "An exact name prints its options and an entry to paste.")
    methods.add_argument("words", nargs="*", metavar="NAME", help="a name, or words to search for (default: list all)")

    freeze = command(
        "freeze",
        "record the current results under a label",
        "Copies values, tables and provenance, but no row-level table, to frozen/LABEL, which is meant for git.",
        on_studies=True,
    )
    freeze.add_argument("label", metavar="LABEL", help="such as submitted or revision-1")

    diff = command(
        "diff",
        "list the numbers that moved since a label",
        "Also says whether the data, options, code or libraries changed.",
        on_studies=True,
    )
    diff.add_argument("label", metavar="LABEL", help="a label made by restudy freeze")

    verify = command(
        "verify",
        "recompute in a scratch copy and compare",
        "Compares bytes with the current results, or numbers with a label. Exits with 1 on a difference.",
        on_studies=True,
    )
    verify.add_argument("label", nargs="?", metavar="LABEL", help="a label made by restudy freeze")
    verify.add_argument(
        "--tolerance",
        type=float,
        default=1e-6,
        help="the relative difference allowed from a label (default: %(default)s)",
    )

    bundle = command(
        "bundle",
        "pack a replication archive for a journal",
        "It holds the code, lock, config, results, checksums and a README. "
        "Data and row-level results go in only where the study says `share: true`.",
        on_studies=True,
    )
    bundle.add_argument("--output", type=Path, metavar="ZIP", help="default: bundles/replication-<checksum>.zip")
    return top


def main() -> None:
    arguments = vars(parser().parse_args())
    name = arguments.pop("command")
    if name != "init" and _OWN_COPY.is_file() and not _OWN_COPY.samefile(__file__):
        # Like the workflow, the commands run the project's own copy of restudy, whatever is installed.
        path = os.pathsep.join(filter(None, [str(Path("src").absolute()), os.environ.get("PYTHONPATH")]))
        os.execve(
            sys.executable,
            [sys.executable, "-P", "-m", "restudy.cli", *sys.argv[1:]],
            os.environ | {"PYTHONPATH": path},
        )
    try:
        getattr(importlib.import_module(f"restudy.project.{name}"), name)(**arguments)
    except BrokenPipeError:
        sys.exit(1)
    except (StudyError, OSError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()

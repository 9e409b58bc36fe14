"""How large a source may be, and unpacking that stops at those limits."""

import gzip
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from restudy.errors import StudyError, listing, unknown

MOST_BYTES = 8 * 10**9
MOST_COLUMNS = 20_000
MOST_EXPANSION = 300
MOST_PAGES = 100_000
_ANY_EXPANSION_BYTES = 200 * 10**6


def check_size(name: str, size: int) -> None:
    if size > MOST_BYTES:
        raise StudyError(f"{name} is larger than the limit of {MOST_BYTES // 10**9} GB. Select the rows that you need.")


def check_columns(count: int) -> None:
    if count > MOST_COLUMNS:
        raise StudyError(f"The table has {count:,} columns, and the limit is {MOST_COLUMNS:,}. Is it transposed?")


def check_expansion(path: Path, size: int) -> None:
    check_size(f"{path}, unpacked,", size)
    if size > max(_ANY_EXPANSION_BYTES, MOST_EXPANSION * path.stat().st_size):
        raise StudyError(f"{path} expands more than {MOST_EXPANSION}-fold. If you trust it, unpack it yourself.")


def unpack(path: Path, member: str | None, folder: Path) -> Path:
    """The file itself, or the one inside a gzip or zip archive, written to `folder`."""
    try:
        if path.suffix.lower() == ".gz":
            name, packed = path.stem, gzip.open(path)  # noqa: SIM115
        elif path.suffix.lower() == ".zip":
            archive = zipfile.ZipFile(path)
            entry = archive.getinfo(_choose_member(path, archive.namelist(), member))
            check_expansion(path, entry.file_size)
            name, packed = PurePosixPath(entry.filename).name, archive.open(entry)  # type: ignore[assignment]
        else:
            return path
        with packed, (folder / name).open("wb") as unpacked:
            while block := packed.read(1 << 24):
                unpacked.write(block)
                check_expansion(path, unpacked.tell())
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise StudyError(f"{path} cannot be unpacked: {error}. Copy or download it again.") from None
    return folder / name


def _choose_member(path: Path, names: list[str], member: str | None) -> str:
    clutter = ("__macosx", ".", "readme", "licen")
    files = [name for name in names if not name.endswith("/")]
    tables = [name for name in files if not any(part.lower().startswith(clutter) for part in name.split("/"))]
    if member is not None and member not in files:
        raise StudyError(unknown(f"file in {path} called", member, files), ("data", "member"))
    if member is None and len(tables) != 1:
        raise StudyError(
            f"{path} holds {listing(tables) or 'no table'}. Name the file to read with `member:` under `data`."
        )
    return member or tables[0]

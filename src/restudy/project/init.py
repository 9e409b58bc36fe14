"""restudy init"""

import shlex
from pathlib import Path

from restudy.errors import StudyError, listing
from restudy.files import files_in
from restudy.project.template import EXECUTABLE, PACKAGE, config_text, project_files, template_root


def init(folder: Path) -> None:
    files = project_files(template_root())
    sources = [path for path in files_in(PACKAGE) if "_template" not in path.relative_to(PACKAGE).parts]
    files |= {f"src/restudy/{path.relative_to(PACKAGE).as_posix()}": path.read_bytes() for path in sources}
    files |= {
        "README.md": files["workflow/templates/project-readme.md"].replace(b"$name", folder.absolute().name.encode()),
        "config/config.yaml": config_text(1, []),
        "config/studies/.gitkeep": b"",
    }
    if taken := [name for name in files if (folder / name).exists()]:
        raise StudyError(
            f"{folder} already has {listing(taken, most=3)}, so nothing was written. Choose another folder."
        )
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    for name in EXECUTABLE:
        (folder / name).chmod(0o755)
    steps = [f"cd {shlex.quote(str(folder))}", "./run restudy add FILE --outcome COLUMN", "./run snakemake"]
    print(f"Started a project in {folder}. Next:", *steps, sep="\n  ")

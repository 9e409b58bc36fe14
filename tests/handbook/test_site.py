"""The handbook's site, built from a chapter of two sections."""

import re
import shutil
from pathlib import Path

import pytest

from handbook.site.outline import sections

ROOT = Path(__file__).parents[2]
CHAPTER = """---
title: A small chapter
---

## Counting {#counting asks="How many?"}

See [the next section](#halves), and the [tally]{#tally .method}.

{{< table races.counts >}}

```python
## not a heading
```

## Halves {#halves}

There are {{< value races.n >}} rows.
"""


def test_the_outline_has_anchors_questions_and_analyses():
    found = [(part.anchor, part.asks, part.methods, part.analyses) for part in sections(CHAPTER)]
    assert found == [
        ("counting", "How many?", {"counting": "Counting", "tally": "Tally"}, ["races"]),
        ("halves", "", {}, []),
    ]


@pytest.mark.parametrize("path", sorted((ROOT / "config/handbook").glob("*.yaml")), ids=lambda path: path.stem)
def test_every_analysis_of_a_chapter_is_on_its_page(path, in_repository):
    from restudy.study.jobs import Study
    from restudy.study.settings import read_study
    from restudy.study.source import Source

    text = (ROOT / f"reports/handbook/{path.stem}.qmd").read_text()
    used = set(re.findall(r"\{\{< \w+ \"?([\w-]+)", text))
    assert Study(path.stem, path, read_study(path), 1, Source()).analyses.keys() - used == set()


def test_a_site_is_built_and_a_prose_edit_redoes_one_page(project):
    for name in ("src/handbook/site", "reports/handbook"):
        shutil.copytree(ROOT / name, project.root / name)
    project.write("src/handbook/__init__.py", "")
    project.write(
        "config/handbook/eda.yaml", "data: data/raw/births.csv\neda:\n  races: {method: frequencies, column: race}\n"
    )
    project.write("reports/handbook/eda.qmd", CHAPTER)
    project.write("config/studies/trial.yaml", "not read")
    project.run("snakemake", "handbook")
    site = {
        Path(name).name: content.decode(errors="replace")
        for name, content in project.contents("results/handbook/site").items()
    }
    assert (
        "There are 189 rows" in site["eda.html"]
        and "frequencies" in site["eda.html"]
        and "189 rows" in site["search-index.js"]
    )
    assert "eda.html#tally" in site["methods.html"] and "How many?" in site["questions.html"]
    assert 'id="regression"' in site["reference.html"] and "Phillips" in site["bibliography.html"]
    page, line = re.search(r'href="source/([\w.]+)#(line-\d+)"', site["eda.html"]).groups()
    assert re.search(f'id="{line}".*frequencies', site[page])
    assert not [name for name, text in site.items() if re.search(r'<(script|link|img)[^>]+="https?:', text)]

    project.edit("reports/handbook/eda.qmd", "(#halves)", "(#thirds)")
    output = project.fails("snakemake", "handbook")
    assert re.findall(r"(\S+) runs because", output) == ["handbook/eda/report/eda.page.html", "handbook/site"]
    assert "links to #thirds, which does not exist" in output

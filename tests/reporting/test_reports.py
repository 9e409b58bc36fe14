"""Manuscripts, rendered for real."""

import csv
import html
import re
import zipfile

import openpyxl
import pandas as pd
import pytest

FIT = {"fit": {"method": "regression", "formula": "bwt ~ smoke"}}
ODD = ["<script>boom()</script>", "{{< env PRIVATE >}}", "=1+2 | $a_b$ *c* @fig-x #d \\e"]


def words(page):
    text = re.sub(r"(?s)<(script|style).*?</\1>|<[^>]+>", " ", page)
    return " ".join(html.unescape(text).split())


def test_numbers_references_citations_and_cells(project):
    project.study(inference=FIT)
    project.write(
        "reports/refs.bib", "@book{a, author = {Galton, Francis}, title = {Natural Inheritance}, year = {1889}}"
    )
    project.write("reports/_part.qmd", "Included: {{< value fit.n >}}.")
    project.write("src/lab.py", "SCALE = 2\n")
    paper = project.write(
        "reports/trial.qmd",
        '---\ntitle: "Of {{< value fit.n >}} births"\nbibliography: refs.bib\n---\n\n'
        "The gap is {{< value fit.smoke.estimate .1f >}} ({{< value fit.smoke.p_value p_is >}}) in "
        "@tbl-fit-effects, see [@a].\n\n"
        "{{< table fit.effects >}}\n\n{{< include _part.qmd >}}\n\n"
        "```{python}\nfrom restudy import load\nimport lab\nprint('cell', lab.SCALE * len(load.data()), "
        "load.table('fit.coefficients').term[1])\n```\n",
    )
    project.run("snakemake")
    page = project.result("report/report.html").read_text()
    for expected in [
        "Of 189 births",
        "−283.8 (p = 0.007) in Table 1 , see ( Galton 1889 )",
        "Included: 189",
        "cell 378 smoke",
        "Provenance",
    ]:
        assert expected in words(page)
    assert not re.findall(r'<(?:script|img|link)[^>]+(?:src|href)="(?!data:)', page)

    project.write("src/lab.py", "SCALE = 3\n")
    assert re.findall(r"(\S+) runs because (.*)", project.run("snakemake", "--dry-run")) == [
        ("trial/report/report.html", "src/lab.py changed")
    ]
    paper.write_text("See @fig-none and [@nobody].\n\n![](absent.png)\n")
    output = project.fails("snakemake")
    assert all(
        text in output for text in ["trial.qmd, line 1: @fig-none", "nobody is not in", "absent.png is not a file"]
    ), output
    assert not project.result("report/report.html").exists()


def test_text_from_the_data_stays_text_in_every_format(project):
    pdfplumber = pytest.importorskip("pdfplumber")
    table = pd.read_csv(project.root / "data/raw/births.csv")[["bwt", "race", "age"]]
    table = table.assign(race=table.race.map(dict(enumerate(ODD, 1)))).rename(
        columns={"age": "=age {{< env PRIVATE >}}"}
    )
    project.write("data/raw/births.csv", table.to_csv(index=False))
    project.study(
        columns={"bwt": {"label": "Weight {at} birth"}},
        title="A *title* {{< env PRIVATE >}}",
        outcome="bwt",
        eda=None,
        inference=None,
        formats=["html", "pdf", "docx"],
    )
    project.run("snakemake", env={"PRIVATE": "not-for-readers"})
    page = project.result("report/report.html").read_text()
    with (
        pdfplumber.open(project.result("report/report.pdf")) as pdf,
        zipfile.ZipFile(project.result("report/report.docx")) as docx,
    ):
        document = docx.read("word/document.xml").decode()
        texts = [words(page), " ".join(sheet.extract_text() for sheet in pdf.pages), words(document)]
        assert all(word["x1"] < sheet.width - 40 for sheet in pdf.pages for word in sheet.extract_words())
    assert "<script>boom" not in page and "not-for-readers" not in page + document and "<w:tbl>" in document
    assert [
        caption
        for caption in re.findall("<figcaption.*?</figcaption>", page, re.S)
        if "Table" in caption and "{at} birth" in caption
    ]
    for text in texts:
        assert [odd for odd in [*ODD, "A *title*"] if odd.replace(" ", "") not in re.sub("[\\s\u200b]", "", text)] == []
    cells = [
        cell
        for path in project.result("").rglob("*.csv")
        for row in csv.reader(path.read_text().splitlines())
        for cell in row
    ]
    assert f"'{ODD[2]}" in cells and not [cell for cell in cells if cell.startswith("=")]
    stored = [
        cell for sheet in openpyxl.load_workbook(project.result("report/tables.xlsx")) for row in sheet for cell in row
    ]
    assert ODD[2] in [cell.value for cell in stored] and all(cell.data_type != "f" for cell in stored)


def test_variants_stand_side_by_side(project):
    variants = {
        "adults": {"clean": [{"filter": "age >= 18", "reason": "Minor"}]},
        "more": {"inference": {"fit": {"formula": "bwt ~ smoke + ht"}}},
    }
    project.study(inference=FIT, variants=variants)
    project.run("snakemake", "inference")
    table = pd.read_csv(project.root / "data/raw/births.csv").query("age >= 18")
    found = (
        pd.read_csv(project.result("inference/sensitivity/estimates.csv")).query("term == 'smoke'").set_index("variant")
    )
    assert found.n.to_dict() == {"Main analysis": 189, "adults": len(table), "more": 189}
    assert abs(found.estimate["adults"] - table.groupby("smoke").bwt.mean().diff()[1]) < 1e-9

# Build the studies named in config/config.yaml. Each stage is a target: snakemake model

import sys

sys.path.insert(0, f"{workflow.basedir}/src")  # this project's code, whatever copy is installed

from restudy.study.session import Session

session = Session(workflow, overrides=config)


wildcard_constraints:
    scope=r"[^.].*",
    name=r"[^/]+",


rule all:
    default_target: True
    input:
        session.targets("report"),


include: "workflow/rules/acquire.smk"
include: "workflow/rules/clean.smk"
include: "workflow/rules/eda.smk"
include: "workflow/rules/model.smk"
include: "workflow/rules/inference.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/handbook.smk"  # for the handbook

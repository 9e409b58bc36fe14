rule report:
    input:
        session.targets("report"),


use rule acquire_table as record_provenance with:
    input:
        unpack(session.inputs("{scope}/provenance.json")),
    output:
        "results/{scope}/provenance.json",
    log:
        "logs/{scope}/provenance.json.log",


use rule acquire_table as draw_flow with:
    input:
        unpack(session.inputs("{scope}/report/flow.svg")),
    output:
        "results/{scope}/report/flow.svg",
    log:
        "logs/{scope}/report/flow.svg.log",


use rule acquire_table as export_tables with:
    input:
        unpack(session.inputs("{scope}/report/tables.xlsx")),
    output:
        "results/{scope}/report/tables.xlsx",
    log:
        "logs/{scope}/report/tables.xlsx.log",


use rule acquire_table as render_report with:
    input:
        unpack(session.inputs("{scope}/report/report.{format}")),
    output:
        "results/{scope}/report/report.{format}",
    log:
        "logs/{scope}/report/report.{format}.log",

rule handbook:
    input:
        session.targets("handbook"),


rule handbook_pdf:
    input:
        session.targets("handbook_pdf"),


use rule acquire_table as render_page with:
    input:
        unpack(session.inputs("{scope}/{name}.page.html")),
    output:
        "results/{scope}/{name}.page.html",
    log:
        "logs/{scope}/{name}.page.html.log",


use rule acquire_table as assemble_site with:
    input:
        unpack(session.inputs("handbook/site")),
    output:
        "results/handbook/site/index.html",
    log:
        "logs/handbook/site.log",


use rule acquire_table as render_handbook_pdf with:
    input:
        unpack(session.inputs("handbook/handbook.pdf")),
    output:
        "results/handbook/handbook.pdf",
    log:
        "logs/handbook/handbook.pdf.log",

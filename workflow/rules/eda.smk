rule eda:
    input:
        session.targets("eda"),


use rule acquire_table as eda_analysis with:
    input:
        unpack(session.inputs("{scope}/eda/{name}")),
    output:
        "results/{scope}/eda/{name}/values.json",
    log:
        "logs/{scope}/eda/{name}.log",

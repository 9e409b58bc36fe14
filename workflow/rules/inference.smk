rule inference:
    input:
        session.targets("inference"),


use rule acquire_table as inference_analysis with:
    input:
        unpack(session.inputs("{scope}/inference/{name}")),
    output:
        "results/{scope}/inference/{name}/values.json",
    log:
        "logs/{scope}/inference/{name}.log",

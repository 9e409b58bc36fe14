rule clean:
    input:
        session.targets("clean"),


use rule acquire_table as clean_table with:
    input:
        unpack(session.inputs("{scope}/clean")),
    output:
        "results/{scope}/clean/data.parquet",
    log:
        "logs/{scope}/clean.log",

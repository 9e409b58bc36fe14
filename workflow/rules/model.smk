rule model:
    input:
        session.targets("model"),


use rule acquire_table as model_analysis with:
    input:
        unpack(session.inputs("{scope}/model/{name}")),
    output:
        "results/{scope}/model/{name}/values.json",
    log:
        "logs/{scope}/model/{name}.log",
    priority: 1  # usually the longest job, so it starts first

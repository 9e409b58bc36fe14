rule acquire:
    input:
        session.targets("acquire"),


# The other stages inherit this rule's command, and change only its files.
rule acquire_table:
    input:
        unpack(session.inputs("{scope}/acquire")),
    output:
        "results/{scope}/acquire/source.json",
    log:
        "logs/{scope}/acquire.log",
    conda:
        "../../environment.yml"
    resources:
        mem_mb=session.memory_mb,
        runtime=session.minutes,
    params:
        command=session.command,
        reason=session.reason,
    message:
        "{params.reason}"
    shell:
        "{params.command} {input.specification:q} 3>&2 >{log:q} 2>&1"


localrules:
    acquire_table,

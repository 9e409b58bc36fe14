# yaml-language-server: $schema=../workflow/schemas/config.schema.json
seed: 1
studies: [birthweight, credit, chicks]

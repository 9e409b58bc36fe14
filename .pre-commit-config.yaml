# ./run pre-commit install. The hooks run the project's own pinned tools, so they need no network.
repos:
  - repo: local
    hooks:
      - id: no-raw-data
        name: no raw data
        entry: Raw data stays out of git. Unstage it with git rm --cached.
        language: fail
        files: ^(data/(raw|fetched)|results|logs|bundles)/
        exclude: ^data/raw/README\.md$
      - id: no-large-files
        name: no large files
        entry: ./run check-added-large-files --maxkb=2000 --enforce-all
        language: system
      - id: ruff-check
        name: ruff check
        entry: ./run ruff check
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: ./run ruff format
        language: system
        types: [python]
      - id: mypy
        name: mypy
        entry: ./run mypy
        language: system
        files: ^src/
        pass_filenames: false
      - id: snakefmt
        name: snakefmt
        entry: ./run snakefmt
        language: system
        files: (^Snakefile|\.smk)$

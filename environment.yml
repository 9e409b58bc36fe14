# Programs come from conda-forge. Python libraries are declared in pyproject.toml and pinned in requirements.lock.
name: restudy
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - quarto=1.9.38
  - librsvg=2.62
  - pytorch-cpu=2  # for the handbook
  - tesseract=5  # for the handbook
  - pip
  - pip:
      - --requirement requirements.lock
      - --requirement requirements-handbook.lock  # for the handbook
      - --editable .

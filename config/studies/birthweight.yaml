# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
title: Smoking and birth weight
data:
  path: data/examples/birthwt.csv
  credit: Hosmer and Lemeshow (1989), Applied Logistic Regression, by way of the R package MASS
  licence: GPL-2 or GPL-3
  share: true
outcome: bwt
formats: [html, pdf, docx]

columns:
  bwt: {label: Birth weight, unit: g, range: [300, 7000]}
  age: {label: Mother's age, unit: years}
  weight: {label: Mother's weight, unit: kg}
  race: {levels: {1: white, 2: black, 3: other}}
  smoke: {label: Smoked in pregnancy, levels: {0: no, 1: yes}}
  ht: {label: Hypertension, levels: {0: no, 1: yes}}
  ui: {label: Uterine irritability, levels: {0: no, 1: yes}}
clean:
  - derive: weight
    as: lwt * 0.45359237
  - drop: [lwt, low, ptl, ftv]

eda:
  overview: {by: smoke}
model: {}
inference:
  adjusted: {method: regression, formula: bwt ~ smoke + age + weight + race}

variants:
  adults:
    title: Mothers aged 18 or more
    clean:
      - {filter: age >= 18, reason: Younger than 18}
  illness:
    title: Also adjusted for illness
    inference:
      adjusted: {formula: bwt ~ smoke + age + weight + race + ht + ui}

# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
title: Diet and the growth of chicks
data:
  path: data/examples/chickweight.csv
  credit: Crowder and Hand (1990), Analysis of Repeated Measures, by way of R's datasets package
  licence: GPL-2 or GPL-3
  share: true
outcome: weight
group: Chick  # each chick is weighed up to twelve times
columns:
  weight: {label: Body weight, unit: g}
  Time: {label: Age, unit: days}
  Diet: {type: category}
eda:
  overview: {by: Diet}
inference:
  growth: {method: regression, formula: weight ~ Time * Diet}

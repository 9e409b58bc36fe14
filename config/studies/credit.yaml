# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
title: Who repays a loan?
data:
  path: data/examples/credit.csv
  credit: Lluís A. Belanche Muñoz, by way of the R package modeldata
  licence: MIT
  share: true
outcome: Status
positive: bad

# Quarto's options for each format. A manuscript's own header overrides them.
html:
  minimal: true
  theme: none
  css: _style/report.css
  embed-resources: true
  html-math-method: mathml
  section-divs: true
  toc: true
  toc-title: Contents
  link-citations: true
  echo: false
  fig-format: svg
typst:
  papersize: a4
  margin: {x: 2.4cm, y: 2.4cm}
  fontsize: 10.5pt
  number-sections: true
  toc-title: Contents
  citeproc: true
  include-in-header: _style/report.typ
  filters: [_style/blocks.lua]
  echo: false
docx:
  echo: false
  fig-dpi: 200

// Tables in a journal's style: small type, three rules, and free to break across pages.
#show figure.where(kind: "quarto-float-tbl"): set block(breakable: true)
#show figure.where(kind: "quarto-float-tbl"): it => {
  show figure.caption: set block(sticky: true)
  it
}
#show figure.caption: it => block(width: 100%, align(left, text(size: 9pt, it)))
#show table: it => {
  set text(size: 8.5pt, hyphenate: false)
  set par(justify: false, leading: 0.45em)
  block(stroke: (top: 0.8pt, bottom: 0.8pt), it)
}
#show table.cell.where(y: 0): set text(weight: "bold")
#set table.hline(stroke: 0.4pt)
#show table.cell: set block(breakable: false)

#let note(body) = block(above: 0.7em, {
  set par(justify: false)
  text(size: 8.5pt, fill: luma(70), body)
})
#let failed(body) = block(
  width: 100%, inset: 7pt, above: 0.8em, below: 0.8em, fill: rgb("fdf3ec"), stroke: (left: 2pt + rgb("d55e00")),
  text(size: 9.5pt, body),
)

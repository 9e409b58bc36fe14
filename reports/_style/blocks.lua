-- In a PDF, notes and failed checks are set by the functions of the same name in report.typ.
function Div(div)
  local kind = div.classes[1]
  if kind == "note" or kind == "failed" then
    div.content:insert(1, pandoc.RawBlock("typst", "#" .. kind .. "["))
    div.content:insert(pandoc.RawBlock("typst", "]"))
    return div.content
  end
end

-- A table's cells sit closer than Quarto's default.
function Meta(meta)
  quarto.doc.include_text("before-body", "#set table(inset: (x: 4pt, y: 3pt))")
end

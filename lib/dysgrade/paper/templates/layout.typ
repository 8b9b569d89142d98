// The page, and how the blocks of content.json are set.
// Strings from that file are placed as text and never evaluated.

#let content = json("content.json")
#let muted = luma(95)
#let accent = rgb("#005a8c")
#let warning = rgb("#d55e00")

#let paper(title: "", subtitle: "", abstract: [], body) = {
  set document(title: title, date: none)
  set page(paper: "a4", margin: (x: 2.1cm, y: 2.3cm), numbering: "1")
  set text(font: ("Libertinus Serif", "DejaVu Sans"), size: 10pt, lang: "en", region: "gb")
  set par(justify: true, leading: 0.58em, spacing: 0.95em)
  set list(indent: 0.6em, spacing: 0.7em)
  set heading(numbering: "1.1")
  show heading: set block(above: 1.5em, below: 0.85em)
  show heading.where(level: 1): set text(size: 13pt, fill: accent)
  show heading.where(level: 2): set text(size: 11pt)
  show heading.where(level: 3): set heading(numbering: none)
  show heading.where(level: 3): set text(size: 10pt, style: "italic")
  show figure: set block(above: 1.4em, below: 1.4em)
  show figure.where(kind: table): set figure.caption(position: top)
  show figure.caption: caption => block(width: 100%, sticky: caption.position == top, {
    set text(size: 8.5pt)
    set align(left)
    [*#caption.supplement #context caption.counter.display().* #caption.body]
  })
  show ref: set text(fill: accent)
  // A very long name may break anywhere, or it would run off the page.
  show regex("[^\s\u{200b}]{36,}"): word => word.text.clusters().join(sym.zws)

  align(center, {
    set par(justify: false)
    text(size: 19pt, weight: "bold", hyphenate: false, title)
    v(0.1em)
    text(size: 10.5pt, fill: muted, subtitle)
  })
  v(0.8em)
  pad(x: 1.2cm, text(size: 9.3pt)[*Abstract.* #abstract])
  body
}

#let estimate(cell) = {
  let (value, ..interval) = cell.split(" ")
  box({
    box(width: 2.9em, align(right, value))
    text(size: 0.86em, fill: muted, weight: "regular", " " + interval.join(" ", default: ""))
  })
}

#let group-headings(columns) = {
  let spans = ()
  for column in columns {
    if spans != () and spans.last().group == column.group {
      spans.last().width += 1
    } else {
      spans.push((group: column.group, width: 1))
    }
  }
  if spans.all(span => span.group == "") { return () }
  spans.map(span => table.cell(colspan: span.width, align: center, inset: (bottom: 0pt), {
    if span.group != "" {
      span.group
      place(bottom, dy: 2.5pt, line(length: 100%, stroke: 0.3pt))
      v(0pt)
    }
  }))
}

#let result-table(data) = {
  let wide = data.columns.map(c => if c.kind == "estimate" { 2.2 } else { 1 }).sum() >= 10
  set text(size: if wide { 7.8pt } else { 8.3pt }, number-width: "tabular", hyphenate: false)
  set par(justify: false, leading: 0.4em)
  let sides = data.columns.map(c => (text: left, number: right, estimate: left).at(c.kind))
  // A title over numbers wraps, to leave the width to the names.
  let title(column) = if column.kind == "text" { column.title } else if column.kind == "estimate" {
    align(center, column.title)
  } else if column.title.len() > 10 and " " in column.title {
    let words = column.title.split(" ")
    let half = calc.ceil(words.len() / 2)
    [#words.slice(0, half).join(" ") \ #words.slice(half).join(" ")]
  } else { column.title }
  let padded(padding) = table(
    columns: data.columns.len(),
    align: (x, _) => sides.at(x) + top,
    stroke: none,
    inset: (x: padding, y: 2.7pt),
    table.header(
      table.hline(stroke: 0.7pt),
      ..group-headings(data.columns),
      ..data.columns.map(c => table.cell(align: bottom, inset: (y: 4.5pt), title(c))),
      table.hline(stroke: 0.4pt),
    ),
    ..data.rows.enumerate().map(((index, row)) => row.zip(data.columns).map(((cell, column)) => {
      set text(weight: "bold") if index in data.bold
      if column.kind == "estimate" { estimate(cell) } else { cell }
    })).flatten(),
    table.hline(stroke: 0.7pt),
  )
  // The columns share the width that is left over.
  layout(page => {
    let spare = (page.width - measure(padded(0pt)).width) / (2 * data.columns.len())
    padded(calc.max(3pt, calc.min(spare - 0.01pt, 30pt)))
  })
}

#let place-blocks(blocks) = for item in blocks {
  if item.kind == "heading" {
    heading(level: item.level, item.text)
  } else if item.kind == "bullets" {
    list(..item.items)
  } else if item.kind == "table" {
    show figure: set block(breakable: item.rows.len() > 24)
    figure(result-table(item), caption: item.caption, kind: table)
  } else if item.kind == "picture" {
    // The tall overview floats, or it would leave half a page empty.
    let placement = if item.name == "headline" { auto }
    figure(image("../figures/" + item.name + ".svg"), caption: item.caption, placement: placement)
  } else if item.alert {
    let edge = (left: 2pt + warning)
    block(width: 100%, inset: 7pt, fill: warning.lighten(92%), stroke: edge, sticky: true, item.text)
  } else {
    par(item.text)
  }
}

// The page, and how the blocks of content.json are set. That file holds every sentence.
// Its strings are placed as text and never evaluated.

#let content = json("content.json")
#let muted = luma(95)
#let warning = rgb("#d55e00")

#let style(title, page-label: "1", body) = {
  set document(title: title, date: none)
  set page(paper: "a4", margin: (x: 2.1cm, y: 2.4cm), numbering: page-label)
  set text(font: ("Libertinus Serif", "DejaVu Sans"), size: 10.5pt, lang: "en", region: "gb")
  set par(justify: true, leading: 0.58em, spacing: 0.95em)
  set list(indent: 0.6em, spacing: 0.6em)
  set enum(indent: 0.4em, spacing: 0.6em)
  show heading: set block(above: 1.5em, below: 0.8em)
  show heading: set par(justify: false)
  show heading.where(level: 1): set text(size: 12.5pt)
  show heading.where(level: 2): set text(size: 11pt)
  show figure: set block(above: 1.4em, below: 1.4em)
  // A very long name may break anywhere, or it would run off the page.
  show regex("[^\s\u{200b}]{41,}"): word => word.text.clusters().join(sym.zws)
  body
}

// Symbols are italic, names and units stay whole, and an apostrophe is curled.
#let prose(words) = {
  show regex("\b[rp]\b"): emph
  show regex("/\w/|\d+ (kHz|dB|s)\b"): box
  show regex("\w+/\w+|dysgrade|speechocean"): set text(hyphenate: false)
  words.replace(regex("(\w)'"), found => found.captures.first() + "\u{2019}")
}

#let title-block(title, subtitle) = align(center, {
  set par(justify: false)
  text(size: 17pt, weight: "bold", hyphenate: false, title)
  v(0.1em)
  text(fill: muted, subtitle)
})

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
  set text(size: if wide { 8pt } else { 8.6pt }, number-width: "tabular", hyphenate: false)
  set par(justify: false, leading: 0.4em)
  let sides = data.columns.map(c => (text: left, label: left, number: right, estimate: left).at(c.kind))
  // A title over numbers wraps, to leave the width to the names.
  let title(column) = if column.kind in ("text", "label") { column.title } else if column.kind == "estimate" {
    align(center, column.title)
  } else if column.title.len() > 11 and " " in column.title {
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
      set text(weight: "bold") if index in data.bold and column.kind != "label"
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

// In the paper an exhibit floats; in the supplement it stays where it is.
#let exhibit(item, floating) = {
  let is-table = item.kind == "table"
  let caption = block(width: 100%, sticky: is-table, align(left, {
    set text(size: 8.7pt)
    [*#item.label.* #prose(item.caption)]
  }))
  let body = if is-table {
    caption
    v(-0.3em)
    align(center, result-table(item))
  } else {
    align(center, image("../figures/" + item.name + ".svg"))
    v(-0.5em)
    caption
  }
  if floating {
    let scope = if item.wide { "parent" } else { "column" }
    place(auto, float: true, scope: scope, clearance: 1.4em, block(width: 100%, body))
  } else {
    block(above: 1.5em, below: 1.5em, breakable: is-table and item.rows.len() > 24, body)
  }
}

#let place-blocks(part, floating: false) = {
  for item in part.blocks {
    if item.kind == "heading" {
      heading(level: item.level, [#item.label#h(0.8em)#prose(item.text)])
    } else if item.kind == "bullets" {
      (if item.numbered { enum } else { list })(..item.items.map(prose))
    } else if item.kind in ("table", "picture") {
      exhibit(item, floating)
    } else if item.alert {
      let edge = (left: 2pt + warning)
      block(width: 100%, inset: 7pt, fill: warning.lighten(92%), stroke: edge, sticky: true, item.text)
    } else if item.lead == "" {
      par(prose(item.text))
    } else {
      let stop = if item.lead.ends-with("?") { "" } else { "." }
      par[#strong(prose(item.lead + stop))#h(0.5em)#prose(item.text)]
    }
  }
  if part.references != () {
    heading[References]
    set text(size: 8.7pt)
    set par(justify: false)
    enum(numbering: "[1]", indent: 0pt, ..part.references)
    part.note
  }
}

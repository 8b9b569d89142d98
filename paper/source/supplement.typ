#import "layout.typ": content, place-blocks, style, title-block

#show: style.with("Supplement: " + content.title, page-label: (page, ..) => [S#page])

#title-block([Supplement], content.title)
#v(1em)
#outline(title: none, depth: 1)

#place-blocks(content.supplement)

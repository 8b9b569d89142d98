#import "layout.typ": content, place-blocks, style, title-block

#show: style.with("Supplement: " + content.title, page-label: (page, ..) => [S#page])

#title-block([Supplement], content.title)
#outline(title: none)

#place-blocks(content.supplement)

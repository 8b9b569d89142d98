import random
import re
from xml.etree import ElementTree

import matplotlib

from dysgrade.paper.figures.style import as_svg, label
from dysgrade.paper.tables.formats import as_frame, as_latex
from dysgrade.paper.text.document import Column, Table
from dysgrade.paper.text.wording import (
    Number,
    count,
    listed,
    number,
    one_line,
    percent,
    with_interval,
)

SPECIALS = "\\{}$&#^_%~[]*<>|\n\t\x01\"'=ab 語"


def odd_texts(how_many):
    rng = random.Random(0)
    return ["".join(rng.choices(SPECIALS, k=12)) for _ in range(how_many)]


def test_numbers():
    assert number(-0.0001, signed=True) == "0.000"
    assert number(None) == number(float("nan")) == "\N{EN DASH}"
    assert [count(11475), count(2.0), count(2.26)] == ["11,475", "2", "2.3"]
    difference = one_line(with_interval(0.1, [-0.2, 0.4], signed=True))
    assert difference == "+0.100 [\N{MINUS SIGN}0.200, 0.400]"
    assert with_interval(0.1, [None, None]) == "0.100"


def test_a_percentage_never_rounds_to_all_or_none():
    assert list(map(percent, (0, 0.004, 0.5, 0.996, 1))) == [
        "0%",
        "under 1%",
        "50%",
        "over 99%",
        "100%",
    ]


def test_lists():
    assert [listed([]), listed(["a", ""]), listed("abc", "or")] == ["", "a", "a, b or c"]
    assert listed(["age and sex", "noise"], "or") == "age and sex, or noise"


def test_a_table_is_printed_for_readers_and_saved_for_programs():
    columns = [Column("Model", "label"), Column("r", "estimate", "Per speaker"), Column("Unused")]
    rows = [
        ["a", Number(0.43512, (-0.23, 0.66)), ""],
        ["b", Number(None), ""],
        ["a", Number(0), ""],
    ]
    table = Table("t", "", columns, rows, bold=[1, 2]).pruned()
    assert [[one_line(cell) for cell in row] for row in table.printed()] == [
        ["a", "0.435 [\N{MINUS SIGN}0.23, 0.66]"],
        ["", "0.000"],
    ]
    assert table.bold == [1]
    assert as_frame(table).to_csv(index=False).splitlines() == [
        'Model,Per speaker: r,"Per speaker: r, low","Per speaker: r, high"',
        "a,0.43512,-0.23,0.66",
        "a,0.0,,",
    ]


def test_a_latex_table():
    columns = [Column("Model", "text"), Column("A", group="Ours"), Column("B", group="Ours")]
    lines = as_latex(Table("t", "50% done", columns, [["a_b", "1", "2"]], bold=[0])).splitlines()
    assert lines[1] == r"\caption{50\% done}"
    assert lines[4:11] == [
        r"\begin{tabular}{lrr}",
        r"\toprule",
        r"\multicolumn{1}{c}{} & \multicolumn{2}{c}{Ours} \\",
        r"\cmidrule(lr){2-3}",
        r"Model & A & B \\",
        r"\midrule",
        r"\textbf{a\_b} & \textbf{1} & \textbf{2} \\",
    ]


def test_no_text_leaves_a_latex_special_bare():
    texts = odd_texts(200)
    lines = as_latex(Table("t", "", [Column("", "text")], [[text] for text in texts])).split("\n")
    rows = lines[lines.index(r"\midrule") + 1 : lines.index(r"\bottomrule")]
    assert len(rows) == len(texts)
    escaped = r"\\[&%$#_{}]|\\text(backslash|asciitilde|asciicircum|less|greater|bar)\{\}|\{[][*]\}"
    for row in rows:
        assert set(re.sub(escaped, "", row.removesuffix(r" \\"))) <= set("\"'=ab 語")


def test_a_figure_keeps_text_and_ignores_the_users_matplotlib_settings():
    texts = [label(f"x{text}x") for text in odd_texts(20)]

    def draw(figure):
        figure.subplots().plot([0, 1])
        for text in texts:
            figure.text(0.5, 0.5, text)

    svg = as_svg(draw, 1)
    assert set(texts) <= {node.text for node in ElementTree.fromstring(svg).iterfind(".//{*}text")}
    with matplotlib.rc_context({"axes.grid": True, "text.usetex": True}):
        assert as_svg(draw, 1) == svg

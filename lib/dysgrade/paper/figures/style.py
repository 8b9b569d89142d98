"""The one style of every figure, and figures as byte-stable SVG."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib.style
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from dysgrade.paper.text.document import SYNTHETIC
from dysgrade.paper.text.wording import one_line

PAGE_WIDTH = 6.6  # inches of text on the paper's page
COLUMN_WIDTH = 3.2
LONGEST_LABEL = 24  # characters; a longer one would squeeze out its axes
# Okabe and Ito's colours, which readers with any colour vision can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = COLOURS = (
    "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9",
)  # fmt: skip
INK, GREY, FAINT = "#222222", "#777777", "#e4e4e4"
SHADES = LinearSegmentedColormap.from_list("shades", ["#ffffff", SKY, BLUE, "#003c5f"])
STYLE: dict[Any, Any] = {
    "font.size": 7.5,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "text.color": INK,
    "text.parse_math": False,  # a dollar sign in a user's text is a dollar sign
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "grid.color": FAINT,
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "svg.fonttype": "none",  # text stays text: small, searchable and editable
    "svg.hashsalt": "dysgrade",  # element IDs are otherwise random
    **{
        f"{axis}.{key}": value
        for axis in ("xtick", "ytick")
        for key, value in {
            "color": GREY, "labelcolor": INK, "labelsize": 7, "major.width": 0.6, "major.size": 2.5,
        }.items()
    },
}  # fmt: skip


def as_svg(
    draw: Callable[[Figure], None],
    height: float,
    synthetic: bool = False,
    width: float = PAGE_WIDTH,
) -> bytes:
    """Have `draw` fill a figure of this size in inches, whatever the user's matplotlibrc says."""
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        # The viewer draws the text, in whichever of its fonts has the glyph.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(figsize=(width, height), layout="constrained")
        draw(figure)
        if synthetic:
            figure.suptitle(SYNTHETIC, x=0.995, ha="right", color=RED, size=7, weight="bold")
        buffer = io.BytesIO()
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return buffer.getvalue()


def label(text: str, longest: int = LONGEST_LABEL) -> str:
    """A user's text on one short line."""
    line = one_line(text)
    return line if len(line) <= longest else f"{line[: longest - 1]}\N{HORIZONTAL ELLIPSIS}"

"""What a key covers, on a small package that is written for the purpose."""

from textwrap import dedent

import pytest

from dysgrade.archive.imports import Sources

PACKAGE = {
    "__init__.py": "",
    "measures/__init__.py": "from .shared import scale as scaled\n",
    "measures/shared.py": '''
        """Shared."""
        import numpy as np

        FACTOR, UNUSED = 2, 3
        OFFSET = 1


        def scale(x):
            """Twice x."""
            return np.asarray(x) * FACTOR  # a comment


        def shift(x):
            return x + OFFSET
    ''',
    "measures/heavy.py": """
        import torch

        torch.manual_seed(5)


        class Network:
            def forward(self, x):
                return x * 7
    """,
    "measures/table.csv": "a,b\n",
    "top.py": """
        from pathlib import Path

        import pkg.measures.shared
        from pkg import measures
        from pkg.measures import shared as common


        def by_reexport(x):
            return measures.scaled(x)


        def by_alias(x):
            return common.shift(x)


        def by_full_name(x):
            return pkg.measures.shared.shift(x)


        def by_late_import(x):
            from .measures.heavy import Network

            return Network().forward(x)


        def by_whole_module(name):
            return getattr(common, name)


        def recursive(x):
            return recursive(x - 1) if x else Path()
    """,
    "measures/reading.py": """
        from pathlib import Path


        def table():
            return Path(__file__).with_name("table.csv").read_text()
    """,
}
FUNCTIONS = ["by_reexport", "by_alias", "by_full_name", "by_late_import", "by_whole_module"]


def sources(folder, old="", new=""):
    assert not old or any(old in text for text in PACKAGE.values())
    for name, text in PACKAGE.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text.replace(old, new) if old else text))
    return Sources({"pkg": folder})


@pytest.mark.parametrize(
    ("old", "new", "affected"),
    [
        ("# a comment", "# another", set()),
        ("Twice x.", "Double.", set()),
        ('"""Shared."""', "", set()),
        ("x + OFFSET", "(x  +  OFFSET)", set()),
        ("* FACTOR", "* FACTOR * 2", {"by_reexport", "by_whole_module"}),
        ("= 2, 3", "= 2.0, 3", {"by_reexport", "by_whole_module"}),
        ("OFFSET = 1", "OFFSET = True", {"by_alias", "by_full_name", "by_whole_module"}),
        ("scale as scaled", "shift as scaled", {"by_reexport"}),
        ("x * 7", "x * 8", {"by_late_import"}),
        ("manual_seed(5)", "manual_seed(6)", {"by_late_import"}),
        ("import numpy as np", "import cupy as np", {"by_reexport", "by_whole_module"}),
    ],
)
def test_an_edit_reaches_just_what_depends_on_it(tmp_path, old, new, affected):
    before, after = sources(tmp_path / "a"), sources(tmp_path / "b", old, new)
    names = {name: [f"pkg.top.{name}"] for name in FUNCTIONS}
    assert {n for n, full in names.items() if before.reach(full) != after.reach(full)} == affected


def test_an_import_that_is_pointed_elsewhere_counts_even_if_both_targets_were_reached(tmp_path):
    both = "from .shared import scale as a, shift as b\ndef scaled(x): return a(b(x))\n"
    old = "from .shared import scale as scaled\n"
    first = sources(tmp_path / "a", old, both)
    second = sources(tmp_path / "b", old, both.replace("as a, shift as b", "as b, shift as a"))
    assert first.reach(["pkg.top.by_reexport"]) != second.reach(["pkg.top.by_reexport"])


def test_libraries_and_data_files_are_found_and_the_standard_library_is_not(tmp_path):
    found = sources(tmp_path)
    assert found.reach(["pkg.top.by_reexport"]).libraries == {"numpy"}
    assert found.reach(["pkg.top.by_late_import"]).libraries == {"torch"}
    assert found.reach(["pkg.top.recursive"]).libraries == set()
    assert found.reach(["pkg.measures.reading.table"]).files == {tmp_path / "measures/table.csv"}


@pytest.mark.parametrize("name", ["pkg.top.gone", "pkg.gone.function", "numpy.sum"])
def test_a_name_that_is_not_in_the_package_is_refused(tmp_path, name):
    with pytest.raises(LookupError):
        sources(tmp_path).reach([name])

"""The shape of the source. `lint-imports` checks its layers."""

from collections import Counter

from dysgrade.archive.keys import PACKAGE, STAGES

MOST_MODULES = 12


def test_the_stages_are_the_nine_scripts_alone():
    names = sorted(path.name for path in STAGES.iterdir() if path.name != "__pycache__")
    assert [name[:3] for name in names] == [f"{number:02}_" for number in range(1, 10)]


def test_no_folder_is_crowded():
    counts = Counter(path.parent for path in PACKAGE.rglob("[!_]*.py"))
    assert len(counts) > 20 and max(counts.values()) <= MOST_MODULES, counts.most_common(3)

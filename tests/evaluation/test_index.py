from pathlib import Path

import pytest

from dysgrade.archive.files import write_bytes, write_json
from dysgrade.archive.safekeeping.ownership import fits_in, own_results, set_aside
from dysgrade.archive.stores import write_store
from dysgrade.errors import UserError
from dysgrade.evaluation.index import Entry, index_file, prediction_files, read_index
from dysgrade.models.aaf_lite import fusion
from dysgrade.models.catalogue import METHODS
from dysgrade.models.hyb_dysnet import method as hyb
from dysgrade.models.network.entries import ENTRIES
from dysgrade.models.predictors import PREDICTORS, Site, Warping

RESULTS = Path(__file__).parents[2] / "results"


def write(folder, entries, indexed):
    for entry in entries:
        write_bytes(folder / "predictions" / f"{entry.name}.csv", b"")
    for path, listed in index_file("mine", entries).items() if indexed else ():
        write_json(folder / path, listed)


def test_released_tables_get_the_entries_that_their_models_write_now(tmp_path):
    pair = ("learned", "extra")
    subset = fusion.WHOLE.variant("learned+extra", "Learned + extra", "ablation", pair)
    fixed = METHODS["session_fixed"].entry
    released = ("majority", "session_nested", "fusion", "two_ridge", "corpus_features", "dysgrade")
    entries = [
        *(METHODS[name].entry for name in released),
        *(each.entry for each in PREDICTORS if each not in (Site, Warping)),
        *ENTRIES.values(),
        *(fusion.CHOSEN_SUBSET, fusion.CHOSEN_BRANCH, fusion.WHOLE.permuted()),
        *(subset, subset.without_reference(), fusion.WHOLE.without_reference()),
        *(hyb.WHOLE, hyb.WHOLE.on_official_split(), *map(hyb._without, hyb.PARTS)),
        hyb._without("xgboost").on_official_split(),
        fixed.variant("large_nll_char", "Fixed: large nll_char", "exploratory"),
    ]
    write(tmp_path, entries, indexed=False)
    assert read_index(tmp_path) == {entry.name: entry for entry in entries}


def test_every_committed_table_has_an_entry():
    folders = {path.parent for path in RESULTS.glob("**/predictions")}
    found = {path for folder in folders for path in prediction_files(folder).values()}
    assert found and found == set(RESULTS.glob("**/predictions/*.csv"))


def test_released_tables_open_beside_new_ones_and_a_users_copy_is_no_model(tmp_path):
    new = Entry("fusion_permuted", "A name says nothing")
    write(tmp_path, [new], indexed=True)
    write(tmp_path, [ENTRIES["gated_fusion"], Entry("fusion_copy", "")], indexed=False)
    write_json(tmp_path / "status.json", {"ab6_full_fusion": {"complete": False}})
    assert set(prediction_files(tmp_path)) == {new, ENTRIES["gated_fusion"]}
    assert read_index(tmp_path)["ab6_full_fusion"] == ENTRIES["ab6_full_fusion"]


@pytest.mark.parametrize("text", ["<<<<<<<", '{"name": "a"}', '[{"name": "a"}]', "3"])
def test_a_damaged_index_is_named(tmp_path, text):
    write_bytes(tmp_path / "index" / "mine.json", text.encode())
    with pytest.raises(UserError, match=r"mine\.json is damaged"):
        read_index(tmp_path)


def test_a_new_models_files_are_the_runs_own_without_any_store(tmp_path):
    write(tmp_path, [Entry("toy", "Toy")], indexed=True)
    write(tmp_path / "network", [ENTRIES["gated_fusion"]], indexed=False)
    write_json(tmp_path / "skipped" / "other.json", {"reason": "none"})
    own = set(tmp_path.rglob("*.*"))
    for name in ("predictions/toy_edited.csv", "index/notes.json", "skipped/notes.json"):
        write_bytes(tmp_path / name, b"{}")
    assert set(own_results(tmp_path, tmp_path / "absent")) == own


def test_any_methods_final_fit_is_set_aside_with_its_run(tmp_path):
    write_store(tmp_path / "06_toy.h5", [], {"files": {}, "kept": ["toy/weights.bin"]})
    for name in ("toy/weights.bin", "toy/notes.txt", "hyb_dysnet/released.json"):
        write_bytes(tmp_path / name, b"")
    moved = set_aside(tmp_path / "results", tmp_path) / ".stores"
    assert fits_in(moved) == [moved / "hyb_dysnet", moved / "toy" / "weights.bin"]
    assert [path.name for path in (tmp_path / "toy").iterdir()] == ["notes.txt"]

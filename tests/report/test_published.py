import pandas as pd
import pytest
from made_up_predictions import from_confusion
from made_up_results import write_run

from dysgrade.report.document import UNDEFINED, Table
from dysgrade.report.export import as_frame
from dysgrade.report.published import against_published, published_claims
from dysgrade.report.results import load_results

TWELVE_OF_FIFTEEN = [[3, 1, 0, 0], [1, 1, 1, 0], [0, 0, 3, 0], [0, 0, 0, 5]]


def compared(tmp_path, predictions, **corpus):
    folder = write_run(tmp_path, "trial", predictions, **{"published": "aaf", **corpus})
    blocks = against_published(load_results(folder, tmp_path / "absent.json"))
    return {b.name: as_frame(b).set_index("Model") for b in blocks if isinstance(b, Table)}


def test_ours_the_published_figure_and_the_difference(tmp_path):
    tables = compared(tmp_path, {"session_nested": from_confusion(TWELVE_OF_FIFTEEN)})
    table = tables["published-speaker"]
    assert table.loc["AAF-Lite, session model"].iloc[:3].to_dict() == {
        "Accuracy: Ours": "0.800",
        "Accuracy: Published": "0.867",
        "Accuracy: Diff.": "\N{MINUS SIGN}0.067",
    }
    assert table.loc["Fixed: base exact"].tolist()[:3] == [UNDEFINED, "0.733", UNDEFINED]


def test_part_of_the_corpus_gets_no_difference(tmp_path):
    tables = compared(tmp_path, {"session_nested": from_confusion(TWELVE_OF_FIFTEEN).iloc[1:]})
    row = tables["published-speaker"].loc["AAF-Lite, session model"]
    assert row.tolist()[:3] == ["0.786", "0.867", UNDEFINED]


def test_counts_of_speakers_are_compared_with_speaker_rows(tmp_path):
    speakers = from_confusion(TWELVE_OF_FIFTEEN)
    utterances = pd.concat([speakers.assign(level="utterance", decision=3)] * 765)
    tables = compared(tmp_path, {"fusion": pd.concat([speakers, utterances])})
    assert tables["published-utterance"].loc["AAF-Lite, fusion"].iloc[0] == "0.333"
    row = tables["published-utterance-more"].loc["AAF-Lite, fusion"]
    assert row.tolist()[-6:] == ["12", "7", "+5", "12", "8", "+4"]


@pytest.mark.parametrize("corpus", [{"synthetic": True}, {"smoke": True}, {"published": ""}])
def test_what_cannot_replicate_is_not_compared(tmp_path, corpus):
    assert not compared(tmp_path, {"session_nested": from_confusion(TWELVE_OF_FIFTEEN)}, **corpus)


def test_published_figures_are_marked_and_carry_their_caveats():
    table = as_frame(published_claims()).set_index("Published: Macro-F1")
    assert "337-feature" in table.loc["0.3656", "Model"]
    assert "unconfirmed" in table.loc["0.69", "Model"]

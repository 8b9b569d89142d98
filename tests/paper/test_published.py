import pandas as pd
import pytest

from dysgrade.paper.results import load_results
from dysgrade.paper.tables.formats import as_frame
from dysgrade.paper.tables.published import against_published, published_claims
from made_up_predictions import from_confusion
from made_up_results import write_run

TWELVE_OF_FIFTEEN = [[3, 1, 0, 0], [1, 1, 1, 0], [0, 0, 3, 0], [0, 0, 0, 5]]


def compared(tmp_path, predictions, **corpus):
    folder = write_run(tmp_path, "trial", predictions, **{"published": "aaf", **corpus})
    tables = against_published(load_results(folder, tmp_path / "absent.json"))
    return {table.name: as_frame(table).set_index("Model") for table in tables if table.rows}


def test_ours_the_published_figure_and_the_difference(tmp_path):
    tables = compared(tmp_path, {"session_nested": from_confusion(TWELVE_OF_FIFTEEN)})
    assert tables["published-speaker"].iloc[:, :3].to_dict("index") == {
        "AAF-Lite, session model": {
            "Accuracy: Ours": 0.8,
            "Accuracy: Published": 0.867,
            "Accuracy: Diff.": -0.067,
        }
    }


def test_counts_of_speakers_are_compared_with_speaker_rows(tmp_path):
    speakers = from_confusion(TWELVE_OF_FIFTEEN)
    utterances = pd.concat([speakers.assign(level="utterance", decision=3)] * 765)
    tables = compared(tmp_path, {"fusion": pd.concat([speakers, utterances])})
    assert tables["published-utterance"].loc["AAF-Lite, fusion"].iloc[0] == 0.333333
    row = tables["published-utterance-more"].loc["AAF-Lite, fusion"]
    assert row.tolist()[-6:] == [12, 7, 5, 12, 8, 4]


@pytest.mark.parametrize("corpus", [{"synthetic": True}, {"smoke": True}, {"published": ""}])
def test_what_cannot_replicate_is_not_compared(tmp_path, corpus):
    assert not compared(tmp_path, {"session_nested": from_confusion(TWELVE_OF_FIFTEEN)}, **corpus)


def test_published_figures_are_marked_and_carry_their_caveats():
    table = as_frame(published_claims({"hyb_dysnet"}))
    assert "337-feature" in table.set_index("Published, per utterance: Macro-F1").Model[0.3656]
    assert "unconfirmed" in table.set_index("Published, per speaker: Macro-F1").Model[0.69]

import pandas as pd
import pytest

from dysgrade.paper.document import UNDEFINED, Table
from dysgrade.paper.results import load_results
from dysgrade.paper.tables.formats import as_frame
from dysgrade.paper.tables.published import against_published, published_claims
from made_up_predictions import from_confusion
from made_up_results import write_run

TWELVE_OF_FIFTEEN = [[3, 1, 0, 0], [1, 1, 1, 0], [0, 0, 3, 0], [0, 0, 0, 5]]


def blocks_of(tmp_path, predictions, **corpus):
    folder = write_run(tmp_path, "trial", predictions, **{"published": "aaf", **corpus})
    return list(against_published(load_results(folder, tmp_path / "absent.json")))


def compared(*arguments, **corpus):
    tables = [block for block in blocks_of(*arguments, **corpus) if isinstance(block, Table)]
    return {table.name: as_frame(table).set_index("Model") for table in tables}


def test_ours_the_published_figure_and_the_difference(tmp_path):
    tables = compared(tmp_path, {"session_nested": from_confusion(TWELVE_OF_FIFTEEN)})
    table = tables["published-speaker"]
    assert table.loc["AAF-Lite, session model"].iloc[:3].to_dict() == {
        "Accuracy: Ours": "0.800",
        "Accuracy: Published": "0.867",
        "Accuracy: Diff.": "\N{MINUS SIGN}0.067",
    }
    assert table.loc["Fixed: base exact"].tolist()[:3] == [UNDEFINED, "0.733", UNDEFINED]


def test_part_of_the_corpus_is_not_called_a_replication(tmp_path):
    speakers = from_confusion(TWELVE_OF_FIFTEEN)
    whole, part = (blocks_of(tmp_path, {"session_nested": speakers.iloc[n:]}) for n in (0, 1))
    assert whole[1].text == ""
    assert "not a replication: the run tests 14 speakers where the original has 15" in part[1].text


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
    table = as_frame(published_claims())
    assert "337-feature" in table.set_index("Published, per utterance: Macro-F1").Model["0.3656"]
    assert "unconfirmed" in table.set_index("Published, per speaker: Macro-F1").Model["0.69"]

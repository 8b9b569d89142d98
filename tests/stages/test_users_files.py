"""Files as people save them, through a whole run."""

import numpy as np
import openpyxl
import pytest
import soundfile
import soxr

from dysgrade.archive.files import read_csv
from dysgrade.archive.stores import read_store


def typed_in_a_clinic(table):
    """A title, empty rows, other letter case, stray spaces and Windows paths."""
    table = table.assign(path=table.path.str.replace("/", "\\"), label=table.label.str.upper())
    rows = [[f" {cell} " for cell in row] for row in table.to_numpy()]
    return [["Spring visits"], [], [name.title() for name in table], *rows[:4], [], *rows[4:], []]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_an_untidy_manifest_gives_the_clean_ones_results(project, suffix):
    expected, rows = project.contents(), typed_in_a_clinic(project.table())
    untidy = project.manifest.with_name(f"Patients é{suffix}")
    if suffix == ".csv":
        untidy.write_text("\r\n".join(map(";".join, rows)), encoding="utf-8-sig")
    else:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(untidy)
    assert project.run("--data", untidy) == 0  # the guard sees the same corpus
    assert project.contents() == expected


def test_two_labels_for_one_speaker_are_named(project, capsys):
    table = project.table()
    table.loc[row := table.index[table.label == "Low"][0], "label"] = "High"
    table.to_csv(project.manifest, index=False)
    assert project.run() == 1
    message = capsys.readouterr().err
    assert table.speaker[row] in message and "Low" in message and "High" in message


def test_odd_recordings_and_prompts_are_graded_or_excluded_with_a_reason(project):
    table, folder = project.table(), project.manifest.parent
    rows = table.index[table.control == "0"][::2]
    forms = {
        "at 8 kHz": lambda x: (soxr.resample(x, 16_000, 8000), 8000, "PCM_16"),
        "at 96 kHz": lambda x: (soxr.resample(x, 16_000, 96_000), 96_000, "PCM_24"),
        "dead chännel": lambda x: (np.column_stack([0 * x, x]), 16_000, "FLOAT"),
        "very quiet": lambda x: (x / 300, 16_000, "FLOAT"),
        "clipped": lambda x: (np.clip(40 * x, -1, 1), 16_000, "PCM_16"),
        "many letters": lambda x: (x[4000:6000], 16_000, "PCM_16"),
        "symbols": lambda x: (x, 16_000, "PCM_16"),
        "20 ms": lambda x: (x[4000:4320], 16_000, "PCM_16"),
        "NaN": lambda x: (np.append(x, np.nan), 16_000, "FLOAT"),
    }
    for row, (name, form) in zip(rows, forms.items(), strict=False):
        soundfile.write(folder / f"{name}.WAV", *form(soundfile.read(folder / table.path[row])[0]))
        table.loc[row, "path"] = f"{name}.WAV"
    table.loc[table.path == "many letters.WAV", "text"] = "far more letters than frames"
    table.loc[table.path == "symbols.WAV", "text"] = "你好 ♪"
    table.to_csv(project.manifest, index=False)
    assert project.run("--refreeze") == 0

    reasons = read_csv(project.results / "exclusions.csv").set_index("path").reason
    assert reasons.str.partition(":")[0].to_dict() == {
        "20 ms.WAV": "too short",
        "NaN.WAV": "damaged",
    }
    for model in ("fusion", "dysgrade"):
        graded = read_csv(project.results / "predictions" / f"{model}.csv")
        assert set(forms) - set(graded.recording.str.partition("/")[2]) == {"20 ms", "NaN"}
        np.testing.assert_allclose(graded.filter(regex=r"^p\d").sum(axis=1), 1, atol=1e-5)
    shards = project.folder.glob("stores/shards/speech/*.h5")
    assert sum(row["clipped"] > 0.1 for shard in shards for row in read_store(shard)) == 1

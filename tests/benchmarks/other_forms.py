"""What a model would make of a form of speech that it was not trained on. See docs/assess.md.

python -m benchmarks.other_forms DATA
"""

import argparse
from pathlib import Path

import pandas as pd

from benchmarks.case import word_table
from benchmarks.record import ROOT
from dysgrade import assess_files, load_model

SPEAKERS = 8


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data.absolute()
    voices = pd.read_csv(data / "pvqd/manifest.csv").dropna(subset="text")
    healthy = voices.nsmallest(SPEAKERS, "score")
    forms = {
        "sentences": healthy.assign(path=[data / "pvqd" / path for path in healthy.path]),
        "single words": word_table(data, SPEAKERS),
    }
    for run in ("speechocean", "demo-words"):
        model = load_model(ROOT / "results" / run)
        unaware = model.trained_on.model_copy(update={"connected_share": None})
        model = model.model_copy(update={"trained_on": unaware})
        for form, rows in forms.items():
            found = assess_files(rows[["path", "speaker", "text"]], model).speakers
            grades = found.grade.value_counts().to_dict()
            print(f"{run}, {form}: mean score {found.score.mean():.1f}, {grades}", flush=True)


if __name__ == "__main__":
    main()

"""Stage 5: set each recording against the controls who say the same prompt.

Each of AAF-Lite's branches becomes z-scores about the controls' mean for that prompt, followed by
their root mean square. The encoder's frames give a warping distance, which is a baseline.
"""

import pandas as pd

from dysgrade.archive.products import Products
from dysgrade.features.prompted.reference import referenced
from dysgrade.models.aaf_lite.branches import branch_inputs, raw_branches
from dysgrade.pipeline.attempts import attempts_step, stored_attempts
from dysgrade.pipeline.inputs import data_of, reference_step
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.warping import warping_distances


def main(run: Run) -> None:
    reference_step(run).update(
        relative_to_controls, reads=branch_inputs(run.speech), after=[attempts_step(run)]
    )


def relative_to_controls(run: Run) -> Products:
    attempts = stored_attempts(run)
    recordings = attempts.dataset.recordings
    keys = recordings.speaker
    # A control is a person, however many visits they have.
    recordings = recordings.assign(
        speaker=keys.map(run.dataset.people), control=keys.map(run.dataset.speakers.control)
    )
    if reason := run.speech.why_no_reference or why_no_reference(recordings):
        print(f"  No control reference: {reason}.")
        return Products({"reference.json": {"used": False, "reason": reason}})

    prompts, control = recordings.prompt.to_numpy(), recordings.control.to_numpy()
    matrices = {"warping": warping_distances(attempts, recordings)}
    distances = pd.DataFrame({"dtw": matrices["warping"]})
    for branch, variants in raw_branches(data_of(run, branch_inputs(run.speech))).items():
        for variant, features in variants.items():
            matrices[f"{branch}.{variant}"] = z = referenced(features(), prompts, control)
            distances[f"distance_{branch}"] = z[:, -1]  # the last variant's stands for the branch
    means = run.dataset.named(distances.groupby(keys).mean().reset_index())
    return Products(
        {"reference.json": {"used": True, "reason": ""}, "reference.csv": means}, [matrices]
    )


def why_no_reference(recordings: pd.DataFrame) -> str:
    controls, others = recordings[recordings.control], recordings[~recordings.control]
    if controls.empty:
        return "the corpus has no controls"
    # With one control to a prompt, the spread about that prompt's mean is zero.
    sayers = controls.groupby("prompt").speaker.nunique()
    if not others.prompt.isin(sayers.index[sayers > 1]).any():
        return "no prompt of the other speakers is said by two controls"
    return ""

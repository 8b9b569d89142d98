"""Stage 4: one pass of each encoder, the scores against the prompt, and each take's attempt.

The pass gives the statistics of the hidden states and the letters' posteriors together. These show
where in a recording the attempt lies. A take that is trimmed is measured again, and one with no
attempt is left out. Both are listed, as is a recording that a recogniser cannot score. Last,
some takes are measured again through simulated rooms and noise, for training and for the audit.
"""

import pandas as pd

from dysgrade.archive.files import read_csv
from dysgrade.archive.products import Products
from dysgrade.errors import some
from dysgrade.pipeline.attempts import LISTED, attempts_step, find_attempts, stored_attempts
from dysgrade.pipeline.copies import DegradedTakes
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.steps import Step


def main(run: Run) -> None:
    speech, attempts = run.speech, attempts_step(run)
    passes = map(speech.encoder_pass, run.study.encoders)
    recognisers = list(speech.recognisers.values())
    for feature_set in (*passes, *recognisers, *speech.attempt_inputs):
        run.shards.compute(feature_set)
    attempts.update(find_attempts, reads=speech.attempt_inputs, settings=run.vouches_for_language)
    report_losses(run)
    stored_attempts(run).measure_trimmed()
    DegradedTakes(stored_attempts(run)).compute()
    if recognisers:
        Step(run, 4, "encoder").update(speaker_means, reads=recognisers, after=[attempts])


def report_losses(run: Run) -> None:
    if counts := read_csv(run.results / LISTED).outcome.value_counts().to_dict():
        print(f"  {LISTED} lists {', '.join(f'{n} {word}' for word, n in counts.items())}.")
    remaining = stored_attempts(run).dataset.recordings.speaker
    if lost := sorted(set(run.dataset.recordings.speaker) - set(remaining)):
        print(f"  Every take was left out, so no grade: {some(lost)}.")


def speaker_means(run: Run) -> Products:
    attempts, means, reasons = stored_attempts(run), [], {}
    for name, recogniser in run.speech.recognisers.items():
        columns = list(run.speech.declared_scores(name).columns)
        scores = pd.DataFrame(attempts.read(recogniser, [*columns, "reason"]))
        unscored = scores.pop("reason")
        for reason, count in unscored[unscored != ""].value_counts().items():
            print(f"  {name}: no recogniser scores for {count} recordings: {reason}")
        reasons[name] = unscored[0] if (unscored != "").all() else ""
        scores = scores[columns].assign(unscored=unscored != "")
        means.append(
            scores.groupby(attempts.dataset.recordings.speaker).mean().add_prefix(f"{name}_")
        )
    table = run.dataset.named(pd.concat(means, axis=1).reset_index())
    return Products({"recogniser.json": reasons, "recogniser.csv": table})

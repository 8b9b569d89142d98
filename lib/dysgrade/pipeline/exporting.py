"""`dysgrade export`: a run's features by name, from its stores alone."""

from pathlib import Path

import pandas as pd

from dysgrade.archive.files import read_json, write_csv, write_json
from dysgrade.archive.parallel import Workers
from dysgrade.archive.safekeeping import usage
from dysgrade.archive.safekeeping.outputs import check_outputs, private_outputs
from dysgrade.errors import UserError
from dysgrade.features.encoders.checkpoints import Checkpoint
from dysgrade.features.kinds import KINDS
from dysgrade.features.named_values import named_features, named_states
from dysgrade.pipeline.attempts import STAGE, attempts_step, last_attempts
from dysgrade.pipeline.finished import frozen_run
from dysgrade.pipeline.inputs import stored_dataset
from dysgrade.pipeline.run import Request, Run
from dysgrade.pipeline.shards import not_ready
from dysgrade.studies.settings import Study

FEATURES, STATES = "features.csv", "states.parquet"


def export_features(run: str, to: str | Path, out: str | Path = ".") -> list[Path]:
    """Write features.csv and, with an encoder, states.parquet into `to`, and give their paths.

    Each has a row for every recording of the run, which is empty for a take that was left out.
    """
    to, out = Path(to).expanduser(), Path(out).expanduser().absolute()
    frozen_run(out, run)
    check_outputs(to, [FEATURES, STATES], option="--to")
    with usage.running(out / "stores", run):
        stored = _stored_run(out, run)
        attempts, dataset = last_attempts(stored), stored.dataset
        ids = dataset.named(dataset.recordings)[["recording", "speaker", "visit"]]

        def by_recording(table: pd.DataFrame) -> pd.DataFrame:
            table = table.set_axis(attempts.recordings.recording).reindex(ids.recording)
            return table.reset_index(drop=True)

        features = by_recording(named_features(stored.speech, attempts.recordings, attempts.read))
        states = list(map(by_recording, named_states(stored.speech, attempts.read)))
    with private_outputs(to, [FEATURES, STATES]) as draft:
        write_csv(draft / FEATURES, pd.concat([ids, features], axis=1))
        if states:
            whole = pd.concat([ids, *states], axis=1)
            whole.to_parquet(draft / STATES, index=False, use_dictionary=False)
    return [to / FEATURES, *[to / STATES] * bool(states)]


def remember_study(run: Run) -> None:
    """So that the run's name is enough to find its shards, whatever file and options made it."""
    checkpoints = {
        name: [each.source, str(each.folder), each.revision]
        for name, each in run.speech.checkpoints.items()
    }
    study = run.study.model_dump(mode="json")
    write_json(run.stores / usage.STUDY, {"study": study, "checkpoints": checkpoints})


def _stored_run(out: Path, name: str) -> Run:
    try:
        record = read_json(out / "stores" / "runs" / name / usage.STUDY)
        study = Study.model_validate(record["study"])
    except FileNotFoundError, ValueError:
        raise UserError(
            f"{out / 'stores'} holds no features of '{name}' from this version. Run its study, "
            f"at least up to stage {STAGE}."
        ) from None
    dataset = stored_dataset(
        Request(study, out, name=name.removesuffix("-smoke" * study.folds.smoke))
    )
    checkpoints = {n: Checkpoint(s, Path(f), r) for n, (s, f, r) in record["checkpoints"].items()}
    speech = KINDS[study.speech](study, checkpoints, bool(dataset.speakers.control.any()))
    run = Run(name, study, out, Workers(), dataset, speech)
    for feature_set in (*speech.feature_sets, *speech.attempt_inputs):
        run.shards.require(feature_set)
    if not attempts_step(run).store.is_file():
        raise not_ready(name, STAGE)
    return run

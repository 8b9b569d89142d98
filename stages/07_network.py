"""Stage 7: the gated-fusion network and its ablations. It runs only when asked for.

Each fold of the first repeat is trained, with a few of its training speakers kept for validation.
Training resumes where it stopped, and a model gets predictions once all of its folds are done.
"""

from dysgrade.errors import UserError, some
from dysgrade.pipeline.attempts import stored_attempts
from dysgrade.pipeline.inputs import stored_folding
from dysgrade.pipeline.network.plan import make_plan
from dysgrade.pipeline.network.results import write_results
from dysgrade.pipeline.run import Run


def main(run: Run) -> None:
    if not (inputs := run.speech.network_inputs):
        print("  No network: it needs prompts, a wav2vec 2.0 encoder, and the acoustics' tracks.")
        return
    plan, failures = make_plan(stored_attempts(run), *inputs, stored_folding(run).repeats[0]), []
    if any(plan.waiting(model) for model in run.study.network.models):
        from dysgrade.pipeline.network.training import train

        failures = train(plan)
    for model, status in write_results(plan).items():
        done = f"{status['folds_done']} of {status['folds']} folds, {status['steps']} steps"
        print(f"  {model}: {'complete' if status['complete'] else 'INCOMPLETE'} ({done})")
    print("  Stage 8 compares a complete network with the other models.")
    if failures:
        raise UserError(
            f"The network is incomplete: {some(failures)}. Finished folds are kept. After running "
            "out of memory, the same command goes on with smaller batches. After divergence, "
            "lower network.head_rate and network.lora_rate."
        )

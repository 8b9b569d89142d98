"""Stage 7: the gated-fusion network and its ablations. It runs only when asked for."""

from dysgrade.errors import UserError, some
from dysgrade.pipeline.network.plan import make_plan
from dysgrade.pipeline.network.results import write_results
from dysgrade.pipeline.run import Run


def main(run: Run) -> None:
    study = run.study
    has_inputs = study.speech == "prompts" and study.encoders and "tracks" in study.acoustics
    if not has_inputs:
        print("  No network: it needs prompted speech, an encoder, and tracks among the acoustics.")
        return
    plan = make_plan(run)
    failures = []
    if any(plan.waiting(model) for model in study.network.models):
        from dysgrade.pipeline.network.training import train

        failures = train(plan)
    for model, status in write_results(plan).items():
        done = f"{status['folds_done']} of {status['folds']} folds, {status['steps']} steps"
        print(f"  {model}: {'complete' if status['complete'] else 'INCOMPLETE'} ({done})")
    if failures:
        raise UserError(
            f"The network is incomplete: {some(failures)}. Finished folds are kept. After running "
            "out of memory, the same command goes on with smaller batches. After divergence, "
            "lower network.head_rate and network.lora_rate."
        )

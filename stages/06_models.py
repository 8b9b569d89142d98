"""Stage 6: every model predicts the speakers whom it has not seen, and is then fitted on all.

The models share the folds of stage 1, so their results can be compared in pairs. Each is a step of
its own, so a change to one refits no other.
"""

from dysgrade.archive.products import Products
from dysgrade.models.catalogue import methods_of
from dysgrade.models.cross_validation import cross_validate
from dysgrade.models.method import Method, Skipped, skipped
from dysgrade.pipeline.attempts import attempts_step
from dysgrade.pipeline.inputs import data_of, folds_step, reference_step, stored_folding
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.steps import Step


def main(run: Run) -> None:
    folds, attempts, reference = folds_step(run), attempts_step(run), reference_step(run)
    for method in methods_of(run.study):
        Step(run, 6, method.entry.name).update(
            held_out_predictions,
            method,
            reads=method.inputs(run.speech),
            after=[folds, attempts, *[reference] * method.reads_reference],
        )


def held_out_predictions(run: Run, method: type[Method]) -> Products:
    try:
        ready = method(data_of(run, method.inputs(run.speech), method.reads_reference))
    except Skipped as reason:
        return Products(skipped(method.entry.name, reason))
    return cross_validate(ready, run.study, stored_folding(run), run.workers)

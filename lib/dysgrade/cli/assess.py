"""`dysgrade assess`: a report on new speakers."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from dysgrade.cli import split
from dysgrade.cli.options import add_device_option, seconds, user_path
from dysgrade.errors import UserError
from dysgrade.features.encoders.devices import using_device

if TYPE_CHECKING:
    from dysgrade.assess.assessor import Assessor
    from dysgrade.assess.report.assessment import Assessment

SUMMARY = "measure new speakers and, given a model, grade them"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("path", type=user_path, help="a manifest, a Kaldi folder or one recording")
    parser.add_argument("--model", type=user_path, help="a run's model.json")
    parser.add_argument("--out", type=user_path, required=True, help="receives the report")
    parser.add_argument("--text", default="", help="what one recording says")
    parser.add_argument("--task", default="", help="one recording's vowel or syllable train")
    parser.add_argument(
        "--protocol", type=user_path, help=f"of a whole visit: {split.PROTOCOL_HELP}"
    )
    parser.add_argument("--start", type=seconds, help="into one recording, such as 65 or 1:05")
    parser.add_argument("--end", type=seconds)
    parser.add_argument("--language", help="of the speech, such as en (default: the model's)")
    parser.add_argument("--checkpoint", help="a local copy of the model's checkpoint")
    add_device_option(parser)


def main(options: Namespace) -> None:
    from dysgrade.archive.safekeeping.outputs import check_outputs
    from dysgrade.assess.assessor import Assessor
    from dysgrade.assess.report.terminal import summary
    from dysgrade.assess.report.writing import OUTPUTS, write_assessment

    check_outputs(options.out, OUTPUTS)  # before the slow part
    given = {name: vars(options)[name] for name in ("text", "task", "start", "end", "language")}
    assessor = Assessor(options.model, checkpoint=options.checkpoint, hold=False)
    with using_device(options.device):
        if options.protocol:
            found = _assess_visits(assessor, options)
        else:
            found = assessor.assess_files(options.path, **given)
    write_assessment(found, options.out)
    print(*summary(found), f"Report: {options.out / 'report.html'}", sep="\n")


def _assess_visits(assessor: Assessor, options: Namespace) -> Assessment:
    from dysgrade.assess.splitting.visit_notes import with_notes_of

    if options.text or options.task:
        raise UserError("A protocol lists the texts and tasks. Leave out --text and --task.")
    visits = split.split(options, assessor.model)
    print(split.correcting(visits))
    found = assessor.assess_files(visits.manifest, language=options.language)
    return with_notes_of(visits, found)

import numpy as np
import torch

from dysgrade.audio.sound import read_sound
from dysgrade.features.encoders.wav2vec2 import standardise
from dysgrade.features.prompted.tracks import segmental_track, suprasegmental_track
from dysgrade.models.network.fitting import Budget, fit_fold
from dysgrade.models.network.inputs import Utterance
from dysgrade.models.network.split import make_split
from dysgrade.models.network.trainer import Fold
from dysgrade.pipeline.network.fold_folder import FoldFolder
from dysgrade.studies.network import VARIANTS, Network
from toy_fold import leave_one_out, toy_cohort


def test_a_fold_of_real_speech_trains_with_a_falling_loss(real_data, backbone, tmp_path):
    """Four speakers of each class, with one second from each of five sentences."""
    folder = real_data / "speechocean"
    scores, owners, paths = (
        dict(line.split() for line in (folder / name).read_text().splitlines())
        for name in ("spk2score", "utt2spk", "wav.scp")
    )
    ranks = np.digitize([float(score) for score in scores.values()], [6.5, 8])
    speakers = np.concatenate([np.array(list(scores))[ranks == rank][:4] for rank in range(3)])
    utterances = []
    for speaker in speakers:
        for name in [name for name, speaker_of in owners.items() if speaker_of == speaker][:5]:
            audio = read_sound(folder / paths[name], 0.7, 1.7).resampled()
            frames = backbone.encoder.front_end(torch.from_numpy(standardise(audio))).numpy()
            tracks = segmental_track(audio), suprasegmental_track(audio)
            utterances.append(Utterance(frames, *tracks))
    cohort = toy_cohort(5, np.repeat(range(3), 4), ("Low", "Mid", "High"))
    settings = Network(batch_size=10, epochs=8, rounds_per_epoch=1, head_rate=1e-3)
    split = make_split(cohort, leave_one_out(cohort), 0, np.arange(60), settings, 42)
    heard = dict(enumerate(utterances))
    with FoldFolder(tmp_path) as journal:
        fold = Fold(VARIANTS["gated_fusion"], settings, backbone, cohort, heard, split)
        fit_fold(fold, journal, Budget())
    losses = [each["ordinal_loss"] for each in journal.progress()["rounds"]]
    assert losses[-1] < 0.8 * losses[0], losses

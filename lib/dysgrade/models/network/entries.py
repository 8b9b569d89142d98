"""The network and its ablations in the index of predictions."""

from dysgrade.evaluation.index import Entry

WHOLE = Entry("gated_fusion", "Gated-fusion network", place=30, phrase="the gated-fusion network")
ABLATIONS = {
    "ab1_wav2vec2_only": "Learned branch alone",
    "ab2_acoustic_only": "Segmental + suprasegmental",
    "ab3_wav2vec2_acoustic_concat": "All branches, no gate",
    "ab4_wav2vec2_segmental": "Learned + segmental",
    "ab5_wav2vec2_suprasegmental": "Learned + suprasegmental",
    "ab6_full_fusion": "All branches, gated",
    "ab7_full_complementarity": "Gated, redundancy penalty",
    "ab8_full_speaker_grl": "Gated, speaker adversary",
}
ENTRIES = {WHOLE.name: WHOLE} | {
    name: Entry(name, title, "ablation", WHOLE.name) for name, title in ABLATIONS.items()
}

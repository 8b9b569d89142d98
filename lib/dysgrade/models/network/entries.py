"""The network and its ablations in the index of predictions."""

from dysgrade.evaluation.index import Entry

WHOLE = Entry("gated_fusion", "Gated-fusion network", place=30, phrase="the gated-fusion network")
ABLATIONS = {
    "ab1_wav2vec2_only": "ab1: learned branch alone",
    "ab2_acoustic_only": "ab2: segmental + suprasegmental",
    "ab3_wav2vec2_acoustic_concat": "ab3: all branches, no gate",
    "ab4_wav2vec2_segmental": "ab4: learned + segmental",
    "ab5_wav2vec2_suprasegmental": "ab5: learned + suprasegmental",
    "ab6_full_fusion": "ab6: all branches, gated",
    "ab7_full_complementarity": "ab7: gated, redundancy penalty",
    "ab8_full_speaker_grl": "ab8: gated, speaker adversary",
}
ENTRIES = {WHOLE.name: WHOLE} | {
    name: Entry(name, title, "ablation", WHOLE.name) for name, title in ABLATIONS.items()
}

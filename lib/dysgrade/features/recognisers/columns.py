"""Names of the columns that several measures and models share."""

ORIGINAL_SCORES = ("exact", "cer", "blank", "nll_char", "nll_frame", "conf")
RECOGNISER_MEASURES = (
    *ORIGINAL_SCORES,
    *("posterior", "margin", "entropy", "substitutions", "deletions", "insertions", "sounds_right"),
)
LAYER_GROUPS = ("early", "middle", "late", "all")

"""What should predict nothing. The audit accounts for each, even where a run cannot test it."""

from dysgrade.evaluation.index import Entry

NON_SPEECH = Entry(
    "nonspeech", "Non-speech parts", "confound", place=None, phrase="the non-speech parts"
)
NOISE = Entry("noise", "Noise level", "confound", place=None, phrase="background noise")
CODEC = Entry("codec", "Codec and rate", "confound", place=None, phrase="codec and sample rate")
AGE_AND_SEX = Entry("age_sex", "Age and sex", "confound", place=10, phrase="age and sex")
SITE = Entry("site", "Site", "confound", place=15, phrase="the site")  # only where there are sites
CONFOUNDS = {entry.name: entry for entry in (NON_SPEECH, NOISE, CODEC, AGE_AND_SEX, SITE)}

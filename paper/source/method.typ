#import "layout.typ": content, place-blocks
#import "sources.typ": source

== Front end

Audio is mixed to mono and resampled to 16 kHz. A recording that is unreadable, empty or silent is
excluded and counted. Silero's voice activity detector gives prompted speech a tight and a wide
span. It discards sustained vowels, so vowels and syllable trains are found by their level. Unless a
study keeps the whole span, only the speaker's attempt is measured: cues, earlier tries and other
sounds are cut, a take with no attempt is left out, and an abandoned one counts as the speaker's
worst. Poor fit to the prompt is never by itself a reason to cut or leave out. The
_segmental_ tracks are MFCCs with their deltas, three formants and the harmonics-to-noise ratio;
the _suprasegmental_ tracks are F0, voicing and intensity. All share one time grid, and an undefined
value is masked.

One pass of a frozen wav2vec 2.0 checkpoint gives the _learned_ features, which are the mean and
deviation of its hidden states, and the _recogniser_ measures, which compare its output with the
prompt. These are the original's exact match, character error rate, blank share, CTC likelihoods
and confidence. We add the prompt's mean posterior along its forced alignment #source("pathbench"),
margin and entropy, rates of each kind of error, and a match that forgives spelling. Unless a study
restores the original's fixed window, these features come from the whole span with no padding, so a
recording's features do not depend on its batch. Where controls say the same prompts, each feature
also has a _control reference_: its z-score against the controls' mean for that prompt. Controls
are never graded. A study that names a Whisper checkpoint gets its states too, and the probability
of each of the prompt's tokens, whose mean is the _fit_. The published systems never use these.

#place-blocks(content.front_end)

== The published systems

*AAF-Lite* #source("aaf") has two models. The _session model_ averages one or two recogniser
measures over a speaker's utterances and applies a Gaussian rule with pooled variances and equal
priors; the inner folds choose the checkpoint and the measures. The _fusion_ fits a logistic
regression to each branch (recogniser, learned, segmental, suprasegmental), after whitened PCA for
the wide ones, and sums their probabilities. The inner folds choose each branch's settings, the
weights and the decoder. A speaker gets the median of the utterances' decisions. We run every
subset of the branches, and let the inner folds pick the best smaller one (_chosen subset_) and
the best single branch (_chosen branch_). Comparing those with the full fusion tests the original's
central claim.

The *gated-fusion network* #source("aaf") joins wav2vec 2.0, adapted with LoRA, to a convolutional
branch for each kind of track. A floored softmax gate weights the three embeddings, and a CORAL
head predicts the ordered class. The loss adds a penalty on redundancy between branches and a
speaker classifier behind a gradient reversal. Training stops early on validation speakers. Unlike
the original, ours keeps padding out of every normalisation, pooling and attention, and starts the
CORAL thresholds from the class priors. Each ablation removes branches, the gate or loss terms.

*Hyb-DysNet* #source("hyb") is built as its authors describe it. Each file gives eGeMAPS
functionals, the mean of the encoder's last layer and spectral descriptors; the list of descriptors
is ours, since theirs is not published. Inside each training fold we oversample with SMOTE,
standardise, keep the best features by ANOVA F, and fit XGBoost, LightGBM and a logistic regression
for a weighted soft vote. A speaker gets the majority of the files' decisions, and a tie goes to the
larger summed probability.

== This archive's model

*dysgrade* is a mean of ridge regressions on standardised features, with one penalty for each block
of columns. It predicts the listeners' score, or the class index where there is none. For prompts,
the blocks are recogniser and timing measures, and heavily penalised hidden states. For vowels and
syllable trains it takes one row per speaker, with the tasks kept apart: clinical measures (jitter,
shimmer, noise, cepstral peak prominence, tremor, voice breaks, formants, the distance between
vowels, and syllable rate and regularity), spectral descriptors, eGeMAPS and hidden states. The inner
folds choose among a few declared candidates by squared error, and rescale the winner to the score:

$ hat(s) = b + bold(w)^top bold(z), quad quad P("class" > k) = sigma(a hat(s) - c_k). $

Where the study has class limits, the cuts $c_k$ lie at them and $a$ follows from the size of the
inner folds' residuals. Otherwise a proportional-odds model is fitted to the inner folds' scores.
The grade is the median class. The same residuals give a conformal 90% interval for the score, which
widens when recordings are few or a task is missing. The model uses only the speaker's own
recordings. Two comparators go with it: the mean of _two ridge models_, on the original's recogniser
measures and on hidden states, and a logistic regression on the _corpus authors' features_, where a corpus has
some.

== Evaluation

Folds are speaker-disjoint and nested: a held-out speaker influences no fit and no choice. Metrics
are computed on the pooled held-out predictions of a repeat, then averaged over repeats. Costly
models may run fewer repeats, and a paired difference uses only those that both models have. Results
per speaker and per utterance never share a column. Macro metrics average over the classes present,
and AUROC is one class against the rest. Pearson's $r$ compares a model's score, or else its
expected class index, with the listeners' score, or else the class index. Where the scores of a fold's
training speakers fall as the classes rise, the index is counted from the other end. A dash marks an undefined
or missing value. A model that learns nothing predicts its training mean, which moves against the
held-out speakers. Its pooled $r$ is then negative, down to $-1$ with leave-one-out, and so a
difference in $r$ from such a baseline overstates the gain. Leave-one-out studies therefore compare
with the confounds by balanced accuracy.

Brackets hold #content.confidence intervals. A share of speakers, such as speaker accuracy, gets the
exact binomial interval. Every other interval is the percentile interval of #content.resamples
resamples of the speakers, each with all of their recordings. A paired difference applies each
resample to both models.

The *audit* runs the same folds on what should not predict the class: the non-speech parts, the
noise level, the codec and sample rate, age and sex, and any site. Each is judged against its own permutation
null, with Holm's correction. One that hardly varies, that few speakers have, or whose best possible
result would not be significant cannot be tested, and is not ruled out. Speaking rate is a fair
baseline and not a fault. So is the _distance from the controls_: that of a recording's encoded frames,
after time warping, from those of controls who say the same prompt. The session model
and dysgrade get a p-value by repeating the whole nested procedure with labels shuffled between
speakers. The fusion and Hyb-DysNet get one permuted run and no p-value.

"""Whether a speaker's weak sounds are those that experts mark.

The criterion, for phones and for classes separately, on the held-out speakers' sounds that occur
at least ten times. A level that misses any part is not shown.

1. Faults correlate at least 0.7 with the experts'.
2. They tell more than the speaker's level and what is hard for everybody. For each sound, both
   are regressed on the speaker's mean fault by the recognisers and by the experts. What is left
   correlates at least 0.3, and its 95 % interval over speakers lies above 0.
3. The experts find more fault with at least 75 % of the sounds that are named weak than with the
   same speaker's sounds on average.

Candidates for a phone's fault, chosen among on the other speakers: one minus its letters' mean
posterior; its word's shortfall from 10, as a share; their mean; their product.
"""

"""The thresholds that change what the diagnostics say, each with its source or reason.

"Judgement" means that the value was not tuned. A limit that only bounds time or memory stands in
the module that uses it.
"""

# --- All tests ---

# How often chance alone may be reported as a finding. Pages and docs call this "95%".
SIGNIFICANCE_LEVEL = 0.05

# --- Advice ---

# Pairs or the log link are advised only if they remove this share of the error. A smaller gain is
# not worth a model that is harder to read. Judgement.
LEAST_GAIN = 0.02
# One pair is named beside its features' shapes only if it alone removes this share. Judgement.
STRONG_PAIR_GAIN = 0.03
# The two links are compared on further splits until this many rows, or groups, have been tested:
# the usual rule of thumb for a t interval.
ENOUGH_TO_COMPARE_LINKS = 30

# --- Scores ---

# The average miss is least for the median. Where guessing the median lowers it by this share
# against guessing the mean, it would punish a right mean, and verdicts use the RMSE. Judgement.
MEDIAN_ADVANTAGE = 0.1
# An interval's expected coverage is reported if it passes the nominal level by this much. A
# smaller excess is not worth the words. Judgement.
LEAST_EXCESS_COVERAGE = 0.01

# --- Better than chance ---

# With fewer cases, or fewer groups that have one, no verdict is given. Judgement.
FEWEST_CASES, FEWEST_GROUPS_WITH_CASES = 10, 5
# With fewer independent cases than this, even a good model often fails the test, so failing it
# means "too few to tell". Judgement.
ENOUGH_CASES = 20
# On pure noise, two rows in different folds each sway the other's prediction. Their product enters
# a statistic twice, which doubles its variance.
CROSS_VALIDATION_VARIANCE = 2

# --- Comparing two models ---

# The fewest effective rows, or groups, for a paired t interval. Errors are skewed, so with fewer
# it would be too narrow. Judgement.
FEWEST_ROWS_TO_COMPARE = 10
# A group's mean error is less skewed than a row's, so among this many rows fewer groups will do.
# Judgement.
FEWEST_GROUPS_TO_COMPARE, ROWS_FOR_FEW_GROUPS = 5, 50

# --- Weak slices ---

# A numeric feature is cut at its deciles, and a slice is a run of neighbouring bins.
SLICE_BINS = 10
# The fewest rows inside a slice, and outside it. The rank test uses a normal approximation, which
# is poor for fewer.
FEWEST_SLICE_ROWS = 10
# A slice's mean error must be this many times that of the other rows, since in a large table even
# a trivial excess is significant. Judgement.
LEAST_ERROR_RATIO = 1.2
# Slices of two features whose rows have a greater Jaccard index are one finding. Judgement.
MOST_SLICE_OVERLAP = 0.8

# --- Calibration ---

# The nominal levels at which intervals are checked: every tenth, and the two that reports use most
# beyond 90%.
COVERAGE_LEVELS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
# A reliability diagram has tenths of the rows by rank of risk, as in Hosmer and Lemeshow (1980),
# or fewer bins if each would have too few rows to show a rate.
RELIABILITY_BINS, FEWEST_BIN_ROWS = 10, 15

# --- Handing rows to a person ---

# Past this share, too few rows are left for their mean error to be steady. Judgement.
MOST_HANDED_OFF = 0.9

# --- The verdict on a batch ---

# Each of a batch's three or four scores is called worse by chance at most this often. Judgement.
BATCH_FALSE_ALARM_RATE = 0.005
# In a large batch any change is beyond chance. To matter, an error must change by this share of
# itself; a coverage or a chance by this much; and a bias by this share of the usual error (RMSE),
# or of a positive target's mean if that is less. Judgement.
LEAST_ERROR_CHANGE, LEAST_SHARE_CHANGE, LEAST_BIAS = 0.15, 0.05, 0.25
# Fewer true values than this, or fewer groups of them, are not scored. Judgement.
FEWEST_BATCH_TARGETS, FEWEST_BATCH_GROUPS = 5, 3
# Errors that run on in time are judged in so many blocks. They are few, since a batch may span
# little more than the errors' memory (Ibragimov and Müller, 2010).
BATCH_TIME_BLOCKS = 4

# --- Edits ---

# Neighbouring places on a curve err together, so it counts as this many separate tests at most.
PLACES_ON_A_CURVE = 5
# An edit is judged by a band no narrower than this share of the shape's median one.
LEAST_BAND_SHARE = 0.5

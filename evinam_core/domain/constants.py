"""The constants that change the domain check's answers, labelled as in ``model/constants.py``."""

# --- Rules for single columns ---

# How far from the training values a value may be, in their standard deviations. Benchmarks.
MARGIN = 0.85
# In seconds. A later date is normal, unless it is a century on, which is a slip in typing the year.
LATEST_DATE = 100 * 365.25 * 86_400
# A gap is real if it is this many standard deviations wide, and would hold this many values at the
# spacing of so many neighbours on each side. Exponential spacings are that long 6 times in a
# million.
NARROWEST_GAP = 0.3
VALUES_IN_A_GAP = 12
GAP_NEIGHBOURS = 8
# Outliers in training make nearby values ordinary only if they are this share of the rows.
# Judgement.
COMMON_OUTLIERS = 0.005
# New labels are expected where this share of the rows had a label of their own, which is the Good-
# Turing estimate of their rate.
OPEN_ENDED_SHARE = 0.05

# --- The score for combinations ---

# How many of a category's commonest levels each model of dependence tells apart. Benchmarks.
LEVELS_IN_COPULA = 12
LEVELS_IN_TREE = 40
# Added to the variances of normal scores. Two near-equal columns may differ by about its root
# before a row is odd. Benchmarks.
RIDGE = 0.004
# A column enters as a mix of its normal score and, by this share, its value. Benchmarks.
VALUE_SHARE = 0.5
# Added to every cell of a two-way table, seen and expected alike: Jeffreys' prior.
PSEUDO_COUNT = 0.5
# The Gaussian mixture needs this many rows, and takes the columns with more than so many values. It
# has a component for every so many rows a dimension, up to a limit, and a few steps of EM.
# Benchmarks.
FEWEST_ROWS_FOR_MIXTURE = 600
FEW_VALUES = 12
ROWS_PER_DIMENSION = 8
MOST_COMPONENTS = 16
EM_STEPS = 8
# Given groups, the null scores come from cross-validation over so many sets of groups. Judgement.
GROUP_FOLDS = 5

# --- Shifts of whole columns ---

# A column has shifted if a chi-square test on this many bins passes at this rate, after
# Bonferroni's correction for the columns, among at least so many rows.
SHIFT_BINS = 8
SHIFT_FALSE_ALARM_RATE = 0.01
FEWEST_ROWS_FOR_SHIFT = 20
# Rows in groups must be worth this many separate ones, or the chi-square approximation fails.
FEWEST_GROUPS_FOR_SHIFT = 10
# In a large table any difference is significant, so the total variation distance must also pass
# this. Judgement.
SMALLEST_SHIFT = 0.1

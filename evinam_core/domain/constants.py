"""The constants that change the domain check's answers, labelled as in ``model/constants.py``."""

# --- Rules for single columns ---

# A surprise below this, that of 1 value in 1,100, is no news. Judgement.
NOTABLE = 7.0
# A tail starts this many values from the end, or this share of them if that is more. Judgement.
TAIL_ROWS, TAIL_SHARE = 4, 0.005
# Equal values at an end of the range are a pile if they are two, and this share of the rows.
PILE_SHARE = 0.003
# A value is clearly beyond the range if it is this many standard deviations outside, and so many
# times the width of the range's last tenth of the values. That adds the third to its surprise.
# Simulations with few rows.
MARGIN, MARGIN_IN_TENTHS, BEYOND = 0.85, 3.0, 8.0
# In seconds. A later date is normal, unless it is this far on, and farther than the training dates
# span. That is most likely a slip in typing the year. Judgement.
LATEST_DATE = 25 * 365.25 * 86_400
# A gap is real if it is this many standard deviations wide, and would hold this many values at the
# spacing of so many neighbours on each side. Exponential spacings are that long 6 times in a
# million.
NARROWEST_GAP = 0.3
VALUES_IN_A_GAP = 12
GAP_NEIGHBOURS = 8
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
# The clusters of k-means: their size, number and steps; and the fewest rows that hide each other.
ROWS_PER_CENTRE, MOST_CENTRES, K_MEANS_STEPS = 10, 256, 4
FEWEST_ROWS_IN_A_CENTRE = 5
# In distances, a normal score counts as at most this. Judgement.
FARTHEST_SCORE = 2.0
# Up to this share of the rows is left out of the fit, if a value is so many standard deviations
# from what the rest of its row suggests. Benchmarks with faults in training.
MOST_TRIMMED, TRIMMED_DEVIATIONS = 0.02, 5.0
# The least that counts as one unit of surprise: of a log ratio, and of a distance as a share of its
# median. Independent columns would otherwise have their noise magnified. Judgement.
LEAST_LOG_RATIO, LEAST_DISTANCE = 0.5, 0.08
# The surprises of cells and distances are multiplied by the first, less the second. Benchmarks.
STEEPNESS, HANDICAP = 1.5, 5.0
# A reason names two columns together only if their correlation is at least this, and beyond chance.
LEAST_CORRELATION = 0.1

# --- The null distribution ---

# The training rows are scored by cross-validation, until so many have been. Judgement.
FOLDS, ENOUGH_NULL_ROWS = 5, 2_000
# Beyond the highest of their scores, p-values fall as a generalised Pareto tail of this index.
TAIL_INDEX = 10.0
# From this many rows on, a p-value counts one more row as being as odd, which keeps the real rate
# near the chosen one. With fewer rows that would let plain faults pass, so it counts less.
ROWS_FOR_A_PROMISE = 200
# Up to this share of them is taken for faulty, if their surprise is so many times the highest that
# their number of rows should have. Judgement.
MOST_FAULTY, FAULTY_SURPRISE = 0.003, 2.0
# Of a smaller sample, in which one such row would excuse every fault, up to so many are.
MOST_FAULTY_AMONG_FEW = 3
# Beside a row's main fault, a reason lists each value and each further clash that would have raised
# a flag by itself at these rates. Judgement.
FAULT_RATE, FURTHER_CLASH_RATE = 0.01, 0.002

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

"""Limits on time and memory. Raising one changes answers by little more than sampling error."""

# --- Rows drawn at random for a part of the fit ---

NOISE_ROWS = 30_000
CALIBRATION_ROWS = 10_000
HURDLE_ROWS = 10_000
LINK_TRIAL_ROWS = 3_000
WHAT_IF_CELLS, FEWEST_WHAT_IF_ROWS, WHAT_IF_ROWS = 10_000_000, 200, 1_000
BAND_ROWS = 50_000
# For the precision matrix in all rounds but the last, and in the last, which gives the bands.
# Each is a number of rows in all, and the number that a thinly populated knot keeps.
PRECISION_ROWS, LAST_PRECISION_ROWS = (20_000, 30), (100_000, 500)
FEATURE_SCREENING_ROWS, FEATURE_SCREENING_BINS = 20_000, 10
PAIR_SEARCH_ROWS = 20_000
PAIR_SEARCH_FEATURES = 80
PAIR_SEARCH_CELLS = 100_000_000
BATCH_ROWS = 6_000
VALIDATION_ROWS = 4_000
KL_ROWS = 1_000
# For the domain check's rules on single columns, and for its models of their dependence.
RULE_ROWS, RULE_CELLS = 50_000, 2_000_000
DOMAIN_ROWS, DOMAIN_CELLS, FEWEST_DOMAIN_ROWS = 6_000, 1_000_000, 1_000

# --- Sizes of dense matrices ---

# Categories beyond these keep one variance for each level, outside the dense covariance.
JOINT_LEVELS, JOINT_LEVELS_EACH = 600, 128
# Categories with equally many levels may pass the first limit together, up to this.
JOINT_LEVELS_TIED = 1_200
# Beyond the first number, curves are mostly straight lines, and only the second number are joint.
MANY_CURVES, JOINT_CURVES = 600, 500
LINK_TRIAL_COEFFICIENTS = 300
CYCLE_KNOTS = 800
COUPLED_COEFFICIENTS = 1_200
# Groups are independent, so beyond these several can be left out as one.
JACKKNIFE_GROUPS, JACKKNIFE_CELLS = 500, 5_000_000
DOMAIN_INDICATORS = 600
# With more columns, the domain check's Gaussian has no indicators for missing numbers.
DOMAIN_MARKED_COLUMNS = 1_000
TREE_EDGES_TRIED = 300
# The map's density has all pairs of up to 25 features. A box takes five bytes in the model file.
DENSITY_PAIRS, DENSITY_BOXES = 300, 30_000
MIXTURE_DIMENSIONS = 100

# An edit keeps the average prediction exactly if the model has its training rows. It keeps them in
# memory up to this many cells. Its profile of them is of so many rows, and the rests of fewer.
CELLS_KEPT_FOR_EDITS, CELLS_KEPT_FOR_PROFILE = 2_000_000, 5_000_000
PROFILE_ROWS, REST_ROWS = 200_000, 5_000

# --- Work ---

# A row's leverage takes a look-up for each pair of terms. This bounds the rows whose left-out
# errors calibrate the intervals.
LEVERAGE_LOOKUPS = 20_000_000
# A round reuses an earlier Gram matrix while no coefficient's precision is off by this share.
PRECISION_DRIFT = 0.25
LBFGS_MEMORY = 8
MONOTONE_PROJECTIONS = 6
# Beyond this many rows, a fit with pairs stops earlier, and all rounds but the last stop this near
# to the mode.
LONG_TABLE, ROUGH_NATS_PER_DF = 50_000, 0.02
# Rows are handled in blocks of about this many cells.
CELLS_PER_BLOCK = 2**18
# Smaller tables are fitted on one thread.
CELLS_FOR_THREADS = 60_000
# A fit waits for the GPU hundreds of times, whatever its size. A table of this many cells takes a
# CPU a second or more, which leaves something to gain. The figure is reasoned, not measured.
CELLS_FOR_GPU = 2_000_000

"""The constants that change a model's answers, each with its source or reason.

"Benchmarks" means that the value was chosen on the ``paper`` and ``mixed`` tables of
docs/benchmarks.md, and "judgement" that it was not tuned. docs/method.md has the references. The
domain check's are in ``domain/constants.py``, and limits on time and memory in ``budgets.py``.
"""

# --- Knots ---

# A gap is wider than this many typical steps between knots. The .01 keeps evenly spaced values off
# the threshold.
GAP_STEPS = 3.01
# How many of a feature's gaps get extra knots, and how many each gets at most. Only at a knot can
# the posterior variance rise. Benchmarks.
GAPS_FILLED = 3
KNOTS_IN_A_GAP = 10
# In standard deviations of the column. A stretch this wide with no rows counts as beyond the range.
# Judgement.
VOID_WIDTH = 30.0
# A regressor's knots grow with the rows, between these limits. Benchmarks; time grows with the
# square of all knots.
FEWEST_KNOTS_IN_ALL, MOST_KNOTS_IN_ALL = 160, 1_400
FEWEST_KNOTS, MOST_KNOTS = 10, 128
# Of a wider table, a feature gets a full set of knots only if its deciles' chi-square is this many
# standard deviations above chance. The others get a bent line.
MOST_CURVES = 100
CURVE_Z_SCORE = 3.0

# --- Dates ---

# A cycle is tried if the dates span this many of it, and kept if its log Bayes factor passes this,
# where Kass and Raftery (1995) call evidence strong. With less, it cannot be told from a trend.
FEWEST_CYCLES, CYCLE_LOG_BAYES_FACTOR = 1.5, 3.0
# A cycle has a knot at least this often, and one for every so many rows. Judgement.
FEWEST_CYCLE_KNOTS, ROWS_PER_CYCLE_KNOT = 12, 8
# A trend's knots are at least this many of its longest cycle apart, so that it cannot imitate that
# cycle, and it has no more than so many. Benchmarks of dated series.
TREND_STEP, MOST_TREND_KNOTS = 1.0, 30
# A regressor's trend carries on, levelling off over this share of the dates' span. Judgement.
TREND_DAMPING = 0.5

# --- Beyond the training data ---

# An unseen level, or a first missing value, counts as this many standard deviations beyond the
# range. Judgement.
UNSEEN_DISTANCE = 0.5
# Standard deviations beyond a feature's range at which a classifier's chances start to fade to the
# class rates. Judgement.
FADING_STARTS = 0.5
# Added to the logits' variance one standard deviation beyond a feature's range. It equals the
# variance that their prior starts from.
LOGIT_EXTRAPOLATION_VARIANCE = 4.0
# Under the log link, distances beyond the range level off here. An uncapped variance,
# exponentiated, would give intervals of any size at all.
LOG_DISTANCE_CAP = 1.0

# A shape's slope at an edge is its secant over this share of the range. Judgement.
EDGE_SHARE = 0.1
# Beyond the edge, its standard deviation grows by this many times that slope, since a steep shape
# may steepen further. It keeps a cubic inside the 90% band for a quarter of its range.
EDGE_DRIFT = 1.5
# In ranges of the feature. Beyond this, neither a shape nor its drift goes on growing.
FARTHEST_EXTRAPOLATION = 2.0
# The middle of a gap adds this many times an ordinary row's variance, and counts as this share of
# its distance from the rows, since it has rows on both sides. Judgement.
GAP_VARIANCE, GAP_DISTANCE = 6.0, 0.25
# In standard deviations. A narrower gap adds less of that variance, in proportion. Judgement.
FULL_GAP = 0.5
# A gap is compared with this many steps between values on each side of it. Judgement.
STEPS_BESIDE_A_GAP = 20

# --- The smoothness prior, and its variance components ---

# The starting proportions of a line (or a level's effect), a smooth curve and a random walk. The
# data move them.
FIRST_COMPONENTS = (1.0, 1.0, 0.1)
# The smooth curve's variance falls with this power of a basis function's second differences. 2 is
# the P-spline of Eilers and Marx (1996), which follows a steep edge less closely.
ROUGHNESS_POWER = 2.5
# Where one step between knots is under this share of two neighbours together, as before an outlier,
# bending is not penalised. Judgement.
FREE_BEND_RATIO = 0.0201
# A coefficient is left out of the dense solve if its data precision is under this share of its
# prior precision: the data then hardly move it.
COUPLING_THRESHOLD = 0.03
# Degrees of freedom added above and below the line of the Fellner-Schall ratio, so that a component
# with little data behind it moves slowly. Benchmarks.
SMOOTHING_DAMPING = 0.3
# The variance components are themselves uncertain. With these many rows for each term, bands allow
# for this much signal in every part of a shape, and otherwise less. Simulations of 30 to 100 rows.
UNRULED_ROWS, UNRULED_DF = (3, 15), 8.0
# A classifier takes this share of that allowance. Simulations of 100 to 500 rows.
UNRULED_FOR_CLASSES = 0.5
# In nats. The search for the posterior's mode stops when a step would gain less, which is a third
# of a posterior standard deviation.
NEWTON_TOLERANCE = 0.05

# --- Counted regression ---

# Rounds of fitting the mean and then the noise. Between these limits, they go on while one takes
# the given share off the mean absolute error. Benchmarks.
FEWEST_ROUNDS, MOST_ROUNDS = 3, 9
ROUND_GAIN = 0.01
# A row's weight is its Student-t weight over s to this power. 2 gives the truest bands where the
# noise is uneven, and 1 the best squared error where the model is wrong. Both were measured.
NOISE_WEIGHT_POWER = 1.6
# α must exceed 1 for the Student-t to have a variance.
LEAST_ALPHA = 1.03
# Left-out errors divide by 1 − leverage, so that is kept from zero: for a row, and for a whole
# group. Features that describe the groups often give one more than Fay and Graubard's (2001) 0.75.
MOST_LEVERAGE = 0.98
MOST_GROUP_LEVERAGE = 0.95
# For the noise and the calibration, a group's errors count as at least this many independent ones.
# Simulations with few groups.
ERRORS_PER_GROUP = 2

# --- From the centre to the mean ---

# The correction's prior starts at this share of the noise's variance. The data move it.
CORRECTION_VARIANCE = 0.1
# A shape of the correction is kept if its log Bayes factor passes this. Simulations: less lets
# heavy symmetric tails in, and more holds real differences in skew back.
CORRECTION_LOG_BAYES_FACTOR = 2.0
# Updates of its variance components with each coefficient judged alone, before they are coupled.
SCREENING_UPDATES = 6
# No coefficient counts as more than this much quieter than the average one, and the correction
# adds at least this share of its variance. Both only keep degenerate fits finite.
LEAST_DESIGN_EFFECT, LEAST_ADDED_VARIANCE = 1e-4, 0.01
# In units of the Student-t's scale. Skew stretches a tail from here on, and leaves the body alone.
SKEW_HINGE = 1.0

# --- Wrong target values ---

# An error is a wrong value if a Pareto tail through the others would reach it in only this share
# of tables. The tail is measured below the largest √n errors, or this share if that is fewer.
OUTLIER_FALSE_ALARMS, MOST_OUTLIERS = 0.05, 0.02
# That tail is never lighter than a Gaussian's is between its 90th and 99th percentiles.
LEAST_TAIL_INDEX = 0.2
# Up to a tenth of the errors are wrong values too, if they are this many times all the others.
OUTLIER_JUMP = 20.0
# Under the log link, no quantile passes this multiple of the largest target. Judgement.
MOST_TIMES_THE_LARGEST = 10.0
# With fewer errors no tail can be judged. Judgement.
FEWEST_ERRORS_FOR_A_TAIL = 8
# Far values are real if at least so many share a level or a range, and chance would do that in
# under this share of tables. Judgement.
FEWEST_IN_A_CLUSTER, OUTLIER_CLUSTER_RATE = 5, 0.01

# --- The choice of link ---

# With this share of zeros, only a distribution with a mass at zero gets their chance right.
MANY_ZEROS = 0.05
# A target is skewed if its 95th percentile is this many times as far from the median as its 5th.
# A log-normal with a spread of 0.25 has that ratio.
SKEWED_TAIL_RATIO = 1.5
# Whole numbers are counts only if their median is smaller, and their variance is at least this
# share of their mean, which a Poisson's equals. Judgement.
LARGEST_TYPICAL_COUNT, LEAST_COUNT_DISPERSION = 1000, 0.8

# --- Counts, and amounts with zeros ---

# The variance that the prior of the log mean starts from, and that is added one standard deviation
# beyond a feature's range: effects of a factor of two or three. Judgement.
LOG_MEAN_VARIANCE = 1.0
# The values of k tried, for means in units of the overall one: from a Poisson's variance to one
# that grows with the square of all but the smallest means.
OVERDISPERSIONS = (0.001, 0.1, 0.3, 1.0, 3.0)
# Of the overall mean. In estimating the variance function, smaller means count as this.
LEAST_RELATIVE_MEAN = 0.01
# A hurdle's parameters change along the mean, with a knot for every so many rows. Judgement.
ROWS_PER_HURDLE_KNOT, MOST_HURDLE_KNOTS = 150, 8
# Rounds of backfitting for the chance of zero, where features add to the mean. Simulations.
HURDLE_ROUNDS = 3

# --- The noise ---

# Of the target's spread. It keeps weights finite for a target with no noise at all.
LEAST_NOISE = 1e-6
# With fewer rows the networks only overfit, and the noise is one number. Benchmarks.
FEWEST_ROWS_FOR_NOISE_NETWORKS = 150
# Adam's steps in each round, its rate, and the steps without gain that end a round. Benchmarks.
NOISE_STEPS = 20
NOISE_LEARNING_RATE = 0.05
NOISE_PATIENCE = 6
# Each share starts here on the softplus, where it is nearly an exponential and so can grow or
# shrink by a factor.
NOISE_START = -3.0
# The noise's dependence on the prediction is a sum of this many cosines of its rank. Benchmarks.
NOISE_TREND_COSINES = 8
# A feature network's inputs besides the value, and its hidden units: in the paper's model, and for
# the noise alone. Benchmarks.
NETWORK_COSINES = 15
HIDDEN_UNITS, NOISE_HIDDEN_UNITS = 32, 8

# --- Calibration of quantiles, and bands ---

# An estimate must be this many standard errors from nothing before it changes anything: the usual
# 95% rule. It serves the quantiles' calibration, the mean's overall shift and the choice of link.
GARROTE_Z_SCORE = 2.0
# The levels at which a noise band is scaled to hold its share of the left-out partial residuals.
# Others are interpolated.
BAND_LEVELS = (0.5, 0.9)
# A number with no more distinct values is shown as points, not as a curve. Judgement.
FEW_VALUES = 10

# --- Counted classification ---

# Rounds of Fisher scoring, each with an update of the variance components. Benchmarks.
CLASS_ROUNDS = 5
# One precision matrix serves all C − 1 free logits, but a row tells mainly about the few classes
# that it could be taken for. The variance components therefore count (C − 1) to this power of them.
# Benchmarks.
CLASS_POWER = 0.75

# --- Pairs ---

# A pair must beat this log Bayes factor: 3 is where Kass and Raftery (1995) call evidence strong.
PAIR_LOG_BAYES_FACTOR = 3
# For each number of bins at which a pair's two-way means can show best, the knots a side that its
# table then gets. Benchmarks.
PAIR_KNOTS = {3: 12, 6: 12, 12: 20, 24: 32, 40: 42}
# A table's cost grows with the sixth power of its knots, so only the best pair gets more.
MOST_KNOTS_OF_LATER_PAIRS = 32
# The bins a side with which all pairs are first ranked. Benchmarks.
PAIR_SCREENING_BINS = 6
# The most points in a pair's table, and levels on one side of it. Rarer levels are pooled.
PAIR_POINTS, PAIR_LEVELS = 1_100, 100
# Rounds of the plain fit before the search, and with the pairs before they are judged. Benchmarks.
ROUNDS_BEFORE_PAIRS, ROUNDS_ON_TRIAL = 2, 2

# --- Learned evidence ---

# The networks cannot draw a finer shape than this many knots can hold.
MOST_LEARNED_KNOTS = 64
# The KL term reaches its full weight over this many steps, as Sensoy et al. (2018) anneal it.
ANNEALING_STEPS = 100
# Factors on the networks' outputs. A confident class needs evidence in the tens, or logits of
# several units, far from where the networks start.
EVIDENCE_GAIN = 12.0
LOGIT_GAIN = 4.0

# --- Edits ---

# An edited classifier's average what-if takes the other terms' sum in so many equal slices. Each is
# the mean of several rows, so that the model file holds no single row's.
REST_SLICES, FEWEST_ROWS_IN_A_SLICE = 64, 5
# A log or log-odds beyond this, a factor of 500 million, was meant in the target's units.
LARGEST_SET_LOG = 20.0
# Under the log link, a lowered row's variance grows so that its uncertainty in the target's units
# does not shrink. It grows by this much at most, which is already a factor of 150 either way.
MOST_VARIANCE_FOR_LOWERING = 25.0

"""OpenML data sets from the benchmarks of the EviNAM paper."""

from evinam_core.data.openml_sets import Listing

PAPER_SETS = (
    Listing(44977, "California housing", "regression", 20_640, 8),
    Listing(44956, "Abalone", "regression", 4_177, 8),
    Listing(44957, "Airfoil self-noise", "regression", 1_503, 5),
    Listing(44958, "Auction verification", "regression", 2_043, 7),
    Listing(44963, "Protein structure", "regression", 45_730, 9),
    Listing(44969, "Naval propulsion plant", "regression", 11_934, 14),
    Listing(44971, "White wine", "regression", 4_898, 11),
    Listing(44972, "Red wine", "regression", 1_599, 11),
    Listing(44973, "Grid stability", "regression", 10_000, 12),
    Listing(44978, "CPU activity", "regression", 8_192, 21),
    Listing(44979, "Diamonds", "regression", 53_940, 9),
    Listing(44980, "Robot arm (kin8nm)", "regression", 8_192, 8),
    Listing(44983, "Miami housing", "regression", 13_932, 15),
    Listing(44984, "US wages in 1988", "regression", 28_155, 6),
    Listing(44989, "King County house sales", "regression", 21_613, 21),
    Listing(44990, "Brazilian houses", "regression", 10_692, 9),
    Listing(44993, "Health insurance", "regression", 22_272, 11),
    Listing(45402, "US voter turnout (space_ga)", "regression", 3_107, 6),
    Listing(3, "Chess endgames (kr-vs-kp)", "classification", 3_196, 36),
    Listing(6, "Letter recognition", "classification", 20_000, 16),
    Listing(14, "Handwritten digits (mfeat-fourier)", "classification", 2_000, 76),
    Listing(16, "Handwritten digits (mfeat-karhunen)", "classification", 2_000, 64),
    Listing(18, "Handwritten digits (mfeat-morphological)", "classification", 2_000, 6),
    Listing(22, "Handwritten digits (mfeat-zernike)", "classification", 2_000, 47),
    Listing(23, "Contraceptive method choice", "classification", 1_473, 9),
    Listing(28, "Optical digits", "classification", 5_620, 64),
    Listing(32, "Pen digits", "classification", 10_992, 16),
    Listing(40701, "Telecom churn", "classification", 5_000, 20),
)

"""What a model file holds, and the tag under which each kind of record is written."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evinam_core.data.columns import Column
from evinam_core.data.roles import Weighting
from evinam_core.domain import dependence
from evinam_core.domain.clustering import Clustering
from evinam_core.domain.combinations import Combinations
from evinam_core.domain.density import Density
from evinam_core.domain.mixture import GaussianMixture
from evinam_core.domain.model import Domain
from evinam_core.domain.null import NullDistribution, Scales
from evinam_core.domain.rules import Rule
from evinam_core.domain.tails import Tails
from evinam_core.metrics import Scores
from evinam_core.model.covariance import Covariance
from evinam_core.model.edits import Change, Edit, Layer, Profile
from evinam_core.model.families.amounts import AmountFamily
from evinam_core.model.families.calibration import Calibration
from evinam_core.model.families.classes import ClassFamily
from evinam_core.model.families.counts import CountFamily
from evinam_core.model.families.dirichlet import CountedDirichlet, LearnedDirichlet, WhatIf
from evinam_core.model.families.hurdle import Trend
from evinam_core.model.families.log_student import LogStudentFamily
from evinam_core.model.families.nig import CountedNIG, LearnedNIG
from evinam_core.model.families.student import StudentFamily
from evinam_core.model.fitted import Fitted
from evinam_core.model.knots import DatePart, Edges, Term
from evinam_core.model.layout import Exposure, Layout
from evinam_core.model.noise_trend import NoiseTrend
from evinam_core.model.pairs import Axis, Pair, PairGrid


@dataclass(frozen=True)
class SavedModel:
    """The root record. The classes that its annotations lead to are all that a file can build."""

    settings: dict[str, Any]
    target_name: str
    classes: np.ndarray | None
    by_name: bool
    n_rows_without_target: int
    held_out: Scores | None
    loss_curve: list[float]
    fitted: Fitted
    domain: Domain
    n_copies: int = 0
    weighting: Weighting | None = None
    groups_name: str | None = None
    corrections: dict[str, dict[str, str | None]] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    unedited_scores: Scores | None = None


TAGS: dict[type, str] = {
    SavedModel: "model",
    Scores: "scores",
    Fitted: "fitted",
    StudentFamily: "student",
    LogStudentFamily: "log-student",
    CountFamily: "counts",
    AmountFamily: "amounts",
    Trend: "trend",
    ClassFamily: "classes",
    Calibration: "calibration",
    CountedNIG: "counted-nig",
    LearnedNIG: "learned-nig",
    CountedDirichlet: "counted-dirichlet",
    LearnedDirichlet: "learned-dirichlet",
    Layout: "layout",
    Exposure: "exposure",
    Layer: "layer",
    Edit: "edit",
    Change: "change",
    Profile: "profile",
    Term: "term",
    DatePart: "date-part",
    Edges: "edges",
    WhatIf: "what-if",
    Column: "column",
    NoiseTrend: "noise-trend",
    Covariance: "covariance",
    Pair: "pair",
    PairGrid: "grid",
    Axis: "axis",
    Domain: "domain",
    Density: "density",
    Rule: "rule",
    Clustering: "clustering",
    Combinations: "combinations",
    dependence.GaussianCopula: "copula",
    dependence.Embedding: "embedding",
    dependence.ChowLiuTree: "tree",
    GaussianMixture: "mixture",
    NullDistribution: "null-distribution",
    Scales: "scales",
    Tails: "tails",
}
"""The tags belong to the format. A class may be renamed or moved, but its tag stays."""

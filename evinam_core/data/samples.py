"""Tables to try EviNAM on. All ship with our dependencies, so none needs a connection."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evinam_core.data.roles import Roles, Task


@dataclass(frozen=True)
class Sample:
    """An entry of ``SAMPLES``: a table, with a question to ask of it.

    Attributes
    ----------
    title, description, credit : str
        For people: its name, the question, and where the data come from.
    target : str
    task : {"regression", "classification"}
    load : callable
        ``load()`` gives the table as a DataFrame.
    row_names, groups, time : str or None
        As in :class:`evinam_core.data.roles.Roles`.
    features : tuple of str or None
        None means all the other columns.

    Examples
    --------
    >>> SAMPLES["engel"].load().shape
    (235, 2)
    """

    title: str
    description: str
    credit: str
    target: str
    task: Task
    load: Callable[[], pd.DataFrame]
    row_names: str | None = None
    features: tuple[str, ...] | None = None
    groups: str | None = None
    time: str | None = None

    def roles(self, table: pd.DataFrame) -> Roles:
        """The roles of the sample's columns.

        Parameters
        ----------
        table : DataFrame
            What ``load()`` gave.

        Returns
        -------
        Roles

        Examples
        --------
        >>> sample = SAMPLES["cubic_2d"]
        >>> sample.roles(sample.load()).features
        ('x1', 'x2')
        """
        others = tuple(name for name in table.columns if name not in (self.target, self.row_names))
        return Roles(
            self.target, self.features or others, self.task, self.row_names, self.groups, self.time
        )


def cubic_1d(
    rows: int = 1000, noise: float = 3.0, limit: float = 4.0, seed: int = 0
) -> pd.DataFrame:
    """The paper's y = x³ + ε, with x uniform in ±limit and ε of standard deviation ``noise``.

    >>> table = cubic_1d(rows=5, noise=0)
    >>> bool((table["y"] == table["x"] ** 3).all())
    True
    """
    rng = np.random.default_rng(seed)
    x = rng.uniform(-limit, limit, rows)
    return pd.DataFrame({"x": x, "y": x**3 + rng.normal(0, noise, rows)})


def cubic_2d(
    rows: int = 1000, noise: tuple[float, float] = (5.0, 1.0), limit: float = 3.0, seed: int = 0
) -> pd.DataFrame:
    """The paper's y = (x1³ + ε1) + (x2² + ε2); ``noise`` holds the two standard deviations."""
    rng = np.random.default_rng(seed)
    x1, x2 = rng.uniform(-limit, limit, (2, rows))
    errors = rng.normal(0, noise, (rows, 2)).sum(axis=1)
    return pd.DataFrame({"x1": x1, "x2": x2, "y": x1**3 + x2**2 + errors})


def _labelled(codes: pd.Series, labels: Sequence[str], ordered: bool = False) -> pd.Categorical:
    return pd.Categorical.from_codes(codes.astype(int), list(labels), ordered=ordered)


def _gapminder() -> pd.DataFrame:
    from plotly.data import gapminder

    raw = gapminder()
    return pd.DataFrame(
        {
            "Country": raw["country"].astype("category"),
            "Year": raw["year"],
            "Continent": raw["continent"].astype("category"),
            "GDP per head ($)": raw["gdpPercap"].round(),
            "Population": raw["pop"],
            "Life expectancy (years)": raw["lifeExp"],
        }
    )


def _diabetes() -> pd.DataFrame:
    from sklearn.datasets import load_diabetes

    raw = load_diabetes(as_frame=True, scaled=False).frame
    return pd.DataFrame(
        {
            "Age (years)": raw["age"],
            "Sex": _labelled(raw["sex"] - 1, ["Group 1", "Group 2"]),
            "Body mass index (kg/m²)": raw["bmi"],
            "Blood pressure (mmHg)": raw["bp"],
            "LDL cholesterol (mg/dL)": raw["s2"],
            "HDL cholesterol (mg/dL)": raw["s3"],
            "Triglycerides (log)": raw["s5"],
            "Blood sugar (mg/dL)": raw["s6"],
            "Progression after a year (score)": raw["target"],
        }
    )


def _engel() -> pd.DataFrame:
    from statsmodels.datasets import engel

    names = {"income": "Income (francs a year)", "foodexp": "Food spending (francs a year)"}
    return engel.load_pandas().data.rename(columns=names).round(2)


def _carbon() -> pd.DataFrame:
    from statsmodels.datasets import co2

    raw = co2.load_pandas().data.dropna()
    return pd.DataFrame({"Date": raw.index, "Carbon dioxide (ppm)": raw["co2"].to_numpy()})


def _doctor_visits() -> pd.DataFrame:
    from statsmodels.datasets import randhie

    # Plans with an individual deductible have no one share of the bill.
    raw = randhie.load_pandas().data.query("idp == 0").reset_index(drop=True)
    health = 3 - raw["hlthg"] - 2 * raw["hlthf"] - 3 * raw["hlthp"]
    # A fraction stands where the study did not know, and filled in an average.
    limited = raw["physlm"].where(raw["physlm"].isin([0, 1]), -1)
    return pd.DataFrame(
        {
            "Own share of bill (%)": np.expm1(raw["lncoins"]).round(),
            # To the nearest ten, since filled-in averages would make spikes in the shape.
            "Chronic illness score": raw["disea"].round(-1).clip(upper=40),
            "Physical limitation": _labelled(limited, ["No", "Yes"]),
            "Own view of health": _labelled(health, ["Poor", "Fair", "Good", "Excellent"], True),
            "Doctor visits in a year": raw["mdvis"].astype(int),
        }
    )


def _election() -> pd.DataFrame:
    from statsmodels.datasets import anes96

    raw = anes96.load_pandas().data
    schooling = ["Grades 1-8", "Some high school", "High school", "Some college", "College"]
    return pd.DataFrame(
        {
            "Own views (1 left, 7 right)": raw["selfLR"],
            "Sees Clinton as (1 left, 7 right)": raw["ClinLR"],
            "Sees Dole as (1 left, 7 right)": raw["DoleLR"],
            "Age (years)": raw["age"],
            "Education": _labelled(raw["educ"] - 1, [*schooling, "Master's", "PhD"], ordered=True),
            "Income band (1 to 24)": raw["income"],
            "TV news (days a week)": raw["TVnews"],
            "Vote": _labelled(raw["vote"], ["Clinton", "Dole"]),
        }
    )


def _breast_cancer() -> pd.DataFrame:
    from sklearn.datasets import load_breast_cancer

    raw = load_breast_cancer(as_frame=True).frame
    # The other measurements are near twins of these, which would blur the separate shapes.
    kept = ["radius", "texture", "smoothness", "concavity", "symmetry"]
    table = pd.DataFrame({f"Nucleus {name}": raw[f"mean {name}"] for name in kept})
    return table.assign(Diagnosis=_labelled(1 - raw["target"], ["Benign", "Malignant"]))


def _wine() -> pd.DataFrame:
    from sklearn.datasets import load_wine

    raw = load_wine(as_frame=True).frame
    names = {
        "alcohol": "Alcohol (%)",
        "malic_acid": "Malic acid",
        "magnesium": "Magnesium",
        "flavanoids": "Flavonoids",
        "color_intensity": "Colour intensity",
        "hue": "Hue",
        "proline": "Proline",
    }
    cultivar = _labelled(raw["target"], ["Barolo", "Grignolino", "Barbera"])
    return raw[list(names)].rename(columns=names).assign(Wine=cultivar)


_PAPER = "Generated from the formula in the EviNAM paper."

SAMPLES: dict[str, Sample] = {
    "gapminder": Sample(
        title="Life expectancy around the world",
        description="142 countries, every five years from 1952 to 2007. How long do people live, "
        "given their country's wealth, the year and the continent?",
        credit="Gapminder (gapminder.org, CC BY 4.0), as shipped with plotly.",
        target="Life expectancy (years)",
        task="regression",
        load=_gapminder,
        row_names="Country",
        features=("GDP per head ($)", "Year", "Continent"),
        groups="Country",
    ),
    "diabetes": Sample(
        title="Diabetes progression",
        description="442 patients. How far does the disease advance in a year, given a check-up?",
        credit="Efron, Hastie, Johnstone and Tibshirani (2004), as shipped with scikit-learn.",
        target="Progression after a year (score)",
        task="regression",
        load=_diabetes,
    ),
    "engel": Sample(
        title="Household food spending",
        description="235 Belgian households of the 19th century. Spending varies more as income "
        "grows, and few households are rich: both kinds of uncertainty in one picture.",
        credit="Engel's data, from Koenker and Bassett (1982), as shipped with statsmodels.",
        target="Food spending (francs a year)",
        task="regression",
        load=_engel,
    ),
    "carbon_dioxide": Sample(
        title="Carbon dioxide in the air",
        description="Weekly readings from 1958 to 2001. A date splits into a trend and a season. "
        "How well can the last years be forecast?",
        credit="Keeling and Whorf (2004), Mauna Loa, public domain, as shipped with statsmodels.",
        target="Carbon dioxide (ppm)",
        task="regression",
        load=_carbon,
        time="Date",
    ),
    "doctor_visits": Sample(
        title="Visits to the doctor",
        description="14,941 yearly counts, many of them zero. Do people go less often if they pay "
        "more of the bill? Effects come as percentages.",
        credit="RAND Health Insurance Experiment, public domain, as shipped with statsmodels.",
        target="Doctor visits in a year",
        task="regression",
        load=_doctor_visits,
    ),
    "election": Sample(
        title="The 1996 US election",
        description="944 voters. Who expects to vote for Clinton, and who for Dole?",
        credit="American National Election Studies, as shipped with statsmodels.",
        target="Vote",
        task="classification",
        load=_election,
    ),
    "breast_cancer": Sample(
        title="Breast cancer diagnosis",
        description="569 biopsies. Is a lump malignant, given the look of its cell nuclei?",
        credit="Wolberg, Street and Mangasarian (UCI, CC BY 4.0), as shipped with scikit-learn.",
        target="Diagnosis",
        task="classification",
        load=_breast_cancer,
    ),
    "wine": Sample(
        title="Three Italian wines",
        description="178 wines from one region. Which of three kinds is it, given its chemistry?",
        credit="Forina and others (UCI, CC BY 4.0), as shipped with scikit-learn.",
        target="Wine",
        task="classification",
        load=_wine,
    ),
    "cubic_1d": Sample(
        title="Toy: a cubic curve",
        description="y = x³ plus noise. The true shape is known, so you can check the model.",
        credit=_PAPER,
        target="y",
        task="regression",
        load=cubic_1d,
    ),
    "cubic_2d": Sample(
        title="Toy: a cubic plus a parabola",
        description="y = x1³ + x2² plus noise. Can the model pull the two shapes apart?",
        credit=_PAPER,
        target="y",
        task="regression",
        load=cubic_2d,
    ),
}

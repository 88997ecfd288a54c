"""The lessons' formulas against independent references, and their shared parts."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest
from scipy import integrate, stats

from evinam_core.errors import InputError
from evinam_core.lessons import classes, fits, forwarding, methods, nig, uncertainty
from evinam_core.lessons.points import MOST_POINTS, read_points, write_points


def test_the_student_t_is_the_average_of_the_gaussians():
    settings = (1, 0.5, 3, 2)
    table, draws = nig.run(*settings).table, nig.draw(*settings, count=20_000)
    y = table["y"].to_numpy()[::10, None]
    average = stats.norm.pdf(y, draws["mean"], draws["variance"] ** 0.5).mean(axis=1)
    assert average == pytest.approx(table["student"][::10], abs=0.004)


def test_the_nig_density_has_the_mass_that_its_variances_have():
    density = nig.run(0, 4, 3, 2).density
    mass = integrate.trapezoid(integrate.trapezoid(density, density.columns), density.index)
    assert mass == pytest.approx(stats.gamma.sf(1 / nig.VARIANCE_LIMIT, 3, scale=1 / 2), abs=0.002)


@pytest.mark.parametrize(
    ("link", "phi"),
    [
        ("softplus", lambda z: np.logaddexp(0, z)),
        ("exp", np.exp),
        ("elu", lambda z: z + 1 if z > 0 else np.exp(z)),
    ],
)
def test_the_two_places_of_the_link(link, phi):
    chosen = forwarding.run(1.5, -2, link).chosen
    assert chosen["with_a"].to_dict() == pytest.approx(
        {"sum": phi(1.5 - 2), "feature": phi(1.5) + phi(-2)}
    )
    assert chosen.at["feature", "adds"] == pytest.approx(phi(1.5) - phi(0))


def test_the_triangle_shows_the_dirichlet():
    alpha = np.array([2.0, 7.0, 4.0])
    density = classes.on_the_triangle(alpha).stack()
    density = density[density > 0]
    up, across = (density.index.get_level_values(level) for level in (0, 1))
    shares = np.linalg.solve(np.vstack([classes.CORNERS.T, [1, 1, 1]]), [across, up, 1 + 0 * up])
    expected = stats.dirichlet.pdf(shares, alpha)
    assert density.to_numpy() == pytest.approx(expected / expected.max())


def test_a_dirichlet_pressed_into_a_corner_can_still_be_drawn():
    density = classes.on_the_triangle(np.array([1e7, 1e-9, 1e-9]))
    assert np.isfinite(density).all(axis=None)
    assert density.max(axis=1).idxmax() > 0.95


def test_the_toy_has_the_noise_and_the_gap_asked_for():
    toy = uncertainty.cubic_with_gap(5000, noise=4, gap=3, limit=3.5)
    assert (toy["x"].abs().min(), toy["x"].abs().max()) == pytest.approx((1.5, 3.5), abs=0.01)
    assert (toy["y"] - toy["x"] ** 3).std() == pytest.approx(4, rel=0.05)
    with pytest.raises(InputError, match="narrower than the range"):
        uncertainty.cubic_with_gap(50, noise=4, gap=4, limit=2)


def test_only_the_chosen_methods_are_fitted():
    result = methods.run(["nam"], rows=50, gap=2)
    assert list(result.summary["fit_seconds"].dropna().index) == ["nam"]
    assert set(result.table["method"]) == {"nam"}


def test_points_survive_being_written():
    points = ((-4.5, 75.0), (0.25, -0.5))
    assert read_points(write_points(points)) == points


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2 3", "Point 2 is not two numbers"),
        ("1,2,3", "Point 1 is not two numbers"),
        ("a,b", "Point 1 is not two numbers"),
        ("nan,0", "off the figure"),
        ("0,1e999", "off the figure"),
        ("5,0", "off the figure"),
        ("0,0 " * (MOST_POINTS + 1), "the limit is 40"),
    ],
)
def test_bad_points_are_refused_with_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        read_points(text)


def test_ten_students_share_one_fit_and_old_fits_are_forgotten():
    fitted, together = [], Barrier(10)

    @fits.remembered
    def fit(rows):
        fitted.append(rows)
        return uncertainty.run(50, 3, 0, 4) if rows == -1 else rows

    def student(_):
        together.wait()
        return fit(-1)

    with ThreadPoolExecutor(10) as pool:
        assert len({id(result) for result in pool.map(student, range(10))}) == 1
    for rows in [*range(fits.MOST_REMEMBERED), -1]:
        fit(rows)
    assert fitted.count(-1) == 2

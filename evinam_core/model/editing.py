"""Put edits on a fitted model and take them off, keeping its average prediction."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import optimize, special

from evinam_core.errors import InputError
from evinam_core.model import constants, profile
from evinam_core.model.edits import Change, Edit, Layer
from evinam_core.model.fitted import Fitted
from evinam_core.model.profile import TrainingRows
from evinam_core.model.reshaping import reshaped


def edits_of(fitted: Fitted) -> tuple[Edit, ...]:
    return () if fitted.layout.layer is None else fitted.layout.layer.edits


def unedited(fitted: Fitted) -> Fitted:
    return fitted if fitted.layout.layer is None else _with_layer(fitted, None, set())


def with_edits(fitted: Fitted, edits: Sequence[Edit], rows: TrainingRows | None) -> Fitted:
    """The fitted model with exactly these edits, whose features have their proper names.

    Without the training ``rows``, the average is kept as nearly as the model's `Profile` allows.
    """
    old, model = fitted.layout.layer, unedited(fitted)
    for count, edit in enumerate(edits, start=1):
        model = _with_edit(model, edit, rows)
        layer = model.layout.layer
        assert layer is not None
        if old is not None and old.edits[:count] == layer.edits:
            shift = old.shifts[count - 1]
        else:
            shift = _shift_by_profile(model) if rows is None else _shift_by_rows(model, rows)
        model = _relayered(model, replace(layer, shifts=(*layer.shifts[:-1], shift)))
    if (layer := model.layout.layer) is None:
        return model
    rests = _rests_by_profile(model) if rows is None else profile.rests_of(model, rows)
    return _relayered(model, replace(layer, rests=rests))


def _with_edit(fitted: Fitted, edit: Edit, rows: TrainingRows | None) -> Fitted:
    """With one more edit, and no shift yet."""
    layer = fitted.layout.layer or Layer((), (), (), fitted.scale == "log")
    changes, removed = layer.changes, {label for label, p in fitted.pairs.items() if p.removed}
    if edit.feature in fitted.pairs:
        if edit.action != "remove" or edit.between or edit.levels:
            raise InputError(f"{edit.feature!r} is a pair, which can only be removed, and whole.")
        removed.add(str(edit.feature))
    else:
        index, exposure = fitted.index(edit.feature), fitted.layout.exposure
        if exposure is not None and index == exposure.term:
            raise InputError(f"{edit.feature!r} is the exposure, whose effect is fixed.")
        if fitted.scale != "target" and abs(edit.value or 0) > constants.LARGEST_SET_LOG:
            raise InputError(
                f"This shape is a {fitted.scale.replace('_', '-')}, so {edit.value:g} is out of "
                "all proportion. To multiply by 2, set it to log(2) = 0.69."
            )
        change = _with_mean(fitted, reshaped(fitted, index, edit), rows)
        changes = (*(each for each in changes if each.term != index), change)
    layer = replace(layer, edits=(*layer.edits, edit), changes=changes, shifts=(*layer.shifts, 0.0))
    return _with_layer(fitted, layer, removed)


def _with_mean(fitted: Fitted, change: Change, rows: TrainingRows | None) -> Change:
    if rows is None:
        mean = profile.masses(fitted, change.term, change.points) @ change.everywhere
    else:
        values = fitted.layout.with_cycles(rows.values)[change.term - 1]
        mean = np.average(change.at(values), weights=rows.weights)
    return replace(change, mean=float(mean))


def _with_layer(fitted: Fitted, layer: Layer | None, removed: set[str]) -> Fitted:
    pairs = tuple(replace(pair, removed=label in removed) for label, pair in fitted.pairs.items())
    return _relayered(replace(fitted, tables=replace(profile.counted(fitted), pairs=pairs)), layer)


def _relayered(fitted: Fitted, layer: Layer | None) -> Fitted:
    layout = replace(fitted.layout, layer=layer)
    return replace(fitted, tables=replace(profile.counted(fitted), layout=layout))


def _shift_by_rows(fitted: Fitted, rows: TrainingRows) -> float:
    before = profile.response(fitted, *profile.sums_of(unedited(fitted), rows))[0]
    total, exposure = profile.sums_of(fitted, rows)
    return _root(
        lambda shift: rows.weights @ (profile.response(fitted, total + shift, exposure)[0] - before)
    )


def _shift_by_profile(fitted: Fitted) -> float:
    """Each edited term gets the shift that would keep the average if it were the only one."""

    def alone(mass: np.ndarray, mean: np.ndarray, slope: np.ndarray, amounts: np.ndarray) -> float:
        start = _moved(fitted, mean, slope, 0 * amounts)
        return _root(lambda shift: mass @ (_moved(fitted, mean, slope, amounts + shift) - start))

    return sum(alone(*part) for part in _edited_places(fitted))


def _edited_places(fitted: Fitted) -> Iterator[tuple[np.ndarray, ...]]:
    """For each edited term or pair: its places' masses, predictions, slopes and changes."""
    found, layout = profile.stored_profile(fitted), fitted.layout
    tables, start = (found.predictions, found.slopes), layout.size
    for change in layout.layer.changes if layout.layer else ():
        means = (profile.along(fitted, change.term, table, change.points) for table in tables)
        yield profile.masses(fitted, change.term, change.points), *means, change.everywhere
    for pair in fitted.tables.pairs:
        own = slice(start, start := start + pair.grid.size)
        if pair.removed:
            mass = (pair.weights / pair.weights.sum()).cpu().numpy()
            yield mass, *(table[own] for table in tables), -profile.pair_table(pair)


def _moved(fitted: Fitted, mean: np.ndarray, slope: np.ndarray, by: np.ndarray) -> np.ndarray:
    """The mean prediction of some rows, once their sums have all moved ``by`` as much."""
    if fitted.scale == "log":
        return mean * np.exp(by.clip(max=300))
    if fitted.scale == "log_odds":
        # The more the rows' chances differ, the more slowly their mean follows.
        mean = mean.clip(1e-12, 1 - 1e-12)
        return special.expit(special.logit(mean) + by * slope / (mean * (1 - mean)))
    return mean + slope * by


def _root(gap: Callable[[float], float]) -> float:
    """Where a function that never falls is zero."""
    if (start := gap(0.0)) == 0:
        return 0.0
    near, far = 0.0, -np.sign(start) * 1e-30
    while np.sign(gap(far)) == np.sign(start):
        if abs(far) > 1e150:
            # Rounding alone keeps it from zero, as when all rows are at a limit.
            return 0.0
        near, far = far, far * 16
    return float(optimize.brentq(gap, near, far, xtol=abs(far) * 1e-15, disp=False))


def _rests_by_profile(fitted: Fitted) -> np.ndarray | None:
    """Each term's rest, moved and stretched by the other terms' edits as if they were unrelated."""
    rests, layer = profile.stored_profile(fitted).rests, fitted.layout.layer
    if rests is None or layer is None:
        return None
    rests = rests.T
    moves = np.zeros((2, len(rests) + 1))
    parts = [
        (-1, (pair.weights / pair.weights.sum()).cpu().numpy(), table, -table)
        for pair in fitted.tables.pairs
        if pair.removed and (table := profile.pair_table(pair)).any()
    ]
    for change in layer.changes:
        place = fitted, change.term, change.points
        parts.append(
            (change.term, profile.masses(*place), profile.fitted_shape(*place), change.everywhere)
        )
    for term, mass, shape, amounts in parts:
        old, new = (mass @ (each - mass @ each) ** 2 for each in (shape, shape + amounts))
        moves[:, term] += mass @ amounts, new - old
    mean, variance = (moves.sum(1, keepdims=True) - moves)[:, :-1, None]
    middle = rests.mean(1, keepdims=True)
    stretch = np.sqrt((1 + variance / rests.var(1, keepdims=True).clip(min=1e-12)).clip(min=0))
    return (middle + mean + (rests - middle) * stretch).T

"""Fitted classifiers: tables that add up to a Dirichlet over each row's class probabilities."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import torch
from scipy import special
from torch import Tensor

from evinam_core.model import constants
from evinam_core.model.covariance import Covariance
from evinam_core.model.layout import Layout, Rows
from evinam_core.model.pairs import (
    Pair,
    edit_changes,
    on_link_scale,
    with_values,
    with_variances,
    with_zeros,
)
from evinam_core.model.parts import Decomposition, TermValues
from evinam_core.model.results import Scale

_TINY = 1e-300


class Dirichlet(NamedTuple):
    probabilities: Tensor
    """The Dirichlet's mean q, (n, C). Its parameters are ``q * C / epistemic``."""
    aleatoric: Tensor
    epistemic: Tensor


@dataclass(frozen=True)
class WhatIf:
    """Partial dependence (Friedman, 2001): the training rows, had they all one knot's value."""

    chances: Tensor
    """(K, C): each class's mean chance."""
    slopes: Tensor
    """(K, C): the mean of p(1 − p), which is how fast that follows the class's log-odds."""


def impurity(probabilities: Tensor) -> Tensor:
    """G: the chance that two rows with these probabilities differ in class."""
    return (probabilities * (1 - probabilities)).sum(-1)


def log_odds(logits: Tensor, rates: Tensor) -> Tensor:
    """(K, C): the log-odds of each class against the others, weighted by their rates."""
    return (logits - (logits @ rates)[:, None]) / (1 - rates)


def _as_logits(amounts: Tensor) -> Tensor:
    """The centred logits (..., 2) of two classes, for the second's log-odds."""
    return torch.stack([-amounts, amounts], dim=-1) / 2


def _excess_distance(rows: Rows) -> Tensor:
    """Squared distance past where fading starts, (1 + J, n). Evidence is scaled by exp(−sum)."""
    return (rows.distance - constants.FADING_STARTS).clamp_min(0).square()


def _portions(amounts: Tensor) -> Tensor:
    return amounts / amounts.sum(0).clamp_min(_TINY)


@dataclass(frozen=True)
class CountedDirichlet:
    """Logits with their posterior covariance, from which the supporting rows are counted."""

    scale: ClassVar[Scale] = "log_odds"

    layout: Layout
    logits: Tensor
    """(K, C), centred over rows and classes; the background holds the mean logits."""
    rates: Tensor
    """π (C,): the training rows' class rates."""
    variance_shares: Tensor
    """(J + pairs, C): each term's part of the variance of each class's logit."""
    covariance: Covariance
    pairs: tuple[Pair, ...]
    what_if: WhatIf | None = None
    class_variances: Tensor | None = None
    """(C,): the variance of each class's logit over that of ``covariance``. None stands for 1."""

    def probabilities(self, rows: Rows) -> Tensor:
        return self._tempered(rows, self._total(rows).softmax(1))

    def sums(self, rows: Rows) -> tuple[Tensor, Tensor]:
        """The log-odds of the second of two classes; and zeros, since there is no exposure."""
        total = on_link_scale(self._total(rows))
        return total, torch.zeros_like(total)

    def terms(self, rows: Rows) -> Tensor:
        """(1 + J + pairs, n, C): each term's logits."""
        singles = rows.read(self.logits)
        if rows.edit is not None:
            singles += _as_logits(rows.edit)
            singles[self.layout.removed_terms] = 0
        return with_values(singles, self.pairs, rows)

    def aleatoric(self, rows: Rows) -> Tensor:
        return impurity(self._total(rows).softmax(1))

    def distribution(self, rows: Rows) -> Dirichlet:
        p = self._total(rows).softmax(1)
        return Dirichlet(self._tempered(rows, p), impurity(p), self._epistemic(rows, p).sum(0))

    def split(self, rows: Rows, output: int) -> Decomposition:
        """Split ``p - π`` exactly over the terms."""
        log_p, log_rates = self._total(rows).log_softmax(1), self.rates.log()
        p = log_p.exp()
        # The mean logits are not the class rates' logits. The terms that spread the rows out made
        # that difference, so they carry it, and the base is the class rate.
        logits = self.terms(rows)
        offset = logits[0, :1] - log_rates
        logits[0] = 0
        logits[1:] += (offset - offset.mean()) * self._offset_shares()[:, None]
        parts = divisia(logits, log_p, log_rates)
        q, fading = self._tempered(rows, p), with_zeros(self._fading(rows), parts)
        return _split(fading, output, self.rates, parts, p, q, self._epistemic(rows, p))

    def difference(self, rows: Rows, reference: Rows, output: int) -> Tensor:
        """Each term's part, (1 + J + pairs, n), of a chance's change from one ``reference`` row."""
        both = (rows, reference)
        log_p, log_start = (self._total(each).log_softmax(1) for each in both)
        new, old = (self.terms(each) for each in both)
        parts = divisia(new - old, log_p, log_start)[..., output]
        kept, losses = _change_in_kept(self._fading(rows), self._fading(reference))
        middle = (log_p[:, output].exp() + log_start[:, output].exp()) / 2
        return kept * parts + with_zeros(losses, parts) * (middle - self.rates[output])

    def edited_chance_curve(
        self, rows: Rows, index: int, output: int, rests: tuple[Tensor, Tensor]
    ) -> tuple[Tensor, Tensor]:
        """`chance_curve` with edits, from the term's ``rests`` before them and with them."""
        assert self.what_if is not None
        assert rows.edit is not None
        own, kept = rows.only(index), torch.exp(-self._fading(rows)[index])
        shape, sign = own.read(self.shapes()[:, 1]).T, 1 if output else -1
        old = torch.sigmoid(sign * (shape + rests[0]))
        new = torch.sigmoid(sign * (shape + (rows.edit[index] + rows.edit[0])[:, None] + rests[1]))
        chance = new.mean(1)
        if any(
            index in (p.grid.first.term, p.grid.second.term) for p in self.pairs if not p.removed
        ):
            # A pair moves with its feature, which only the what-if of training knows.
            fitted = own.read(self.what_if.chances[:, output])[0]
            chance = (
                chance.logit(1e-12) + fitted.logit(1e-12) - old.mean(1).logit(1e-12)
            ).sigmoid()
        return torch.lerp(self.rates[output], chance, kept), (new * (1 - new)).mean(1)

    def chance_curve(self, rows: Rows, index: int, output: int) -> tuple[Tensor, Tensor]:
        """The ``what_if`` chance along one term, and its slope."""
        assert self.what_if is not None
        own, kept = rows.only(index), torch.exp(-self._fading(rows)[index])
        chance = own.read(self.what_if.chances[:, output])[0]
        return torch.lerp(self.rates[output], chance, kept), own.read(
            self.what_if.slopes[:, output]
        )[0]

    def shapes(self) -> Tensor:
        return log_odds(self.logits, self.rates)

    def curve(self, rows: Rows, index: int, output: int) -> TermValues:
        own = rows.only(index)
        variance = (self.covariance.own(own) + own.beyond(constants.LOGIT_EXTRAPOLATION_VARIANCE))[
            0
        ]
        variance *= self._against_the_rest(output)
        _, aleatoric, epistemic = self.split(rows, output)
        contribution = own.read(self.shapes()[:, output])[0]
        if own.edit is not None:
            contribution += own.edit[0] * (1 if output else -1)
            variance += own.edit[0].square()
        return TermValues(contribution, variance, aleatoric[index], epistemic[index])

    def contrast_variance(self, rows: Rows, origin: Rows, index: int, output: int) -> Tensor:
        """The variance of one term's change from each ``origin`` to each row."""
        one, other = rows.only(index), origin.only(index)
        variance = self.covariance.of_difference(one, other)
        variance += sum(
            each.beyond(constants.LOGIT_EXTRAPOLATION_VARIANCE) for each in (one, other)
        )
        return variance[0] * self._against_the_rest(output) + one.edit_from(other)[0].square()

    def interval(self, rows: Rows, output: int, confidence_level: float) -> Tensor:
        """(n, 2): where a class's chance lies, from the normal posterior of its log-odds.

        As the evidence fades beyond the range, the interval opens toward 0 and 1.
        """
        logits = self._total(rows)
        others = logits.index_fill(1, logits.new_tensor([output]).long(), -torch.inf)
        variance = self._variance(rows).sum(0).clamp_min(0)
        variance *= self._against_the_rest(output, others.softmax(1))
        z = torch.special.ndtri(logits.new_tensor([1 - confidence_level, 1 + confidence_level]) / 2)
        middle = logits[:, output] - others.logsumexp(1)
        ends = torch.sigmoid(middle[:, None] + variance.sqrt()[:, None] * z)
        kept = torch.exp(-self._fading(rows, as_fitted=True).sum(0))[:, None]
        return torch.lerp(ends.new_tensor([0, 1]), ends, kept)

    def surface(self, pair: Pair, output: int) -> tuple[Tensor, Tensor]:
        """A pair's log-odds at its points, and their variance."""
        variance = pair.variance_at_points() * self._against_the_rest(output)
        removed = log_odds(pair.table - pair.values, self.rates)[:, output]
        return log_odds(pair.values, self.rates)[:, output], variance + removed.square()

    def _against_the_rest(self, output: int, rivals: Tensor | None = None) -> Tensor:
        """The variance of a class's log-odds over that of ``covariance``.

        ``rivals`` (n, C) are the other classes' shares of the rest: by default, as in training.
        """
        if rivals is None:
            rivals = self.rates / (1 - self.rates[output])
            rivals[output] = 0
        own = torch.ones_like(self.rates) if self.class_variances is None else self.class_variances
        return own[output] + rivals.square() @ own

    def _variance(self, rows: Rows) -> Tensor:
        """Each term's part, (1 + J + pairs, n), of the variance of one logit."""
        singles = self.covariance.shares(self.layout, rows)
        singles += rows.beyond(constants.LOGIT_EXTRAPOLATION_VARIANCE)
        variance = with_variances(singles, self.pairs, rows)
        if rows.edit is not None:
            # An edit counts as a bias does in a squared error.
            variance += edit_changes(self.pairs, rows).square() / self._against_the_rest(1)
        return variance

    def _offset_shares(self) -> Tensor:
        """``variance_shares``, with none for a removed term if another can take it."""
        if self.layout.layer is None:
            return self.variance_shares
        removed = [*map(self.layout.is_removed, range(1, len(self.layout.spans)))]
        kept = 1 - self.rates.new_tensor([*removed, *(pair.removed for pair in self.pairs)])
        shares = self.variance_shares.clamp_min(1e-12) * (kept[:, None] if kept.any() else 1)
        return shares / shares.sum(0)

    def _total(self, rows: Rows) -> Tensor:
        total = sum((pair.read(rows) for pair in self.pairs), rows.total(self.logits))
        return total if rows.edit is None else total + _as_logits(rows.edit.sum(0))

    def fades(self, index: int) -> bool:
        """Whether chances fade to the class rates beyond the range of the term ``spans[index]``.

        That would turn a monotone shape round, and let a removed term change a prediction.
        """
        return not (self.layout.terms[index - 1].monotone or self.layout.is_removed(index))

    def _fading(self, rows: Rows, as_fitted: bool = False) -> Tensor:
        terms = enumerate(self.layout.terms, start=1)
        free = [True, *(not term.monotone if as_fitted else self.fades(at) for at, term in terms)]
        return _excess_distance(rows) * rows.fraction.new_tensor(free)[:, None]

    def _tempered(self, rows: Rows, p: Tensor) -> Tensor:
        if not rows.distance.any():
            return p
        kept = torch.exp(-self._fading(rows).sum(0))[:, None]
        return kept * p + (1 - kept) * self.rates

    def _epistemic(self, rows: Rows, p: Tensor) -> Tensor:
        """Each term's part of ``u = 1 - g·n/(n + C)``, with ``n = 1/(W·v)`` supporting rows."""
        n_classes = len(self.rates)
        curvature = impurity(p)
        if rows.edit is not None:
            # A chance that an edit has moved toward 0 or 1 has no more rows behind it for that.
            changes = edit_changes(self.pairs, rows)
            fitted = self._total(rows) - _as_logits(changes.sum(0) + rows.edit[0])
            curvature = curvature.maximum(impurity(fitted.softmax(1)) * changes.any(0))
        odds = self._variance(rows) * curvature.clamp_min(1e-12) * n_classes / (n_classes - 1)
        excess = with_zeros(_excess_distance(rows), odds)
        lost = -torch.expm1(-excess.sum(0))
        return lost * _portions(excess) + (1 - lost) * odds / (1 + odds.sum(0))


@dataclass(frozen=True)
class LearnedDirichlet:
    """The paper's classifier (Eq. 9): each term gives each class positive evidence."""

    scale: ClassVar[Scale] = "probability"
    pairs: ClassVar[tuple[Pair, ...]] = ()

    layout: Layout
    evidence: Tensor
    """(K, C). The background's is the 1 that every class starts with."""
    what_if: WhatIf | None = None

    def probabilities(self, rows: Rows) -> Tensor:
        return self.distribution(rows).probabilities

    def aleatoric(self, rows: Rows) -> Tensor:
        return self.distribution(rows).aleatoric

    def distribution(self, rows: Rows) -> Dirichlet:
        alpha = rows.total(self.evidence)
        kept = 1 + (alpha - 1) * torch.exp(-_excess_distance(rows).sum(0))[:, None]
        strength = kept.sum(1, keepdim=True)
        aleatoric = impurity(alpha / alpha.sum(1, keepdim=True))
        return Dirichlet(kept / strength, aleatoric, alpha.shape[1] / strength[:, 0])

    def split(self, rows: Rows, output: int) -> Decomposition:
        evidence = rows.read(self.evidence)
        alpha = evidence.sum(0)
        strength = alpha.sum(1)
        whole, inside = self.distribution(rows), alpha.shape[1] / strength
        epistemic = inside * evidence.sum(2) / strength
        epistemic += (whole.epistemic - inside) * _portions(_excess_distance(rows))
        p, parts = alpha / strength[:, None], rows.read(self._moves) / strength[:, None]
        fading = _excess_distance(rows)
        return _split(fading, output, self._base, parts, p, whole.probabilities, epistemic)

    def difference(self, rows: Rows, reference: Rows, output: int) -> Tensor:
        """Each term's part, (1 + J, n), of a chance's change from one ``reference`` row."""
        new, old = rows.read(self.evidence), reference.read(self.evidence)
        kept, losses = _change_in_kept(_excess_distance(rows), _excess_distance(reference))
        # The product rule, with each factor midway between the rows, is exact.
        changes = kept[:, None] * (new - old) + losses[..., None] * (
            (new.sum(0) + old.sum(0)) / 2 - 1
        )
        one, other = self.distribution(rows), self.distribution(reference)
        chance = (one.probabilities[:, output] + other.probabilities[:, output]) / 2
        strength = new.shape[2] * (1 / one.epistemic + 1 / other.epistemic) / 2
        return (changes[..., output] - chance * changes.sum(2)) / strength

    def chance_curve(self, rows: Rows, index: int, output: int) -> tuple[Tensor, Tensor]:
        """The ``what_if`` chance along one term, until it starts to fade; and its slope."""
        assert self.what_if is not None
        own = rows.only(index)
        chance = own.read(self.what_if.chances[:, output]).where(
            _excess_distance(own) == 0, torch.nan
        )
        return chance[0], own.read(self.what_if.slopes[:, output])[0]

    def shapes(self) -> Tensor:
        """(K, C): the change in the probabilities of a row with the average amount of evidence."""
        return self._moves / self._means.sum()

    def curve(self, rows: Rows, index: int, output: int) -> TermValues:
        contribution = rows.only(index).read(self.shapes()[:, output])[0]
        _, aleatoric, epistemic = self.split(rows, output)
        return TermValues(
            contribution, contribution * torch.nan, aleatoric[index], epistemic[index]
        )

    def interval(self, rows: Rows, output: int, confidence_level: float) -> Tensor:
        """(n, 2): the central interval of the Dirichlet's margin, which is a beta distribution."""
        chances, _, epistemic = (part.cpu().numpy() for part in self.distribution(rows))
        strength, chance = chances.shape[1] / epistemic[:, None], chances[:, [output]]
        levels = [(1 - confidence_level) / 2, (1 + confidence_level) / 2]
        ends = special.betaincinv(strength * chance, strength * (1 - chance), levels)
        return torch.from_numpy(ends)

    @property
    def _means(self) -> Tensor:
        return self.evidence[[span.stop - 1 for span in self.layout.spans]]

    @property
    def _base(self) -> Tensor:
        return self._means.sum(0) / self._means.sum()

    @property
    def _moves(self) -> Tensor:
        """(K, C): each knot's move away from the average row's probabilities, times S."""
        change = self.evidence - self._means[self.layout.owners(self.evidence.device)]
        return change - self._base * change.sum(1, keepdim=True)


def secant_of_exp(one: Tensor, other: Tensor) -> Tensor:
    """The slope of exp between two logs, which is the logarithmic mean of their exponentials."""
    gap = -(one - other).abs()
    return torch.maximum(one, other).exp() * torch.where(gap == 0, 1, gap.expm1() / gap)


def divisia(changes: Tensor, log_p: Tensor, log_start: Tensor) -> Tensor:
    """The terms' ``changes`` of the logits (terms, n, C), which it overwrites, as changes of p.

    This is the logarithmic mean Divisia index (Ang, 2005): exact, and zero where a change is.
    """
    mean = secant_of_exp(log_p, log_start)
    common = (changes * (mean / mean.sum(1, keepdim=True))).sum(2, keepdim=True)
    return changes.sub_(common).mul_(mean)


def _change_in_kept(fading: Tensor, before: Tensor) -> tuple[Tensor, Tensor]:
    """The mean of two rows' shares of evidence kept, and each term's part of their difference."""
    logs = -fading.sum(0), -before.sum(0)
    return (logs[0].exp() + logs[1].exp()) / 2, (before - fading) * secant_of_exp(*logs)


def _split(
    fading: Tensor,
    output: int,
    base: Tensor,
    parts: Tensor,
    p: Tensor,
    q: Tensor,
    epistemic: Tensor,
) -> Decomposition:
    """From ``parts`` (1 + J, n, C) that add up to ``p - base``, the splits of q and of G.

    ``q - p`` is what leaving the training range did, so it goes to the features that left it.
    """
    contributions = parts[..., output] + _portions(fading) * (q - p)[:, output]
    aleatoric = -(parts * (p + base)).sum(2)
    contributions[0], aleatoric[0] = base[output], impurity(base)
    return Decomposition(contributions, aleatoric, epistemic)

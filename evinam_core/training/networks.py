"""The feature networks. Each is a function of one number, so it runs on the knots alone."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from evinam_core.model import constants
from evinam_core.model.layout import Layout
from evinam_core.model.pooling import mid_ranks


class FeatureNetworks(nn.Module):
    """All terms' networks as one batched product. Calling it gives the raw table (K, outputs).

    A level, a missing value and the background have a free weight per output, which is what a
    network on a one-hot input amounts to. Every table starts at zero.
    """

    inputs: Tensor
    slots: Tensor
    step_scale: Tensor

    def __init__(
        self,
        layout: Layout,
        counts: Tensor,
        n_outputs: int,
        generator: torch.Generator,
        n_hidden: int = constants.HIDDEN_UNITS,
    ) -> None:
        super().__init__()
        rows_at = counts.cpu().numpy()
        curves = [
            (span.start, term.knots, term.column.period)
            for term, span in zip(layout.terms, layout.spans[1:], strict=True)
            if not term.is_category and len(term.knots) > 2
        ]
        longest = max((len(knots) for _, knots, _ in curves), default=0)
        inputs = np.zeros((len(curves), longest, 1 + constants.NETWORK_COSINES))
        # Knots that no network serves read a row of zeros placed after the networks' outputs.
        slots = np.full(layout.size, len(curves) * longest)
        # Adam moves every weight equally fast; those of knots with few rows are slowed.
        step_scale = 3 * rows_at / (rows_at + 100)
        for index, (start, knots, period) in enumerate(curves):
            span = slice(start, start + len(knots))
            inputs[index, : len(knots)] = (
                _waves(knots / period) if period else _inputs(knots, rows_at[span])
            )
            slots[span], step_scale[span] = index * longest + np.arange(len(knots)), 0.0
        self.register_buffer("inputs", torch.from_numpy(inputs).float())
        self.register_buffer("slots", torch.from_numpy(slots))
        self.register_buffer("step_scale", torch.from_numpy(step_scale).float()[:, None])

        def same_for_all(*shape: int) -> nn.Parameter:
            # One start for all networks makes the fit independent of the order of the columns.
            start = 0.5 * torch.randn(*shape, generator=generator)
            return nn.Parameter(start.repeat(len(curves), 1, 1))

        self.first = same_for_all(1 + constants.NETWORK_COSINES, n_hidden)
        self.bias = same_for_all(1, n_hidden)
        self.second = nn.Parameter(torch.zeros(len(curves), n_hidden, n_outputs))
        self.free = nn.Parameter(torch.zeros(layout.size, n_outputs))
        self.to(counts.device)

    def forward(self) -> Tensor:
        return self.with_pullback()[0]

    def with_pullback(self) -> tuple[Tensor, Callable[[Tensor], list[Tensor]]]:
        """The table, and the chain rule from a loss's gradient by it to those by the parameters.

        On networks this small, autograd's bookkeeping takes longer than the arithmetic.
        """
        before = torch.baddbmm(self.bias, self.inputs, self.first)
        hidden, unit = nn.functional.silu(before), 2 / before.shape[2] ** 0.5
        outputs = torch.bmm(hidden, self.second)
        padded = nn.functional.pad(outputs.flatten(0, 1) * unit, (0, 0, 0, 1))

        def pullback(by_table: Tensor) -> list[Tensor]:
            by_padded = torch.zeros_like(padded).index_copy_(0, self.slots, by_table * unit)
            by_outputs, gate = by_padded[:-1].view_as(outputs), before.sigmoid()
            by_before = by_outputs.bmm(self.second.mT) * gate.addcmul(hidden, 1 - gate)
            return [
                self.inputs.mT.bmm(by_before),
                by_before.sum(1, keepdim=True),
                hidden.mT.bmm(by_outputs),
                by_table * self.step_scale,
            ]

        return padded.index_select(0, self.slots).addcmul(self.step_scale, self.free), pullback


def _waves(turns: np.ndarray) -> np.ndarray:
    """The inputs of a cycle: sines and cosines weighted by 1/frequency, so that its ends meet."""
    columns = np.arange(1 + constants.NETWORK_COSINES)
    frequency = 1 + columns // 2
    return (
        np.cos(2 * np.pi * (turns[:, None] % 1) * frequency - np.pi / 2 * (columns % 2)) / frequency
    )


def _inputs(knots: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The standardised value, and cosines of its rank weighted by 1/frequency."""
    share = counts / counts.sum()
    value = (knots - knots[0]) / (knots[-1] - knots[0])
    value -= share @ value
    value /= np.sqrt(share @ value**2)
    rank = mid_ranks(counts)
    frequency = np.arange(1, 1 + constants.NETWORK_COSINES)
    return np.column_stack(
        [np.arcsinh(value), np.cos(np.pi * rank[:, None] * frequency) / frequency]
    )

"""The additive network, with the link before the sum (Eq. 8 and 9) or after it (Eq. 6)."""

import torch
from torch import Tensor, nn

from evinam_core.model import constants
from evinam_core.model.layout import BACKGROUND_SIZE
from evinam_core.training.design import Design
from evinam_core.training.learned.heads import Evidence, Head, Softmax
from evinam_core.training.learned.loop import Network
from evinam_core.training.networks import FeatureNetworks


class Additive(Network):
    """Its state is one table (K, P). With a ``forwarded`` link, it adds up to the parameters."""

    floors: Tensor
    owners: Tensor

    def __init__(
        self,
        design: Design,
        head: Head,
        forwarded: bool,
        generator: torch.Generator,
        hidden_units: int = constants.HIDDEN_UNITS,
    ) -> None:
        super().__init__()
        layout, n_outputs = design.layout, len(head.floors)
        self.head, self.forwarded, self.n_terms = head, forwarded, len(layout.spans)
        self.networks = FeatureNetworks(layout, design.counts, n_outputs, generator, hidden_units)
        # Eq. 8 as printed adds 1 to α for every feature, so that intervals would change with their
        # number. Floors are added once, in the background.
        floors = torch.zeros(layout.size, n_outputs)
        floors[:BACKGROUND_SIZE] = torch.tensor(head.floors)
        self.register_buffer("floors", floors)
        self.register_buffer("owners", layout.owners(design.device))
        # Probabilities still add up to one if each term's get a weight, and the weights do.
        self.term_weights = nn.Parameter(
            torch.zeros(self.n_terms * (forwarded and type(head) is Softmax))
        )
        self.to(design.device)

    def forward(self) -> list[Tensor]:
        raw = self.networks()
        if not self.forwarded:
            return [raw / self.n_terms**0.5]
        if isinstance(self.head, Evidence):
            # Eq. 9 has no bias: the background is the 1 that every class starts with.
            return [torch.where(self.floors > 0, 1.0, self.head.link(raw, self.n_terms - 1))]
        table = self.head.link(raw, self.n_terms) + self.floors
        return [
            table * self.term_weights.softmax(0)[self.owners, None]
            if len(self.term_weights)
            else table
        ]

    def read(self, state: list[Tensor], rows: Design) -> Tensor:
        sums = rows @ state[0]
        return sums if self.forwarded else self.head.parameters(sums)

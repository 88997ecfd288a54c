"""Last steps that every fitted table (K, C) goes through."""

from torch import Tensor

from evinam_core.training.design import Design


def term_means(design: Design, table: Tensor) -> Tensor:
    """Each term's mean over the training rows, (1 + J, C)."""
    means = table.new_zeros(len(design.layout.spans), table.shape[1])
    owners = design.layout.owners(design.device)
    return means.index_add_(0, owners, table * design.mass[:, None] / design.n_rows)


def fill_unseen(design: Design, table: Tensor) -> Tensor:
    """Give what training never saw the term's mean."""
    filled = table.clone()
    filled[[span.stop - 1 for span in design.layout.spans]] = term_means(design, table)
    return filled


def centred(design: Design, table: Tensor) -> Tensor:
    """Move each term's mean into the background. What training never saw contributes zero."""
    means = term_means(design, table)
    table = fill_unseen(design, table) - means[design.layout.owners(design.device)]
    table[design.layout.spans[0]] = means.sum(0)
    return table

import torch

from evinam_core.progress import Monitor
from evinam_core.training.gradient import Losses, Schedule, descend


def test_the_steps_are_those_of_torchs_adamw():
    ours, theirs = ([torch.ones(3).requires_grad_(), torch.eye(2).requires_grad_()] for _ in "ab")

    def loss(parameters):
        return (parameters[0] - torch.arange(3)).pow(4).sum() + parameters[1].exp().sum()

    def losses(step):
        return Losses(0.0, -step, lambda: torch.autograd.grad(loss(ours), ours))

    descend(ours, losses, Schedule(0.1, most_steps=11, warm_up=1, weight_decay=0.2), Monitor())
    optimizer = torch.optim.AdamW(theirs, lr=0.1, betas=(0.9, 0.99), weight_decay=0.2)
    for _ in range(10):
        optimizer.zero_grad()
        loss(theirs).backward()
        optimizer.step()
    torch.testing.assert_close(ours, theirs)

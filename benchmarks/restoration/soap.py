"""SOAP (Vyas and others, 2024): Adam, along the principal axes of each kernel's gradients."""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor, nn

BETAS = (0.9, 0.99)


class Kernels:
    """Adam's averages for kernels of one shape, seen as matrices with a row for each output."""

    def __init__(self, kernels: list[Tensor]) -> None:
        self.kernels = kernels
        self.mean = torch.zeros_like(torch.stack(kernels).flatten(2))
        self.square = torch.zeros_like(self.mean)  # along the axes
        sides = self.mean.shape[1:]
        self.axes = [torch.eye(n).to(self.mean).repeat(len(kernels), 1, 1) for n in sides]
        self.spreads = [torch.zeros_like(axes) for axes in self.axes]

    def step(self, rate: Tensor, decay: float) -> None:
        gradient = torch.stack([p.grad for p in self.kernels]).flatten(2)  # type: ignore[misc]
        for spread, x in zip(self.spreads, (gradient, gradient.mT), strict=True):
            spread.baddbmm_(x, x.mT, beta=BETAS[1])
        left, right = self.axes
        self.mean.lerp_(gradient, 1 - BETAS[0])
        self.square.lerp_((left.mT @ gradient @ right).square(), 1 - BETAS[1])
        move = left @ (left.mT @ self.mean @ right / (self.square.sqrt() + 1e-8)) @ right.mT
        now = torch.stack(self.kernels)
        torch._foreach_copy_(self.kernels, list(now - rate * (move.view(now.shape) + decay * now)))

    def turn(self) -> None:
        turns = []
        for axes, spread in zip(self.axes, self.spreads, strict=True):
            found = torch.linalg.eigh(spread.double()).eigenvectors.to(axes)
            turns.append((found.mT @ axes).square())
            axes.copy_(found)
        self.square.copy_(turns[0] @ self.square @ turns[1].mT)


class Soap:
    """SOAP for kernels and AdamW for biases. It needs a warm-up, as its averages start at zero.

    `rate` is a tensor on the device, so that a CUDA graph sees it change.
    """

    def __init__(self, parameters: Iterable[nn.Parameter], rate: Tensor, decay: float) -> None:
        self.rate, self.decay = rate, decay
        shapes: dict[torch.Size, list[Tensor]] = defaultdict(list)
        biases: list[Tensor] = []
        for p in parameters:
            (shapes[p.shape] if p.ndim > 1 else biases).append(p)
        self.groups = [Kernels(kernels) for kernels in shapes.values()]
        self.adam = torch.optim.AdamW(
            biases, rate, BETAS, weight_decay=0, fused=True, capturable=rate.is_cuda
        )

    @torch.no_grad()
    def step(self) -> None:
        self.adam.step()
        for group in self.groups:
            group.step(self.rate, self.decay)

    def turn(self) -> None:
        """Find the axes again. That is slow, so do it every few dozen steps."""
        for group in self.groups:
            group.turn()

"""One optimizer step."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from .evaluation import tally
from .feed import Feed


class Step:
    """Forward, backward and AdamW on one batch. Nothing in it waits for the device.

    Args:
        model: already on `device`.
        device: where the batches will be.
        weight_decay: AdamW's; zero gives plain Adam.
        autocast: compute in bfloat16 where torch holds that to be safe.
        channels_last: try that layout for pixels.
    """

    def __init__(
        self,
        model: nn.Module,
        device: torch.device,
        weight_decay: float,
        autocast: bool = False,
        channels_last: bool = True,
    ) -> None:
        self.model, self.device, self.autocast = model, device, autocast
        inner = model.module if isinstance(model, DistributedDataParallel) else model
        unsafe = device.type == "cpu" and any(map(_upsets_onednn, inner.modules()))
        self.feed = Feed(inner, channels_last and not unsafe)
        # A tensor, because a graph would keep the value that a Python number had when captured.
        self.rate = torch.zeros((), device=device)
        self.optimizer = torch.optim.AdamW(
            model.parameters(),
            self.rate,
            weight_decay=weight_decay,
            fused=True,
            capturable=device.type == "cuda",
        )

    def __call__(self, images: Any, labels: Tensor, rate: float) -> Tensor:
        """Take a step at this learning rate. Returns the batch's :func:`tally`."""
        self.rate.fill_(rate)
        return self.run(images, labels)

    def run(self, images: Any, labels: Tensor, retry: bool = True) -> Tensor:
        result = self.feed(images, partial(self._gradients, labels=labels), retry)
        self.optimizer.step()
        return result

    def _gradients(self, images: Any, labels: Tensor) -> Tensor:
        self.optimizer.zero_grad()
        with torch.autocast(self.device.type, torch.bfloat16, self.autocast, cache_enabled=False):
            result = tally(self.model(images), labels)
        (result[0] / result[2].detach().clamp(min=1)).backward()
        return result.detach()


def _upsets_onednn(layer: nn.Module) -> bool:
    """Whether this may be a strided 1×1 convolution with fewer than 16 input channels.

    In channels-last, oneDNN writes past a buffer as it computes that kernel's gradient, which then
    is wrong, or the process crashes: https://github.com/uxlfoundation/oneDNN/issues/6035
    """
    return getattr(layer, "stride", None) != (1, 1) and any(
        getattr(layer, "kernel_size", None) == (1, 1)
        if nn.parameter.is_lazy(weight)
        else weight.shape[2:] == (1, 1) and weight.shape[1] < 16
        for weight in layer.parameters(recurse=False)
    )

"""Hand a model its batches in a form that it accepts, and in the faster layout if it can.

Only running a model shows what it accepts. So the likeliest form is tried on the real batch, and
if the model raises, the attempt is undone and the next form is tried.
"""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

from ..codec import Coefficients, decode, encode
from ..conversion import Twin, takes_coefficients

T = TypeVar("T")


class Form(NamedTuple):
    """A domain, Tensor or Coefficients, and a layout. Other inputs pass as they are."""

    domain: type
    channels_last: bool = False

    def of(self, images: Any) -> Any:
        if isinstance(images, Tensor) and self.domain is Coefficients:
            return encode(images)
        if isinstance(images, Coefficients) and self.domain is Tensor:
            images = decode(images)
        if self.domain is not Tensor:
            return images
        # Convolutions keep their input's layout, so the weights can stay as they are.
        layout = torch.channels_last if self.channels_last else torch.contiguous_format
        return images.to(memory_format=layout)


class Feed:
    """Finds the form for one model and one data set.

    Attributes:
        forms: those still possible, the one in use first. Empty until the first batch.
    """

    def __init__(self, model: nn.Module, channels_last: bool = True) -> None:
        self.model, self.channels_last = model, channels_last
        self.dtype = next((p.dtype for p in model.parameters() if p.is_floating_point()), None)
        self.forms: list[Form] = []

    def __call__(self, images: Any, work: Callable[[Any], T], retry: bool = True) -> T:
        """Return ``work(images)``, where `work` runs the model."""
        if self.dtype is not None:
            images = tree_map(lambda t: t.to(self.dtype) if t.is_floating_point() else t, images)
        first, forms = not self.forms, self.forms or self._candidates(images)
        if not retry or len(forms) == 1:
            return work(forms[0].of(images))
        errors: list[Exception] = []
        undo = _snapshot(self.model, tree_leaves(images)[0].device)
        for place, form in enumerate(forms):
            try:
                with ExitStack() as checks:
                    if first and form.channels_last:
                        if "torch._dynamo" in sys.modules:  # or it would compile the check too
                            checks.enter_context(torch.compiler.set_stance("force_eager"))
                        checks.enter_context(_LayoutCheck())
                    result = work(form.of(images))
            except (MemoryError, torch.OutOfMemoryError):
                raise
            except Exception as error:
                undo()
                errors += [] if form.channels_last else [error]
            else:
                self.forms = [later for later in forms[place:] if later.domain is form.domain]
                errors.clear()  # their tracebacks hold this frame, and so the batch and the model
                return result
        # The wrong domain nearly always fails on its type, so any other error is the real one.
        real, *others = sorted(errors, key=lambda e: isinstance(e, TypeError | AttributeError))
        for other in others:
            real.add_note(f"In the other domain the model raised {other!r:.200}")
        raise real

    def _candidates(self, images: Any) -> list[Form]:
        if not isinstance(images, Tensor | Coefficients) or len(images.shape) != 4:
            return [Form(object)]
        pixels, coefficients = [Form(Tensor)], [Form(Coefficients)]
        # Channels-last is faster only where oneDNN or cuDNN has kernels for it.
        if self.channels_last and images.device.type != "mps" and images.dtype != torch.float64:
            pixels.insert(0, Form(Tensor, channels_last=True))
        if _is_fused(self.model):
            return pixels + coefficients  # decoding is the first thing that it would do
        if isinstance(images, Coefficients) or takes_coefficients(self.model):
            return coefficients + pixels
        return pixels + coefficients


def _is_fused(model: nn.Module) -> bool:
    return isinstance(model, Twin) and any(getattr(m, "fused", False) for m in model.modules())


def _snapshot(model: nn.Module, device: torch.device) -> Callable[[], None]:
    """A function that puts back what a forward pass changes: buffers, and the random state."""
    saved = [
        (module, name, buffer, buffer.detach().clone())
        for module in model.modules()
        if module.training
        for name, buffer in module._buffers.items()
        if buffer is not None and not nn.parameter.is_lazy(buffer)
    ]
    accelerator = None if device.type == "cpu" else torch.get_device_module(device)
    state, device_state = torch.get_rng_state(), accelerator and accelerator.get_rng_state(device)

    def undo() -> None:
        for module, name, buffer, values in saved:
            buffer.data.copy_(values)
            module._buffers[name] = buffer
        torch.set_rng_state(state)
        if accelerator:
            accelerator.set_rng_state(device_state, device)

    return undo


class _LayoutCheck(TorchFunctionMode):
    """In another layout ``view`` raises. This raises for what would quietly go wrong instead.

    That is ``as_strided``, and a write in place on either side of a reshape that now has to copy.
    """

    def __init__(self) -> None:
        super().__init__()
        self.copies: dict[Tensor, tuple[Tensor, int]] = {}  # each with its source, and its version

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, result = getattr(func, "__name__", ""), func(*args, **(kwargs or {}))
        read = [self.copies[x] for x in args if isinstance(x, Tensor) and x in self.copies]
        if name.startswith("as_strided") or any(x._version != version for x, version in read):
            raise RuntimeError(f"{name} depends on the layout")
        reshapes = name in ("reshape", "reshape_as", "flatten", "ravel", "contiguous")
        if reshapes and args and result.data_ptr() != args[0].data_ptr():
            self.copies[result] = args[0], args[0]._version
        return result

    def __exit__(self, *exception: Any) -> None:
        super().__exit__(*exception)
        if any(copy._version for copy in self.copies):
            raise RuntimeError("a write in place depends on the layout")

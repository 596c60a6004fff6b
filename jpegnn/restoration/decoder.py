"""Run the shipped networks over a file's planes, a tile at a time."""

import functools
import itertools
import math
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..codec.coefficients import Coefficients
from ..codec.transform import encode
from ..files import JpegImage, Source, read
from ..training import pick_device
from .network import Networks

WEIGHTS = Path(__file__).with_name("weights.pt")
TILE = 96  # the most blocks along a tile's side
MARGIN = 4  # blocks around a tile: as far as either network sees, so that tiles join exactly
FINE_STEPS = (9, 21)  # mean steps between which restoring fades in: qualities 92 to 82


def restore(source: Source | JpegImage, device: str | torch.device | None = None) -> Coefficients:
    """Decode a JPEG file with less blocking and ringing than an ordinary decoder leaves.

    Args:
        source: a path, bytes or a binary file, or what :func:`jpegnn.read` made of one.
        device: where the networks run; by default the best one present.

    Returns:
        The upright RGB picture on a scale of 0 to 1: float32, (1, 3, H, W), on the CPU.

    >>> import jpegnn
    >>> z = jpegnn.encode(jpegnn.data.photo("coffee", size=64))
    >>> image = jpegnn.JpegImage.from_coefficients(z, quality=10)
    >>> jpegnn.restore(image).shape
    torch.Size([1, 3, 64, 64])
    """
    image = source if isinstance(source, JpegImage) else read(source)
    return encode(restored_pixels(image, device))


def networks() -> Networks:
    """A new copy of the shipped networks, ``plane`` and ``chroma``, to export or train further."""
    with torch.random.fork_rng(devices=[]):  # leave the caller's random numbers as they were
        pair = Networks()
    pair.load_state_dict(torch.load(WEIGHTS, weights_only=True))
    return pair.to(memory_format=torch.channels_last).eval()  # type: ignore[call-overload]


@functools.cache
def _networks_on(device: torch.device) -> Networks:
    return networks().to(device, torch.float32)


def restored_pixels(image: JpegImage, device: str | torch.device | None = None) -> Tensor:
    """What :func:`restore` gives, as pixels."""
    height, width = image.size
    device, unit = pick_device(device), 2 ** (image.precision - 8)
    doubt = 1 - trust(image.planes[0], image.tables / unit)
    if (doubt == 1).all():  # the networks' answer would count for nothing
        return image._picture(image._samples(1))
    samples = torch.empty(1, len(image.planes), height, width, dtype=torch.float32)
    for index, plane in enumerate(restored_planes(image, device)):
        samples[0, index] = plane[:height, :width]
    samples.add_(128).mul_(unit / (256 * unit - 1)).clamp_(0, 1)
    if doubt.any():
        samples.lerp_(image._samples(1), doubt)
    return image._picture(samples)


def trust(luma: Tensor, tables: Tensor) -> Tensor:
    """How far to follow the networks in each plane, from 0 to 1: shape (planes, 1, 1).

    Where an ordinary decoder is all but exact, their own noise would do harm. That is so with the
    finest steps, and in a mosaic: all its blocks are flat, with jumps too large for a gentle slope.

    Args:
        luma: the first plane's integers, (rows, columns, 8, 8).
        tables: (planes, 8, 8), on an 8-bit scale.
    """
    fine, coarse = FINE_STEPS
    fade = ((tables.mean((1, 2), keepdim=True) - fine) / (coarse - fine)).clamp(0, 1)
    levels = luma[:, :, 0, 0] * tables[0, 0, 0] / 8
    jumps = [(levels.diff(dim=axis).abs() > tables[0, 0, 1] / 2).sum() for axis in (0, 1)]
    detail = (luma.flatten(2)[:, :, 1:] != 0).any()
    return fade * (detail | (jumps[0] + jumps[1] == 0))


@torch.no_grad()
def restored_planes(image: JpegImage, device: str | torch.device | None = None) -> list[Tensor]:
    """Each plane's samples on an 8-bit scale, less 128: enlarged, but not cut or clipped."""
    pair = _networks_on(pick_device(device))
    tables = image.tables[None] / 2 ** (image.precision - 8)
    most = [max(factors) for factors in zip(*image.sampling, strict=True)]
    factors = [(most[0] / down, most[1] / across) for down, across in image.sampling]

    def alone(index: int) -> Tensor:
        x = _in_tiles(pair.plane, image.planes[index][None, None], tables[:, [index]])
        mode = "bilinear" if max(factors[index]) == 2 else "nearest"  # as libjpeg enlarges
        return F.interpolate(x, scale_factor=factors[index], mode=mode)[0, 0]

    planes = [alone(0)]
    if (
        image.color_space in ("YCbCr", "YCCK")
        and factors[1] == factors[2]
        and {*factors[1]} <= {1, 2}
    ):
        chroma, luma = torch.stack(image.planes[1:3])[None], planes[0][None, None]
        height, width = (int(8 * n * f) for n, f in zip(chroma.shape[2:4], factors[1], strict=True))
        missing = (0, width - luma.shape[3], 0, height - luma.shape[2])
        luma = F.pad(luma, missing, mode="replicate").clamp_(-128, 127)
        planes += _in_tiles(pair.chroma, chroma, tables[:, 1:3], luma)[0].unbind()
    return planes + [alone(index) for index in range(len(planes), len(image.planes))]


def _in_tiles(network: nn.Module, integers: Tensor, tables: Tensor, *luma: Tensor) -> Tensor:
    """``network(integers, tables, *luma)``, in little more memory than its result."""
    planes, rows, columns = integers.shape[1:4]
    height, width = luma[0].shape[2:] if luma else (8 * rows, 8 * columns)
    out = torch.empty(1, planes, height, width, dtype=torch.float32)
    down, across, weight = height // rows, width // columns, next(network.parameters())
    for (top, bottom), (left, right) in itertools.product(_spans(rows), _spans(columns)):
        y, x = max(top - MARGIN, 0), max(left - MARGIN, 0)
        y_end, x_end = bottom + MARGIN, right + MARGIN
        inputs = [integers[:, :, y:y_end, x:x_end], tables]
        inputs += [part[..., y * down : y_end * down, x * across : x_end * across] for part in luma]
        tile = network(*(part.to(weight) for part in inputs))
        target = out[..., top * down : bottom * down, left * across : right * across]
        tile = tile[..., (top - y) * down :, (left - x) * across :]
        target.copy_(tile[..., : target.shape[2], : target.shape[3]])
    return out


def _spans(length: int) -> list[tuple[int, int]]:
    """Cut a row or column of blocks into the fewest equal spans that fit a tile."""
    count = math.ceil(length / TILE)
    return list(itertools.pairwise(length * index // count for index in range(count + 1)))

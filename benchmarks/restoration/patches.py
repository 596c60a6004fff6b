"""Training batches, cut and compressed on the device that trains on them."""

import io
import math
import random
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from jpegnn import codec
from jpegnn.restoration.network import BlockDCT

from .graphics import drawing, mosaic

LARGEST = 1024  # longer photographs are shrunk to this
FILTERS = (Image.Resampling.LANCZOS, Image.Resampling.BICUBIC, Image.Resampling.BOX)

# A picture, how often its pixels are drawn, and the grid on which its patches start.
Source = tuple[np.ndarray, float, int]


def versions(path: Path) -> list[Source]:
    """A photograph at several scales, and as it would be if it had been a JPEG file before."""
    rng = random.Random(path.stem[:12])
    picture = Image.open(path).convert("RGB")
    picture.thumbnail((LARGEST, LARGEST), Image.Resampling.LANCZOS, reducing_gap=None)
    found = [(np.asarray(picture), 1.0, 1)]
    for low, high, weight in [(0.35, 0.55, 2), (0.55, 0.9, 1.3), (1.05, 1.6, 0.05)]:
        scale = rng.uniform(low, high)
        size = (round(picture.width * scale), round(picture.height * scale))
        method = rng.choice(FILTERS if scale < 1 else FILTERS[:2])
        found.append((np.asarray(picture.resize(size, method)), weight, 1))
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=rng.randint(70, 98), subsampling=rng.choice([0, 2, 2]))
    saved = np.asarray(Image.open(file))
    return [*found, (saved, 0.04, 1), (saved, 0.04, 16)]


def sources(paths: Sequence[Path], drawings: int) -> list[Source]:
    """Every version of the photographs, and drawings that make up a fiftieth of all candidates."""
    with ProcessPoolExecutor() as pool:
        found = [source for group in pool.map(versions, paths) for source in group]
        drawn = [np.asarray(picture) for picture in pool.map(drawing, range(drawings))]
        tiled = [np.asarray(picture) for picture in pool.map(mosaic, range(drawings // 5))]
    share = sum(x.size * weight for x, weight, _ in found) / 49 / sum(x.size for x in drawn + tiled)
    return found + [(x, share, 1) for x in drawn] + [(x, share, 16) for x in tiled]


def random_tables(rng: random.Random) -> Tensor:
    """A table for luma and one for chroma, (2, 8, 8): libjpeg's, or one time in five bent."""
    low, high = rng.choices([(1, 8), (8, 50), (50, 96)], [3, 79, 18])[0]
    quality = int(math.exp(rng.uniform(math.log(low), math.log(high))))
    pair = torch.stack([codec.quantization_table(quality, chroma) for chroma in (False, True)])
    tables = pair[:, codec.zigzag().argsort()].view(2, 8, 8).float()
    if rng.random() < 0.8:
        return tables
    # Lean towards a table that is flat, or a ramp, of about the same coarseness.
    tables = tables[rng.choice([[0, 1], [0, 1], [0, 0], [1, 1]])].log()
    ramp = (1 + rng.choice([0, 0.3, 1]) * (torch.arange(8) + torch.arange(8)[:, None])).log()
    ramp = ramp - ramp.mean() + tables.mean((1, 2), keepdim=True) + rng.uniform(-0.7, 0.3)
    bent = tables.lerp(ramp, min(1, rng.uniform(0, 1.3))) + rng.uniform(0, 0.2) * torch.randn(8, 8)
    return (bent.mT if rng.random() < 0.5 else bent).exp().round().clamp(1, rng.choice([255, 999]))


class Patches(nn.Module):
    """Random patches and tables. No step waits for the host, so a CUDA graph can hold it."""

    pixels: Tensor
    places: Tensor
    odds: Tensor
    tables: Tensor

    def __init__(self, found: Sequence[Source], tables: int = 8192) -> None:
        super().__init__()
        self.dct = BlockDCT()
        starts = np.cumsum([0] + [x.size // 3 for x, _, _ in found])
        places = [(starts[i], *x.shape[:2], grid) for i, (x, _, grid) in enumerate(found)]
        odds = torch.tensor([x.size * weight for x, weight, _ in found]).cumsum(0)
        pixels = np.concatenate([x.reshape(-1, 3) for x, _, _ in found])
        rng = random.Random(0)
        self.register_buffer("pixels", torch.from_numpy(pixels))
        self.register_buffer("places", torch.tensor(places))
        self.register_buffer("odds", odds / odds[-1])
        self.register_buffer("tables", torch.stack([random_tables(rng) for _ in range(tables)]))

    def forward(self, count: int, side: int) -> tuple[Tensor, Tensor]:
        """YCbCr samples less 128, (count, 3, side, side), and their tables, (count, 3, 8, 8)."""
        device = self.pixels.device
        dice = iter(torch.rand(16, 3 * count, 1, 1, device=device))
        chosen = torch.searchsorted(self.odds, next(dice))
        start, height, width, grid = self.places[chosen].unbind(-1)
        forwards = torch.arange(side, device=device)
        rows, columns = (
            (next(dice) * (length - side + 1)).long() // grid * grid
            + torch.where(next(dice) < 0.5, line, side - 1 - line)
            for length, line in [(height, forwards[:, None]), (width, forwards)]
        )
        index = start + rows * width + columns
        x = self.pixels[torch.where(next(dice) < 0.5, index, index.mT)].permute(0, 3, 1, 2).float()

        # Flat patches teach little, so keep a third of them, by a draw that favours detail.
        detail = 1 + x[:, 1, ::4].diff().abs().mean((1, 2)).clamp(max=10)
        x = x[(next(dice).flatten().log() / detail**1.5).topk(count).indices.sort().values]
        dice = iter(torch.rand(16, count, 1, 1, device=device))

        def sometimes(chance: float) -> Tensor:
            return (next(dice) < chance)[:, None]

        x = torch.where(sometimes(0.3), x.roll(1, 1), x)
        x = torch.where(sometimes(0.3), x.flip(1), x)
        x = x.lerp(
            x.mean(1, keepdim=True), sometimes(0.4) * (1.2 * next(dice)[:, None] ** 2).clamp(max=1)
        )
        x = x * (1 + sometimes(0.5) * (0.6 * next(dice)[:, None] - 0.4))
        grain = torch.randn(count, 4, side, side, device=device)
        grain = grain[:, :1] + 0.5 * grain[:, 1:]
        x = x + sometimes(0.15) * 3 * next(dice)[:, None] * grain
        x = codec.rgb_to_ycbcr(x.round().clamp(0, 255).contiguous()).round()
        x[:, 0] -= 128
        pair = self.tables[torch.randint(len(self.tables), (count,), device=device)]
        return x, torch.cat([pair, pair[:, 1:]], 1)

    def compress(self, x: Tensor, tables: Tensor) -> Tensor:
        """The integers that an encoder stores for these samples."""
        return (self.dct(x.round()) / tables[:, :, None, None]).round()

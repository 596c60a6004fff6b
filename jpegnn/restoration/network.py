"""Networks that choose a point in each stored coefficient's interval.

Samples here are as JPEG stores them: on a scale of 0 to 255, less 128. Integers have the shape
(N, planes, rows, columns, 8, 8) and tables (N, planes, 8, 8), both as floats.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..codec import basis, zigzag

WIDTH = 32  # features for each 2×2 samples
PLANE_DEPTH, CHROMA_DEPTH = 7, 4  # residual blocks


class BlockDCT(nn.Module):
    """The DCT of whole blocks, laid out as in a file, and kept in float32 under autocast."""

    images: Tensor

    def __init__(self) -> None:
        super().__init__()
        images = basis(torch.float32, torch.device("cpu"))[:, zigzag().argsort()]
        self.register_buffer("images", images.contiguous(), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        blocks = x.unflatten(3, (-1, 8)).unflatten(2, (-1, 8)).transpose(3, 4)
        return self._multiply(blocks, self.images)

    def inverse(self, coefficients: Tensor) -> Tensor:
        blocks = self._multiply(coefficients, self.images.T)
        return blocks.transpose(3, 4).flatten(4).flatten(2, 3)

    def _multiply(self, blocks: Tensor, matrix: Tensor) -> Tensor:
        with torch.autocast(blocks.device.type, enabled=False):
            return (blocks.flatten(4).to(matrix.dtype) @ matrix).unflatten(4, (8, 8))


class FirstLook(nn.Conv2d):
    """Samples to features of each 2×2 of them. It damps brightness, which would drown detail."""

    def __init__(self, planes: int, width: int) -> None:
        super().__init__(planes, width, 6, stride=2)

    def forward(self, x: Tensor) -> Tensor:
        kernel = self.weight - 0.9 * self.weight.mean((2, 3), keepdim=True)
        return F.conv2d(F.pad(x, (2, 2, 2, 2), mode="replicate"), kernel, self.bias, stride=2)


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1)
        self.second = nn.Conv2d(width, width, 3, padding=1)
        self.second.weight.data *= 0.3  # so that a deep stack starts near the identity

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x).relu_()).add_(x)


class Restorer(nn.Module):
    """Turn integers and their tables into samples whose coefficients round to those integers."""

    def __init__(self, depth: int, planes: int = 1, guides: int = 0) -> None:
        super().__init__()
        self.dct = BlockDCT()
        self.look = FirstLook(planes + guides, WIDTH)
        self.embed = nn.Sequential(nn.Linear(3 * 64 * planes, 64), nn.ReLU())
        self.spread = nn.ConvTranspose2d(64, WIDTH, 4, stride=4)
        self.body = nn.Sequential(*(Residual(WIDTH) for _ in range(depth)))
        self.propose = nn.Sequential(nn.Conv2d(WIDTH, 4 * planes, 3, padding=1), nn.PixelShuffle(2))
        self.adjust = nn.Linear(64, 2 * 64 * planes)
        for parameter in [*self.propose.parameters(), *self.adjust.parameters()]:
            parameter.data *= 0.1  # start near the plain decoder

    def forward(self, integers: Tensor, tables: Tensor) -> Tensor:
        return self.run(integers, tables)[0]

    def run(self, integers: Tensor, tables: Tensor, *guides: Tensor) -> tuple[Tensor, Tensor]:
        """The restored samples, and the features of each 2×2 of them."""
        steps = tables[:, :, None, None]
        known = steps.clamp(min=1)  # finer steps than training saw come from 12-bit files
        coarseness = known.mean((1, 4, 5))[..., None]
        scale = (coarseness + 16).sqrt()  # so that no quality brings huge or tiny features
        plain = self.dct.inverse(integers * steps)

        # What a picture does not show: which integers are zero, which are ±1, and their steps.
        facts = [integers.abs().sign(), integers.clamp(-2, 2) / 2, known.log() / 2 - 1.5]
        blocks = self.embed(torch.cat(torch.broadcast_tensors(*facts), 1).movedim(1, 3).flatten(3))
        seen = self.look(torch.cat([plain, *guides], 1) / scale)
        features = self.body(self.spread(blocks.movedim(3, 1)) + seen)

        wanted = self.dct(self.propose(features) * (coarseness / scale))
        # Each coefficient then weighs that proposal, and leans towards or away from zero.
        trust, lean = self.adjust(blocks).unflatten(3, (-1, 8, 8)).movedim(3, 1).chunk(2, 1)
        leaning = (1 + trust) * 2 * wanted / known + lean * integers.sign()
        moves = steps / 2 * torch.tanh(leaning)  # never more than half a step
        return plain + self.dct.inverse(moves), features


class ChromaRestorer(Restorer):
    """Restore Cb and Cr together, and enlarge them, following the edges of the restored luma."""

    def __init__(self, depth: int) -> None:
        super().__init__(depth, planes=2, guides=4)
        self.sharpen = nn.Sequential(nn.Conv2d(WIDTH, 40, 1), nn.PixelShuffle(2))
        for parameter in self.sharpen.parameters():
            parameter.data *= 0.1

    def forward(self, integers: Tensor, tables: Tensor, luma: Tensor) -> Tensor:  # type: ignore[override]
        """Give chroma at the size of `luma`, whose sides are once or twice chroma's."""
        down, across = (2 if luma.shape[i] == 8 * integers.shape[i] else 1 for i in (2, 3))
        guide = F.pixel_unshuffle(F.interpolate(luma, scale_factor=(down, across)), 2)
        chroma, features = self.run(integers, tables, guide)
        if down == across == 2:  # it has luma's size already
            return chroma

        # Each sample becomes four. They may differ as they like, so long as it stays their mean.
        smooth = F.pixel_unshuffle(F.interpolate(chroma, scale_factor=2, mode="bilinear"), 2)
        slope = smooth.unflatten(1, (2, 4)) - chroma[:, :, None]
        edge = (guide - guide.mean(1, keepdim=True))[:, None]
        edge = edge / (2 + edge.abs().mean(2, keepdim=True))
        free, follow = self.sharpen(features).unflatten(1, (2, 5)).split([4, 1], 2)
        room = slope.abs().sum(2, keepdim=True)  # where colour is flat, it stays flat
        detail = slope + room * torch.tanh(free + follow * edge)
        fine = chroma[:, :, None] + detail - detail.mean(2, keepdim=True)
        return F.avg_pool2d(F.pixel_shuffle(fine.flatten(1, 2), 2), (down, across))


class Networks(nn.Module):
    """The shipped pair: one for any single plane, and one for the chroma of YCbCr files."""

    def __init__(self) -> None:
        super().__init__()
        self.plane = Restorer(PLANE_DEPTH)
        self.chroma = ChromaRestorer(CHROMA_DEPTH)

"""Score `jpegnn.restore` against Pillow's decoding, its pixel control and published networks.

--photos holds a folder of lossless pictures for each name in GREY and KINDS. None of them was
used to train or choose the networks. The file pair.pt holds the control and the restorer that
trained beside it, which is scored as "restore, equal training".
"""

import io
import json
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from PIL import Image, ImageOps
from torch import Tensor, nn
from torchvision.transforms.functional import pil_to_tensor

import jpegnn
from jpegnn.restoration.decoder import restored_pixels
from jpegnn.restoration.network import PLANE_DEPTH, BlockDCT, Restorer

from .. import common
from .measures import psnr, psnr_b, ssim
from .train import PixelControl

GREY = ("LIVE1_gray", "Classic5")
KINDS = {
    "LIVE1_color": "photographs",
    "GB82": "photographs",
    "GB82-SC": "screenshots",
    "openclipart": "drawings",
}
DECODERS = ("JPEG", "control", "control, projected", "restore, equal training", "restore")
QUALITIES = (10, 20, 30, 40)
HARM_QUALITIES = (5, 10, 20, 30, 40, 75, 90, 95, 98, 100)
LARGEST = 768  # larger pictures are cut to this, from the top left

# Scores at QUALITIES, from the table of Jiang, Zhang and Timofte in github.com/jiaxi-jiang/FBCNN.
PUBLISHED = json.loads(Path(__file__).with_name("published.json").read_bytes())
PAIR = Path(__file__).with_name("pair.pt")
MEASURES = {"psnr": psnr, "ssim": ssim, "psnr_b": psnr_b}


def pictures(folder: Path) -> dict[str, Image.Image]:
    """The pictures of a folder, with anything transparent laid on white."""
    found = {}
    for path in sorted(folder.iterdir()):
        picture = Image.open(path).convert("RGBA")
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
        box = (0, 0, min(picture.width, LARGEST), min(picture.height, LARGEST))
        found[path.stem] = picture.convert("RGB").crop(box)
    return found


def decoded(
    picture: Image.Image, device: torch.device, **options: Any
) -> tuple[Tensor, Tensor, jpegnn.JpegImage]:
    """Save a picture, and give Pillow's 8-bit decoding, ours and the file's contents."""
    file = io.BytesIO()
    picture.save(file, "JPEG", **options)
    plain, image = pil_to_tensor(Image.open(file)), jpegnn.read(file.getvalue())
    return plain, (255 * restored_pixels(image, device)[0, : len(plain)]).round(), image


def matched_pair() -> nn.ModuleDict:
    pair = nn.ModuleDict({"match": Restorer(PLANE_DEPTH), "control": PixelControl()})
    pair.load_state_dict(torch.load(PAIR))
    return pair.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


@torch.no_grad()
def controlled(pair: nn.ModuleDict, plain: Tensor, image: jpegnn.JpegImage) -> list[Tensor]:
    """The control's picture, the same projected onto the file's intervals, and its match's."""
    height, width = plain.shape[1:]
    x = pair["control"](
        F.pad(plain[None] - 128.0, (0, -width % 8, 0, -height % 8), mode="replicate")
    )
    dct, integers, steps = BlockDCT(), image.planes[0], image.tables[0]
    projected = dct.inverse(dct(x).clamp((integers - 0.5) * steps, (integers + 0.5) * steps))
    match = pair["match"](integers[None, None].float(), steps[None, None].float())
    return [(y[0, :, :height, :width] + 128).round().clamp(0, 255) for y in (x, projected, match)]


def grey_scores(folder: Path, pair: nn.ModuleDict, device: torch.device) -> dict[str, Any]:
    """Each decoder's mean scores at QUALITIES, and how often the control loses to its match."""
    found = [picture.convert("L") for picture in pictures(folder).values()]
    scores = torch.zeros(
        len(DECODERS), len(MEASURES), len(QUALITIES), len(found), dtype=torch.float64
    )
    for column, quality in enumerate(QUALITIES):
        for index, picture in enumerate(found):
            plain, restored, image = decoded(picture, device, quality=quality)
            scores[:, :, column, index] = torch.tensor([
                [measure(x, pil_to_tensor(picture)) for measure in MEASURES.values()]
                for x in (plain, *controlled(pair, plain, image), restored)
            ])  # fmt: skip
    means = zip(DECODERS, scores.mean(3).round(decimals=4).tolist(), strict=True)
    print(folder.name, scores.mean(3)[:, 0].tolist(), flush=True)
    return {
        "pictures": len(found),
        "beats_control": (scores[3, 0] > scores[1, 0]).sum(1).tolist(),
        "measured": {name: dict(zip(MEASURES, row, strict=True)) for name, row in means},
        "published": PUBLISHED[folder.name],
    }


def gains(folder: Path, device: torch.device) -> dict[str, Any]:
    """The mean and the least gain in PSNR over Pillow, for each way to save, at HARM_QUALITIES."""
    found = pictures(folder)
    result: dict[str, Any] = {"kind": KINDS[folder.name], "pictures": len(found)}
    for form in ("4:2:0", "4:4:4", "grey"):
        result[form] = {"mean": [], "least": [], "worst": []}
        for quality in HARM_QUALITIES:
            gain = {}
            for name, colour in found.items():
                picture = ImageOps.grayscale(colour) if form == "grey" else colour
                options = {} if form == "grey" else {"subsampling": form}
                both = decoded(picture, device, quality=quality, **options)[:2]
                before, after = (psnr(x, pil_to_tensor(picture)) for x in both)
                gain[name] = after - before
            result[form]["mean"].append(round(statistics.mean(gain.values()), 3))
            result[form]["least"].append(round(min(gain.values()), 3))
            result[form]["worst"].append(min(gain, key=gain.__getitem__))
        print(folder.name, form, result[form], flush=True)
    return result


def main() -> None:
    options = common.parser(__doc__)
    options.add_argument("--photos", type=Path, required=True, help="the folder of test sets")
    args = options.parse_args()
    pair = matched_pair()
    with ThreadPoolExecutor() as pool:
        grey = pool.map(lambda name: grey_scores(args.photos / name, pair, args.device), GREY)
        gained = pool.map(lambda name: gains(args.photos / name, args.device), KINDS)
    measured = {
        "qualities": QUALITIES,
        "grey": dict(zip(GREY, grey, strict=True)),
        "harm_qualities": HARM_QUALITIES,
        "gains": dict(zip(KINDS, gained, strict=True)),
    }
    common.record("restoration", args, ", ".join([*GREY, *KINDS]), measured)


if __name__ == "__main__":
    main()

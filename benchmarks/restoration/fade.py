"""Choose the steps between which `jpegnn.restore` fades out, on pictures kept for that purpose.

They are the package's lossless photographs, JPEG photographs from --photos at half their size,
which hides their own blocks, and drawings whose seeds training never uses.
"""

import statistics
from pathlib import Path
from unittest.mock import patch

from PIL import Image
from torchvision.transforms.functional import pil_to_tensor

import jpegnn
from jpegnn.restoration import decoder

from .. import common
from .graphics import drawing
from .measures import psnr
from .scores import decoded

FADES = [(0, 1e-3), (2, 6), (4, 11), (7, 18), (9, 21)]  # the first is no fade at all
QUALITIES = (85, 90, 93, 95, 97, 98, 100)
SHIPPED = ("astronaut", "chelsea", "coffee")
SIDE = 192


def main() -> None:
    options = common.parser(__doc__)
    options.add_argument("--photos", type=Path, required=True, help="ImageNet's files, *.JPEG")
    args = options.parse_args()
    photos = [Image.open(jpegnn.data.photo_path(name)).convert("RGB") for name in SHIPPED]
    found = map(Image.open, sorted(args.photos.glob("*.JPEG")))
    large = (picture for picture in found if min(picture.size) >= 2 * SIDE)
    photos += [next(large).convert("RGB").reduce(2) for _ in range(9)]
    kinds = {
        "photographs": [p.crop((0, 0, SIDE, SIDE)) for p in photos],
        "drawings": [drawing(seed, SIDE) for seed in range(10**6, 10**6 + 6)],
    }

    def gain(picture: Image.Image, quality: int, form: str) -> float:
        plain, restored, _ = decoded(picture, args.device, quality=quality, subsampling=form)
        return psnr(restored, pil_to_tensor(picture)) - psnr(plain, pil_to_tensor(picture))

    rows = []
    for fade in FADES:
        for kind, pictures in kinds.items():
            with patch.object(decoder, "FINE_STEPS", fade):
                gains = [
                    gain(picture, quality, form)
                    for picture in pictures
                    for quality in QUALITIES
                    for form in ("4:2:0", "4:4:4")
                ]
            least, mean = round(min(gains), 3), round(statistics.mean(gains), 3)
            rows.append({"fade": fade, "kind": kind, "least": least, "mean": mean})
            print(rows[-1], flush=True)
    data = " and ".join(f"{len(pictures)} {kind}" for kind, pictures in kinds.items())
    common.record("restoration-fade", args, data, {"qualities": QUALITIES, "gains": rows})


if __name__ == "__main__":
    main()

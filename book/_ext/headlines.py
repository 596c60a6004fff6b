"""The README's headline figures, computed from the recorded results.

Run this after recording one: it rewrites that part of the README, which the results page includes.
"""

import re
from collections.abc import Iterable
from statistics import mean
from typing import Any

import chapters

from jpegnn import results

README = chapters.ROOT / "README.md"
_PLACE = re.compile(r"(?s)(<!-- headlines[^\n]*-->\n\n).*?(\n\n<!-- end of headlines -->)")


def read(name: str) -> Any:
    return results.load(name)["results"]


def span(values: Iterable[float], places: int = 1) -> str:
    """The least and the greatest of some values, or one figure if they round alike."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(f"{value:.{places}f}" for value in (ordered[0], ordered[-1])))


def restoration() -> str:
    scores, timed = read("restoration"), read("restoration-speed")
    columns = [scores["harm_qualities"].index(quality) for quality in (10, 40)]
    photographs = [found for found in scores["gains"].values() if found["kind"] == "photographs"]
    gains = span(found["4:2:0"]["mean"][column] for found in photographs for column in columns)
    live = scores["grey"]["LIVE1_gray"]
    psnr = {name: row["psnr"] for name, row in {**live["measured"], **live["published"]}.items()}

    def against(name: str, restorer: str = "restore") -> str:
        gaps = [ours - theirs for ours, theirs in zip(psnr[restorer], psnr[name], strict=True)]
        if max(map(abs, gaps)) < 0.1:
            return "level with"
        return f"{span(gaps)} dB above" if mean(gaps) > 0 else f"{span(-g for g in gaps)} dB below"

    lead = against("control", "restore, equal training")
    speed = timed["networks"]["DnCNN-3's shape"]["ms"] / timed["networks"]["restorer"]["ms"]
    return (
        f"**[A better decoder](#restoration).** `restore` gains {gains} dB over Pillow on colour "
        f"photographs at qualities 10 and 40. On grey LIVE1 it is {against('DnCNN-3')} DnCNN-3's "
        f"published PSNR, at {speed:.0f} times the speed, and {against('QGAC')} QGAC's. With equal "
        f"training it is {lead} the same layers on pixels alone. The command takes about "
        f"{timed['12 megapixels']['4:2:0']['seconds']:.0f} s on 12 megapixels."
    )


def forensics() -> str:
    runs = read("forensics")["runs"]
    ours, pixels = (mean(run["accuracy"][key] for run in runs) for key in ("detector", "pixels"))
    return (
        "**[Finds edits](#forensics).** From a file's integers, a small network tells a patch "
        f"saved twice from one saved once {ours:.1%} of the time; a pixel network gets "
        f"{pixels:.1%}. Its map of scripted splices in grey pictures has an F1 of "
        f"{mean(run['maps']['grey']['f1'] for run in runs):.2f}. That is no proof about a real "
        "photograph."
    )


def transformer() -> str:
    routes = read("transformer")["routes"]
    return (
        "**[A transformer without pixels](#a-transformer-without-pixels).** With the decoder "
        "folded into its first layer and no retraining, ViT-Tiny gets "
        f"{routes['folded, 15']['accuracy']:.1%} of 1,000 photographs right, against "
        f"{routes['decoded']['accuracy']:.1%} after decoding. It saves no time over a tuned "
        "decoder."
    )


def exactness() -> str:
    photos = read("photos")
    same = min(found["twin_against_pixel"]["agreement"] for found in photos["models"].values())
    return (
        "**[Exact](#conversion).** Twins match their pixel networks to 10⁻⁹ in float64. Converted "
        "ResNet-18 and ResNet-50 give the pixel network's class on "
        f"[{same * photos['photos']:.0f} of {photos['photos']} photographs](#real-files)."
    )


def training() -> str:
    runs = read("mnist")["runs"]
    twin, pixel = (mean(run[name]["accuracy"] for run in runs) for name in ("twin", "pixel"))
    return (
        f"**[Trains alike](#training).** One epoch of MNIST: {twin:.2%} on coefficients, "
        f"{pixel:.2%} on pixels ({len(runs)} seeds)."
    )


def speed() -> str:
    rows = read("speed")["networks"]
    tasks = [row[task] for row in rows for task in ("training", "inference")]
    fused = span((task["fused, 15"]["ratio"] for task in tasks), places=2)
    (paper,) = (row for row in rows if (row["network"], row["batch"]) == ("PaperResNet", 128))
    return (
        f"**[Level with pixels, not faster](#speed).** A fused exact twin takes {fused} times the "
        "pixel network's time. Its training step is "
        f"{paper['training']['dense']['over_fused']:.0f} times as fast as the paper's dense "
        "operator at batch 128."
    )


def planes() -> str:
    cost = read("speed")["thumbnails"]["microseconds"]
    usual, ours, control = (
        min(time for route, time in cost.items() if route.endswith(f" + {name}"))
        for name in ("PaperResNet", "PlanesNet", "PatchNet")
    )
    return (
        "**[A network designed for coefficients](#a-network-designed-for-coefficients)** "
        f"classifies CIFAR-10 JPEG files {usual / ours:.1f} times as fast as decoding and "
        "`PaperResNet`, at equal accuracy. A pixel network of the same shape gets "
        f"{usual / control:.1f} times."
    )


def loading() -> str:
    ratios = {name: row["one_thread"]["ratio"] for name, row in read("loading")["folders"].items()}
    small, large = (
        span(ratio for name, ratio in ratios.items() if name.startswith(kind))
        for kind in ("ImageNet", "12 MP")
    )
    return (
        f"**[Loading](#loading).** `JpegFolder` takes {small} times torchvision's time on ImageNet "
        f"files, and {large} times on 12-megapixel ones."
    )


def updated(readme: str) -> str:
    """Return the README with today's figures, each linked to its method."""
    lines = (restoration, forensics, transformer, exactness, training, speed, planes, loading)
    text = "\n".join(f"- {line()}" for line in lines).replace("](#", "](book/reference/results.md#")
    return _PLACE.sub(lambda place: place[1] + text + place[2], readme)


if __name__ == "__main__":
    README.write_text(updated(README.read_text(encoding="utf-8")), encoding="utf-8")

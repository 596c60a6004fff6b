"""Train the restorer and its pixel control, side by side on the same batches.

With --further, go on from a finished run without the control, which halves the time of a step.
The shipped weights' options are in the records restoration-training and restoration-further, and
their pictures in book/reference/credits.md. To ship a new run, copy WORK/further.pt to
jpegnn/restoration/weights.pt and WORK/pair.pt to this folder, and record `fade` and `scores` again.
"""

import argparse
import math
import time
from collections.abc import Callable
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from jpegnn.restoration.network import PLANE_DEPTH, WIDTH, FirstLook, Networks, Residual

from .. import common
from ..speed import meters
from .patches import Patches, sources
from .soap import Soap

LOSS_SCALE = 2.0**10  # keeps gradients within float16's range


class PixelControl(nn.Module):
    """The plane network's body on decoded pixels: no table, no integers and no interval."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            FirstLook(1, WIDTH),
            nn.Sequential(*(Residual(WIDTH) for _ in range(PLANE_DEPTH))),
            nn.Conv2d(WIDTH, 4, 3, padding=1),
            nn.PixelShuffle(2),
        )
        for parameter in self.layers[2].parameters():
            parameter.data *= 0.1

    def forward(self, x: Tensor) -> Tensor:
        return x + 8 * self.layers(x / 8)


def relative_error(x: Tensor, plain: Tensor, truth: Tensor, floors: Tensor) -> Tensor:
    """Squared error as a share of the plain decoder's, so that every quality counts alike."""
    x = torch.where((truth == 127) | (truth == -128), x.clamp(-128, 127), x)  # as it will be shown
    error, before = ((y - truth).square().mean((1, 2, 3)) for y in (x, plain))
    # The floors keep flat or nearly lossless patches from counting most.
    return (error / (before + floors.mean((1, 2, 3)) + 0.3)).mean()


def losses(
    networks: Networks, control: nn.Module | None, patches: Patches, x: Tensor, tables: Tensor
) -> Tensor:
    """The relative errors of the plane network, the control if there is one, and chroma's."""
    luma, table = x[:, :1], tables[:, :1]
    integers = patches.compress(luma, table)
    plain = patches.dct.inverse(integers * table[:, :, None, None]).round().clamp(-128, 127)
    with torch.autocast(x.device.type, enabled=x.is_cuda):
        answers = [networks.plane(integers, table), *([control(plain)] if control else [])]
    errors = [relative_error(y, plain, luma, table) for y in answers]

    # The chroma network has less to learn, and sees a quarter of the patches. Most are 4:2:0. The
    # others repeat samples down, across or both, which is how it meets 4:2:2, 4:4:0 and 4:4:4.
    x, tables, restored = x[::4], tables[::4], answers[0][::4]
    kind = torch.randint(16, (len(x), 1, 1, 1), device=x.device)
    line = torch.arange(x.shape[2], device=x.device)
    rows = torch.where(kind <= 4, line // 2, line).mT
    columns = torch.where((kind >= 2) & (kind <= 5), line // 2, line)
    x = torch.cat([restored.detach().clamp(-128, 127), x[:, 1:]], 1)
    x = x.gather(2, rows.expand_as(x)).gather(3, columns.expand_as(x))
    chroma, table = x[:, 1:], tables[:, 1:]
    integers = patches.compress(F.avg_pool2d(chroma, 2), table)
    plain = F.interpolate(patches.dct.inverse(integers * table[:, :, None, None]), scale_factor=2)
    with torch.autocast(x.device.type, enabled=x.is_cuda):
        restored = networks.chroma(integers, table, x[:, :1])
    return torch.stack([*errors, relative_error(restored, plain, chroma, table / 20)])


def graphed(step: Callable[[], None]) -> Callable[[], None]:
    """Run a few steps, then record one. Launching its small kernels one by one is far slower."""
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph):
        step()
    return graph.replay


def train(patches: Patches, args: argparse.Namespace, deadline: float) -> dict[str, object]:
    networks, control = Networks(), PixelControl()
    trained = {"plane": networks.plane, "control": control, "chroma": networks.chroma}
    pair = nn.ModuleDict({"match": networks.plane, "control": control})
    files = {"weights": networks, "pair": pair}
    if args.further:
        networks.load_state_dict(torch.load(args.work / "weights.pt"))
        del trained["control"]
        files = {"further": networks}
    modules = nn.ModuleDict(trained).to(args.device)
    modules.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    rate, total = torch.zeros((), device=args.device), torch.zeros(len(modules), device=args.device)
    optimizer = Soap(modules.parameters(), rate, decay=0.03)
    measure = torch.compile(losses, disable=args.device.type != "cuda")

    def step() -> None:
        modules.zero_grad()
        errors = measure(networks, trained.get("control"), patches, *patches(args.batch, args.side))
        (LOSS_SCALE * errors.sum()).backward()
        for network in modules.values():
            nn.utils.clip_grad_norm_(network.parameters(), LOSS_SCALE)
        for parameter in modules.parameters():
            parameter.grad.nan_to_num_(0, 0, 0)  # type: ignore[union-attr]  # if float16 overflowed
        optimizer.step()
        total.add_(errors.detach())

    run = graphed(step) if args.device.type == "cuda" else step
    curve: list[list[float]] = []
    done, progress, start = 0, 0.0, time.perf_counter()
    while progress < 1:
        total.zero_()
        first = done
        while progress < 1 and done < first + 500:
            rate.fill_(args.rate * min((done + 1) / 200, 1 - progress))
            run()
            done += 1
            if done % 50 == 5:
                optimizer.turn()
            progress = max(done / args.steps, (time.perf_counter() - start) / (deadline - start))
        curve.append([done, *(round(error / (done - first), 4) for error in total.tolist())])
        print(*curve[-1], f"{time.perf_counter() - start:.1f} s", flush=True)
        for name, network in files.items():
            state = {key: value.half().cpu() for key, value in network.state_dict().items()}
            torch.save(state, args.work / f"{name}.pt")
    return {
        "steps": done,
        "batch": args.batch,
        "side": args.side,
        "seconds": round(time.perf_counter() - start),
        "columns": ["step", *trained],
        "curve": curve[::-4][::-1],
    }


def main() -> None:
    options = common.parser(__doc__)
    add = options.add_argument
    add("--photos", type=Path, required=True, help="lossless photographs, in any subfolders")
    add("--work", type=Path, required=True, help="where to put weights.pt and pair.pt")
    add("--further", action="store_true", help="go on from WORK/weights.pt, into further.pt")
    add("--drawings", type=int, default=600, help="how many to make, and a fifth as many mosaics")
    add("--steps", type=int, default=60_000)
    add("--batch", type=int, default=32)
    add("--side", type=int, default=64, help="of a patch; a multiple of 16")
    add("--rate", type=float, default=3e-3)
    add("--seconds", type=float, default=math.inf, help="shorten the schedule to end by then")
    args = options.parse_args()
    deadline = time.perf_counter() + args.seconds
    paths = sorted(path for path in args.photos.rglob("*") if path.suffix in (".png", ".webp"))
    if not paths:
        options.error(f"expected PNG or WebP files in {args.photos}")
    args.work.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(int(args.further))  # other batches than the first run's
    torch.set_flush_denormal(True)
    meters.keep_freed_memory()
    torch.backends.cudnn.benchmark = True
    found = sources(paths, args.drawings)
    patches = Patches([s for s in found if min(s[0].shape[:2]) >= args.side]).to(args.device)
    data = f"{len(paths)} photographs, {args.drawings} drawings and {args.drawings // 5} mosaics"
    name = "restoration-further" if args.further else "restoration-training"
    common.record(name, args, data, train(patches, args, deadline))


if __name__ == "__main__":
    main()

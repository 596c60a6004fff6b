import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.ndimage
import torch
from PIL import Image

import jpegnn
from benchmarks.restoration import measures, patches, scores
from benchmarks.restoration.soap import Soap
from jpegnn import restoration, results


def pair():
    truth = np.asarray(Image.open(jpegnn.data.photo_path("camera")), float)[100:164, 200:280]
    means = truth.reshape(8, 8, 10, 8).mean((1, 3))
    return np.kron(means, np.ones((8, 8))), truth


def test_ssim_agrees_with_scipys_gaussian_window():
    def local(y):
        return scipy.ndimage.gaussian_filter(y, 1.5, radius=5)[5:-5, 5:-5]

    x, truth = pair()
    a, b = local(x), local(truth)
    top = (2 * a * b + 6.5025) * (2 * (local(x * truth) - a * b) + 58.5225)
    bottom = (a * a + b * b + 6.5025) * (local(x * x + truth * truth) - a * a - b * b + 58.5225)
    score = measures.ssim(torch.tensor(x)[None], torch.tensor(truth)[None])
    assert score == pytest.approx((top / bottom).mean())


def test_psnr_b_penalizes_only_jumps_on_the_grid():
    stripes = 10.0 * (torch.arange(64) // 8 % 2).expand(1, 64, 64)
    # Half of the pairs across block edges jump by 10, and log2(8) / log2(64) is a half.
    assert measures.psnr_b(stripes, stripes + 1) == pytest.approx(10 * np.log10(255**2 / 26))
    shifted = stripes.roll(3, 2)
    assert measures.psnr_b(shifted, shifted + 1) == pytest.approx(20 * np.log10(255))


def test_training_compresses_as_pillow_does():
    torch.manual_seed(0)
    source = patches.Patches(patches.versions(jpegnn.data.photo_path("coffee")), tables=20)
    for x, tables in zip(*source(6, 48), strict=True):
        file, table = io.BytesIO(), tables[0].int().flatten().tolist()
        Image.fromarray((x[0] + 128).byte().numpy()).save(file, "JPEG", qtables=[table])
        ours = source.compress(x[None, :1], tables[None, :1])[0, 0]
        assert (jpegnn.read(file.getvalue()).planes[0] == ours).float().mean() > 0.93


def test_soap_beats_adam_where_the_inputs_are_correlated():
    def error(soap):
        torch.manual_seed(0)
        teacher, student = (torch.nn.Conv2d(2, 3, 3) for _ in "ts")
        rate = torch.zeros(())
        if soap:
            optimizer = Soap(student.parameters(), rate, decay=0)
        else:
            optimizer = torch.optim.Adam(student.parameters(), rate, (0.9, 0.99))
        for step in range(500):
            rate.fill_(0.02 * min((step + 1) / 20, 1 - step / 500))
            x = torch.randn(16, 2, 1, 1) + 0.2 * torch.randn(16, 2, 5, 5)
            student.zero_grad()
            (student(x) - teacher(x).detach()).square().mean().backward()
            optimizer.step()
            if soap and step % 20 == 5:
                optimizer.turn()
        return (student.weight - teacher.weight).norm()

    assert error(soap=True) < 0.3 * error(soap=False)


def test_the_training_script_writes_weights_that_fit_the_shipped_networks(tmp_path):
    Image.open(jpegnn.data.photo_path("coffee")).save(tmp_path / "coffee.png")
    options = ["--steps", "2", "--batch", "6", "--side", "32", "--drawings", "3", "--device", "cpu"]
    places = ["--photos", tmp_path, "--work", tmp_path, "--output", tmp_path / "record.json"]
    command = [sys.executable, "-m", "benchmarks.restoration.train", *options, *places]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[2])
    restoration.networks().load_state_dict(torch.load(tmp_path / "weights.pt"))
    scores.matched_pair().load_state_dict(torch.load(tmp_path / "pair.pt"))
    ((step, *errors),) = results.load(tmp_path / "record.json")["results"]["curve"]
    assert step == 2 and all(0 < error < 3 for error in errors)

    subprocess.run([*command, "--further"], check=True, cwd=Path(__file__).parents[2])
    first, further = (torch.load(tmp_path / f"{name}.pt") for name in ("weights", "further"))
    changed = {name.partition(".")[0] for name in first if not first[name].equal(further[name])}
    assert changed == {"plane", "chroma"}
    torch.testing.assert_close(further, first, atol=0.01, rtol=0)

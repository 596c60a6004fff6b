import dataclasses
import io
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import scipy.fft
import torch
from PIL import Image, ImageDraw, ImageOps

import jpegnn
from jpegnn import restoration
from jpegnn.restoration import decoder, network

FIXTURES = sorted((Path(__file__).parents[1] / "files" / "fixtures").glob("*.jpg"))


def photo(name="chelsea", size=(203, 157)):
    return Image.open(jpegnn.data.photo_path(name)).crop((130, 60, 130 + size[0], 60 + size[1]))


def screenshot():
    picture = Image.new("RGB", (160, 96), "white")
    pen = ImageDraw.Draw(picture)
    pen.rectangle((0, 0, 160, 21), "navy")
    for row, colour in enumerate(["white", "black", "firebrick", "green"]):
        pen.text((5, 4 + 22 * row), "File  Edit  View  0123456", colour, font_size=13)
    return picture


def saved(picture, **options):
    file = io.BytesIO()
    picture.save(file, "JPEG", **options)
    return file.getvalue()


def shown(content):
    return np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert("RGB"))


def restored(source):
    return (255 * jpegnn.decode(jpegnn.restore(source))[0]).permute(1, 2, 0).round().numpy()


def psnr(x, truth):
    return 10 * np.log10(255**2 / np.mean((np.asarray(x, float) - np.asarray(truth)) ** 2))


def gain(picture, **options):
    content, truth = saved(picture, **options), picture.convert("RGB")
    return psnr(restored(content), truth) - psnr(shown(content), truth)


@pytest.mark.parametrize("seed", range(12))
def test_every_coefficient_stays_in_its_interval(seed):
    rng = np.random.default_rng(seed)
    picture = photo(size=rng.integers(1, 90, 2).tolist())
    if seed % 3 == 0:
        picture = Image.fromarray(rng.integers(256, size=(40, 56, 3), dtype=np.uint8))
    tables = rng.integers(1, [8, 60, 255, 255][seed % 4] + 1, (2, 64)).tolist()
    image = jpegnn.read(saved(picture, qtables=tables, subsampling=int(rng.integers(3))))
    planes = decoder.restored_planes(image)
    for x, integers, table, sampling in zip(
        planes, image.planes, image.tables, image.sampling, strict=True
    ):
        (rows, columns), (down, across) = (
            integers.shape[:2],
            np.array(image.sampling[0]) // sampling,
        )
        x = x.double().numpy().reshape(rows, 8, down, columns, 8, across).mean((2, 5))
        steps = scipy.fft.dctn(x.transpose(0, 2, 1, 3), axes=(2, 3), norm="ortho") / table.numpy()
        assert 1e-3 < np.abs(steps - integers.numpy()).max() <= 0.5 + 1e-3


@pytest.mark.parametrize("quality", [10, 40])
@pytest.mark.parametrize("mode, subsampling", [("L", 0), ("RGB", 0), ("RGB", 1), ("RGB", 2)])
def test_a_photograph_comes_nearer_to_its_original(quality, mode, subsampling):
    assert gain(photo("coffee").convert(mode), quality=quality, subsampling=subsampling) > 1.1


@pytest.mark.parametrize("quality", [5, 75, 95, 100])
@pytest.mark.parametrize("subsampling", [0, 2])
def test_no_quality_does_harm(quality, subsampling):
    options = {"quality": quality, "subsampling": subsampling}
    assert gain(photo(), **options) > -0.2 and gain(screenshot(), **options) > -0.5


@pytest.mark.parametrize("subsampling", [0, 2])
def test_the_finest_steps_give_the_ordinary_decoding(subsampling):
    image = jpegnn.read(saved(screenshot(), quality=99, subsampling=subsampling))
    torch.testing.assert_close(jpegnn.restore(image).data, image.coefficients().data)


@pytest.mark.parametrize("quality", [10, 30, 75])
@pytest.mark.parametrize("mode, cell", [("L", 8), ("RGB", 8), ("RGB", 32)])
def test_a_chart_of_flat_colours_on_the_grid_is_left_alone(quality, mode, cell):
    colours = np.random.default_rng(cell).integers(256, size=(3, 4, 3), dtype=np.uint8)
    chart = Image.fromarray(colours.repeat(cell, 0).repeat(cell, 1)).convert(mode)
    content = saved(chart, quality=quality, subsampling=0)
    assert np.abs(restored(content) - shown(content)).max() <= 1


def test_a_gradient_stored_as_flat_blocks_is_smoothed():
    sky = Image.fromarray(np.linspace(90, 130, 96).round().astype(np.uint8)[None].repeat(32, 0))
    assert not jpegnn.read(saved(sky, quality=10)).planes[0].flatten(2)[..., 1:].any()
    assert gain(sky, quality=10) > 3


@pytest.mark.parametrize("mode, options", [("CMYK", {}), ("RGB", {"keep_rgb": True})])
def test_other_colour_spaces_gain_too(mode, options):
    assert gain(photo("coffee").convert(mode), quality=20, **options) > 0.5


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_every_sampling_gives_nearly_the_plain_picture(path):
    image = jpegnn.read(path)
    plain = 255 * jpegnn.decode(image.coefficients())[0].permute(1, 2, 0)
    assert psnr(restored(image), plain) > 21


@pytest.mark.parametrize("orientation", range(2, 9))
def test_the_picture_is_turned_upright(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    content = saved(photo(size=(45, 27)), quality=90, exif=exif)
    assert psnr(restored(content), shown(content)) > 38


def test_twelve_bits_give_the_same_picture_as_eight():
    image = jpegnn.read(saved(photo(), quality=30))
    deep = dataclasses.replace(image, tables=16 * image.tables, precision=12)
    assert np.abs(restored(deep) - restored(image) * 4080 / 4095).max() <= 1.01


@pytest.mark.parametrize("subsampling", [0, 1, 2])
def test_tiles_join_exactly(subsampling, monkeypatch):
    content = saved(photo("astronaut", (377, 345)), quality=8, subsampling=subsampling)
    whole = jpegnn.restore(content)
    monkeypatch.setattr(decoder, "TILE", 16)
    assert (jpegnn.decode(jpegnn.restore(content)) - jpegnn.decode(whole)).abs().max() < 1e-5


def test_it_leaves_its_input_and_the_random_generator_alone():
    decoder._networks_on.cache_clear()
    content = saved(photo(size=(24, 24)))
    image, state = jpegnn.read(content), torch.get_rng_state()
    z = jpegnn.restore(image)
    assert torch.equal(state, torch.get_rng_state()) and not z.data.requires_grad
    assert all(map(torch.equal, image.planes, jpegnn.read(content).planes))


def test_the_default_dtype_changes_nothing():
    content = saved(photo(size=(24, 24)))
    expected = jpegnn.restore(content).data
    decoder._networks_on.cache_clear()
    torch.set_default_dtype(torch.float64)
    try:
        torch.testing.assert_close(jpegnn.restore(content).data, expected)
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize("name", ["plane", "chroma"])
def test_the_networks_export_to_onnx_for_any_size(name):
    def inputs(size):
        image = jpegnn.read(saved(photo(size=size), quality=20))
        chosen = slice(0, 1) if name == "plane" else slice(1, 3)
        stored = torch.stack(image.planes[chosen])[None].float(), image.tables[None, chosen].float()
        return stored if name == "plane" else (*stored, 255 * jpegnn.decode(image.luma()) - 128)

    net, example, other = getattr(restoration.networks(), name), inputs((48, 64)), inputs((80, 32))
    free = dict.fromkeys((2, 3), torch.export.Dim.DYNAMIC)
    shapes = (free, None, free)[: len(example)]
    program = torch.onnx.export(net, example, dynamic_shapes=shapes, verbose=False)
    session = onnxruntime.InferenceSession(program.model_proto.SerializeToString())
    feed = {port.name: x.numpy() for port, x in zip(session.get_inputs(), other, strict=True)}
    np.testing.assert_allclose(session.run(None, feed)[0], net(*other).detach(), atol=1e-2)


def test_no_shipped_layer_has_died_in_training(monkeypatch):
    pair, live = restoration.networks(), []
    for block in pair.modules():
        if isinstance(block, network.Residual):
            block.first.register_forward_hook(lambda _, __, x: live.append(x.amax((0, 2, 3)) > 0))
    monkeypatch.setattr(decoder, "_networks_on", lambda _: pair)
    jpegnn.restore(saved(photo("astronaut"), quality=20))
    assert len(live) == network.PLANE_DEPTH + network.CHROMA_DEPTH
    assert min(units.float().mean() for units in live) > 0.75


def test_the_weights_fit_in_two_megabytes():
    assert decoder.WEIGHTS.stat().st_size <= 2e6

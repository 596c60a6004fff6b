"""Which domain and which memory layout a model is handed."""

import copy

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.testing import assert_close

import jpegnn
from jpegnn import Coefficients, convert, encode, evaluate, fit
from jpegnn.data import Split
from jpegnn.models import split_blocks
from jpegnn.training.step import Step

QUIET = {"progress": False, "device": "cpu", "batch_size": 32}


class Own(nn.Module):
    def __init__(self, features, count):
        super().__init__()
        self.features, self.fc = features, nn.Linear(count, 10)

    def forward(self, images):
        return self.fc(self.features(images).flatten(1))


@pytest.mark.parametrize(
    ("features", "holds", "gets"),
    [
        (lambda v: v.data, Coefficients, Coefficients),  # it would run on either
        (lambda v: v.data, torch.Tensor, torch.Tensor),
        (lambda z: split_blocks(z, 4), torch.Tensor, Coefficients),
        (lambda x: (x - 0.5).relu(), Coefficients, torch.Tensor),
        (lambda x: x[:, 0], Coefficients, torch.Tensor),
    ],
)
def test_a_model_gets_what_the_data_holds_if_it_accepts_that(digits, features, holds, gets):
    x = F.pad(digits.images, (2,) * 4)
    forms = {torch.Tensor: x, Coefficients: encode(x)}
    torch.manual_seed(0)
    model, data = Own(features, 256), Split(forms[holds], digits.labels)
    fit(model, data, epochs=5, lr=0.02, **QUIET)
    loss = F.cross_entropy(model(forms[gets]), digits.labels).item()
    assert evaluate(model, data, device="cpu").loss == pytest.approx(loss, rel=1e-4) and loss < 1.5


@pytest.mark.parametrize("encoded", [False, True])
def test_the_models_own_error_is_the_one_raised(digits, encoded):
    data = Split(encode(digits.images), digits.labels) if encoded else digits
    with pytest.raises(RuntimeError, match="to have 3 channels"):
        fit(jpegnn.models.PaperResNet(3), data, **QUIET)


@pytest.mark.parametrize("kind", ["pixel network", "fused twin", "fused twin on coefficients"])
def test_pixels_arrive_channels_last_and_the_weights_stay_as_they_were(digits, kind):
    def small():
        torch.manual_seed(0)
        return nn.Sequential(jpegnn.models.ResidualBlock(1, 4), nn.Flatten(), nn.Linear(576, 10))

    net, layouts = small() if kind == "pixel network" else convert(small(), fuse=True), []
    data = Split(encode(digits.images), digits.labels) if "coefficients" in kind else digits
    net[0].conv2.register_forward_pre_hook(lambda _, x: layouts.append(x[0].stride(1) == 1))
    fast = fit(net, data, data, **QUIET)
    assert layouts == [True] * 10 and all(p.is_contiguous() for p in net.parameters())
    usual = fit(small(), digits, digits, channels_last=False, **QUIET)
    assert fast.step_loss == pytest.approx(usual.step_loss, abs=1e-3)
    assert fast.validation_loss == pytest.approx(usual.validation_loss, abs=1e-3)


class Functional(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(16, channels, 1, 1))

    def forward(self, x):
        return F.conv2d(x, self.weight, stride=2)


@pytest.mark.parametrize("kind", ["layer", "function", "fused twin", "channels-last data"])
@pytest.mark.parametrize("channels", [1, 3, 12])
def test_a_narrow_strided_1x1_convolution_learns_as_it_does_in_float64(channels, kind):
    torch.manual_seed(0)
    conv = Functional(channels) if kind == "function" else nn.Conv2d(channels, 16, 1, stride=2)
    model, layouts = Own(conv, 16 * 36), []
    exact = copy.deepcopy(model).double()
    x, labels = torch.randn(96, channels, 12, 12), torch.randint(10, (96,))
    expected = fit(exact, Split(x, labels), lr=0.01, **QUIET)

    net = convert(model, fuse=True) if kind == "fused twin" else model
    net.features.register_forward_hook(lambda _, __, y: layouts.append(y.is_contiguous()))
    x = x.to(memory_format=torch.channels_last) if kind == "channels-last data" else x
    found = fit(net, Split(x, labels), lr=0.01, **QUIET)
    assert layouts == [True] * 3  # the fault shows only on some processors
    assert found.step_loss == pytest.approx(expected.step_loss, abs=1e-4)


@pytest.mark.parametrize("size, channels_last", [(1, False), (3, True)])
def test_a_lazy_convolution_is_judged_by_its_kernel(size, channels_last):
    step = Step(nn.LazyConv2d(16, size, stride=2), torch.device("cpu"), weight_decay=0)
    assert step.feed.channels_last == channels_last


class ViewsItsGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.clone()

    @staticmethod
    def backward(ctx, gradient):
        return gradient.view(-1).view_as(gradient)


class Awkward(nn.Module):
    """Updates statistics and draws random numbers before it minds the layout."""

    def __init__(self, way):
        super().__init__()
        self.body = nn.Sequential(nn.Conv2d(1, 4, 3, 2, 1), nn.Dropout2d(0.3), nn.BatchNorm2d(4))
        self.way, self.last, self.fc = way, nn.Conv2d(4, 4, 1), nn.Linear(144, 10)

    def forward(self, x):
        x = self.body(x)
        if (
            self.way == "view"
            or (self.way == "view later" and self.body[2].num_batches_tracked > 3)
            or (self.way == "view in evaluation" and not self.training)
        ):
            x = x.view(len(x), -1).view_as(x)
        if self.way == "view in backward":
            x = ViewsItsGradient.apply(x)
        if self.way == "strides":
            x = x.as_strided(x.shape, (144, 36, 6, 1))
        if self.way == "write":
            x.flatten(1)[:, :70] = 0
        if self.way == "read after a write":
            flat = x.flatten(1)
            x += 1
            return self.fc(flat)
        return self.fc(self.last(x).flatten(1))


@pytest.mark.parametrize("twin", [False, True])
@pytest.mark.parametrize(
    "way",
    [
        "view",
        "view later",
        "view in evaluation",
        "view in backward",
        "strides",
        "write",
        "read after a write",
    ],
)
def test_a_model_that_minds_the_layout_trains_as_it_would_without(digits, way, twin):
    torch.manual_seed(0)
    tried = convert(Awkward(way), fuse=True) if twin else Awkward(way)
    usual = copy.deepcopy(tried)
    a = fit(tried, digits, digits, **QUIET)
    b = fit(usual, digits, digits, channels_last=False, **QUIET)
    assert a.step_loss + a.validation_loss == pytest.approx(b.step_loss + b.validation_loss, 1e-3)
    assert_close(tried.state_dict(), usual.state_dict(), atol=1e-3, rtol=0)


def test_a_compiled_model_is_compiled_once_and_whole(digits, small):
    graphs = []
    net = torch.compile(small(), backend=lambda g, _: graphs.append(g) or g.forward, fullgraph=True)
    ours, usual = (fit(model, digits, **QUIET | {"batch_size": 30}) for model in (net, small()))
    assert ours.step_loss == pytest.approx(usual.step_loss) and len(graphs) == 1

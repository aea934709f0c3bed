"""Networks that were trained elsewhere score over the link what they score alone."""

import numpy as np
import pytest
import torch
from torch import nn

import topolink
from topolink.samples import sample
from topolink.sources.images import quality

IMAGE = sample("shapes", 128, 192)


class Encoder(nn.Module):
    """Each 2x2 patch's mean colour, at the ratio 1/8."""

    def forward(self, pixels):
        return 7 * (nn.functional.avg_pool2d(pixels, 2) - 0.5)


class Decoder(nn.Module):
    def forward(self, code):
        return nn.functional.interpolate(code / 7 + 0.5, scale_factor=2.0)


def alone_db(image, snr_db):
    code = Encoder()(torch.tensor(image).movedim(2, 0)[None] / 255)
    noise = torch.randn(code.shape, generator=torch.Generator().manual_seed(0))
    pixels = Decoder()(code + noise * code.square().mean().sqrt() * 10 ** (-snr_db / 20))
    return quality.psnr_db(image, (255 * pixels[0].movedim(0, 2)).round().clamp(0, 255).byte().numpy())


@pytest.mark.parametrize("snr_db", [1, 10, 20])
def test_pytorch_networks_run_as_they_are_and_their_scale_is_counted(snr_db):
    codec = topolink.TrainedCodec(Encoder(), Decoder())
    results = [
        topolink.send(IMAGE, codec=codec, ratio="1/8", snr_db=snr_db, rounds=1, seed=seed)
        for seed in range(12)
    ]
    assert np.mean([each.psnr_db for each in results]) == pytest.approx(alone_db(IMAGE, snr_db), abs=0.15)
    assert (results[0].rounds[0].analog, results[0].rounds[0].digital > 0) == (IMAGE.size // 8, True)


def test_onnx_networks_of_a_fixed_size_take_any_picture(tmp_path):
    for name, network, shape in (("e", Encoder(), (1, 3, 32, 48)), ("d", Decoder(), (1, 3, 16, 24))):
        torch.onnx.export(network.eval(), (torch.zeros(shape),), tmp_path / f"{name}.onnx", verbose=False)
    codec = topolink.TrainedCodec(tmp_path / "e.onnx", tmp_path / "d.onnx")
    result = topolink.send(IMAGE[:100, :150], codec=codec, ratio="1/8", snr_db=40, seed=0)
    assert result.psnr_db == pytest.approx(alone_db(IMAGE[:100, :150], 40), abs=0.1)
    assert result.rounds[0].analog == 4 * 4 * 32 * 48 * 3 // 8


def test_a_code_that_normalises_itself_is_purely_analog_and_a_nak_repeats_it():
    told = []

    def encode(pixels, snr_db):
        return np.exp(2j * pixels).astype(np.complex64)

    def decode(code, snr_db):
        told.append(snr_db.item())
        return np.angle(code * np.exp(-1j)) / 2 + 0.5

    codec = topolink.TrainedCodec(encode, decode, channels_last=True, takes_snr=True)
    result = topolink.send(IMAGE, codec=codec, detector="oracle", target_psnr=22.5, seed=0)
    assert [(each.ack, each.digital) for each in result.rounds] == [(False, 0), (False, 0), (True, 0)]
    assert told == pytest.approx([10, 13, 14.8], abs=0.5)


def test_networks_that_do_not_fit_their_input_are_named():
    with pytest.raises(ValueError, match=r"the encoder of mine fails on the shape .* channels_last"):
        topolink.send(
            IMAGE, codec=topolink.TrainedCodec(nn.Conv2d(3, 2, 1), Decoder(), name="mine", channels_last=True)
        )

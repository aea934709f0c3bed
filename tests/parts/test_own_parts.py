"""A user's own channel, codec, detector and policy, in every interface."""

import inspect
import json
import pickle
import subprocess
import sys
import tomllib
from pathlib import Path

import httpx2
import numpy as np
import pytest

import topolink
from tests.deployment.test_up import up
from tests.tools import ROOT, documented, free_ports, wait_for
from topolink import link, parts
from topolink.components import Components
from topolink.harq.base import Allocation, HarqPolicy
from topolink.radio.channel import complex_gaussian, per_symbol
from topolink.rpc.v1 import link_pb2
from topolink.samples import sample
from topolink.settings import COMPLEX, PICTURE, Settings, Weather, options_for
from topolink.sources import images
from topolink_cli.main import main

IMAGE = sample("shapes", 96, 128) // 2 + sample(height=96, width=128) // 2


def awgn_times(gain):
    return lambda symbols, rng: gain * (symbols + complex_gaussian(len(symbols), 0.1, rng))


def mean_psnr_db(**options):
    return np.mean([topolink.send(IMAGE, seed=seed, **options).psnr_db for seed in range(6)])


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """The parts that docs/own-parts.md shows, as the module `mine` in the working folder."""
    blocks = ("def clipping", "class Pixels", "class Exact")
    (tmp_path / "mine.py").write_text(
        "\n".join(documented("own-parts.md", "python", each) for each in blocks)
    )
    images.save(IMAGE, tmp_path / "in.png")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield tmp_path
    sys.modules.pop("mine", None)


@pytest.mark.parametrize("gain", [0.5, 2, 1e-6, 1e4, np.exp(0.25j * np.pi), -3e-3j, 1.05 * np.exp(0.1j)])
@pytest.mark.parametrize(
    "options", [{"ratio": "1/16"}, {"ratio": "1/3", "codec": "paper", "rounds": 1}], ids=str
)
def test_a_fixed_gain_and_phase_change_nothing(gain, options):
    plain, gained = (
        topolink.send(IMAGE[:64], seed=0, channel=each, **options) for each in ("awgn", awgn_times(gain))
    )
    assert gained.psnr_db == pytest.approx(plain.psnr_db, abs=0.02)
    assert gained.channel_uses == plain.channel_uses


def test_a_plain_function_may_change_its_gain_from_burst_to_burst():
    def turning(symbols, rng):
        return symbols * np.exp(2j * np.pi * rng.random()) + complex_gaussian(len(symbols), 0.1, rng)

    assert mean_psnr_db(channel=turning, ratio="1/8") == pytest.approx(mean_psnr_db(ratio="1/8"), abs=0.15)


class Fading:
    coherence = 100

    def __init__(self, gain):
        self.gain, self.symbols = gain, 0

    def __call__(self, symbols, rng):
        self.symbols += len(symbols)
        fades = per_symbol(complex_gaussian(len(symbols) // 100 + 1, 1, rng), 100, len(symbols))
        return self.gain * (fades * symbols + complex_gaussian(len(symbols), 0.1, rng))


def test_an_object_keeps_state_and_declares_how_fast_it_fades():
    channels = [Fading(gain) for gain in (1, 1e-5j)]
    plain, faint = (topolink.send(IMAGE, channel=each, ratio="1/4", seed=0) for each in channels)
    assert faint.psnr_db == pytest.approx(plain.psnr_db, abs=0.02)
    assert plain.psnr_db == pytest.approx(mean_psnr_db(channel="rayleigh", slot=100, ratio="1/4"), abs=1)
    assert channels[0].symbols == plain.channel_uses


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"channel": lambda symbols, rng: symbols[1:]}, "as many as it was given"),
        ({"channel": lambda symbols, rng: symbols * np.nan}, "finite"),
        ({"channel": lambda symbols: symbols}, "is not usable"),
        ({"channel": awgn_times(1), "perfect_csi": True}, "perfect_csi needs"),
        ({"channel": awgn_times(1), "via": "127.0.0.1:1"}, "cannot travel"),
        ({"channel": "rician(k=3)"}, "unexpected keyword"),
        ({"channel": "clip(0)"}, "level must be"),
        ({"channel": "clip(1"}, "a channel is up to"),
        ({"channel": "nowhere:f"}, "cannot import the channel nowhere:f"),
        ({"codec": "json:loads"}, "is not a topolink.codecs.base.Codec"),
        ({"codec": "simplicial"}, "is for a complex, not a picture"),
    ],
)
def test_a_part_that_cannot_work_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        topolink.send(IMAGE, **options)


@pytest.mark.parametrize(
    "options", [{"ratio": 0.5}, {"ratio": 1, "rounds": 1}, {"ratio": 1.5, "harq": "chase"}], ids=str
)
def test_a_purely_analog_codec_needs_no_bits(mine, options):
    result = topolink.send(IMAGE, codec="mine:Pixels", snr_db=25, seed=0, **options)
    assert result.acked
    assert result.psnr_db > 28
    assert not any(each.digital for each in result.rounds)


@pytest.mark.parametrize("detector", [None, "oracle", "mine:Exact"])
def test_an_own_codec_sends_more_until_its_detector_is_content(mine, detector):
    options = {"codec": "mine:Pixels", "detector": detector, "snr_db": 15, "max_ratio": 4}
    result = topolink.send(IMAGE, target_psnr=32, seed=0, **options)
    assert result.acked
    assert result.psnr_db > 31.5
    assert sum(each.analog > 0 for each in result.rounds) > 1


def test_a_function_of_the_picture_is_a_detector_and_a_class_is_a_policy():
    class Halves(HarqPolicy):
        def bursts(self, link):
            snr_db = link.plan(link.profile.expected_snr_db, margin_db=3).analog_snr_db
            yield Allocation(link.digital, 100, snr_db)
            while True:
                yield Allocation(0, 100, snr_db)

    verdicts = iter([10, 20, 40])
    result = topolink.send(IMAGE, detector=lambda picture: next(verdicts), harq=Halves, seed=0)
    assert [(each.ack, each.analog) for each in result.rounds] == [(False, 100), (False, 100), (True, 100)]


def test_the_command_line_takes_a_module_and_an_entry_point(mine, monkeypatch, capsys):
    (info := mine / "mine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[topolink.channels]\nsoft = mine:clipping\n")
    monkeypatch.syspath_prepend(mine)
    for channel in ("mine:clipping", "soft", "soft(level=0.5)", "awgn"):
        assert main(["send", "in.png", "--channel", channel, "--ratio=1/8", "--seed=0", "--json"]) == 0
    module, entry_point, harder, plain = (
        json.loads(line)["psnr_db"] for line in capsys.readouterr().out.splitlines()
    )
    assert harder < module == entry_point < plain


def test_evaluate_and_train_take_a_module(mine, capsys):
    (mine / "photos").mkdir()
    for seed in range(3):
        images.save(sample("shapes", 128, 128, seed), mine / f"photos/{seed}.png")
    assert (
        main(
            [
                "evaluate",
                "photos",
                "--channel=mine:clipping,rician(k_db=3,doppler=1e-4)",
                "--codec=mine:Pixels",
                "--ratio=1/2",
            ]
        )
        == 0
    )
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()[2:4]] == [
        "mine:clipping",
        "rician(k_db=3,doppler=1e-4)",
    ]

    def validated_db(channel):
        assert (
            main(
                ["train", "photos", "--minutes=0.001", "--snr-db=10", "--channel", channel, "-o", channel[:4]]
            )
            == 0
        )
        return float(capsys.readouterr().out.split("analog_psnr_db")[1].split()[0])

    assert validated_db("mine:clipping(0.4)") < validated_db("awgn") - 1


@pytest.mark.parametrize("kind", parts.REGISTRIES)
def test_a_service_never_imports_what_a_request_names(mine, services, kind):
    (mine / "trap.py").write_text("open('sprung', 'w')\npart = None")
    sys.path.append(str(mine))
    with pytest.raises(ValueError, match="the services were started with"):
        topolink.send(IMAGE, via=services.transmitter, **{kind: "trap:part"})
    assert not (mine / "sprung").exists()


def test_the_services_run_what_their_operator_names(mine):
    port, log, chosen = (
        free_ports(4),
        mine / "log",
        {"channel": "mine:clipping", "codec": "mine:Pixels", "detector": "mine:Exact"},
    )
    with up(log, port, *(f"--load={kind}={name}" for kind, name in chosen.items())) as process:
        wait_for(lambda: "Ready" in log.read_text() or process.poll() is not None, 180)
        near, far = (
            topolink.send(IMAGE, seed=0, target_psnr=20, via=via, **chosen)
            for via in (None, f"127.0.0.1:{port + 1}")
        )
        assert np.array_equal(near.image, far.image)
        assert "<option>mine:Pixels" in httpx2.get(f"http://127.0.0.1:{port}", trust_env=False).text


def test_the_wire_and_the_python_api_have_every_option():
    names = {option.name for source in (PICTURE, COMPLEX) for option in options_for(source)}
    assert names == {
        *link_pb2.Settings.DESCRIPTOR.fields_by_name,
        *link_pb2.Weather.DESCRIPTOR.fields_by_name,
    }
    assert names <= {
        *inspect.signature(topolink.send).parameters,
        *inspect.signature(topolink.send_complex).parameters,
    }
    with pytest.raises(TypeError, match="snr"):
        topolink.send(IMAGE, snr=3)


def test_every_installed_name_starts_with_topolink():
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    assert {Path(folder).name.partition("_")[0] for folder in wheel["packages"]} == {"topolink"}


@pytest.mark.parametrize("options", [{}, {"channel": "rayleigh", "slot": 256}, {"codec": "paper"}], ids=str)
def test_a_fresh_process_gets_the_same_pixels_from_the_set_up_and_the_noisy_bursts_alone(options):
    picture, components, bursts = images.read(IMAGE[..., 0] / 3), Components.of(Settings(**options)), []
    delivered, _ = link.transfer(
        picture, components, Weather(7, 0), lambda each: bursts.append(each.received)
    )
    script = """
import pickle, sys
from topolink.components import Components
from topolink.harq.receiver import Receiver
setup, bursts = pickle.load(sys.stdin.buffer)
receiver = Receiver(setup, Components.of(setup.settings))
for burst in bursts:
    receiver.receive(burst)
sys.stdout.buffer.write(receiver.deliver().values.tobytes())"""
    crossed = pickle.dumps((components.set_up(picture), bursts))
    done = subprocess.run([sys.executable, "-c", script], input=crossed, capture_output=True, check=True)
    assert done.stdout == delivered.values.tobytes()


def test_a_result_keeps_each_round_and_shows_itself():
    result = topolink.send(IMAGE, snr_db=7, expected_snr_db=10, seed=0, keep_rounds=True)
    first, last = result.history[0], result.history[-1]
    assert (first.image, last.psnr_db) == (None, result.psnr_db)
    assert np.array_equal(last.image, result.image)
    noise = np.concatenate([each.received - each.sent for each in result.history])
    assert len(noise) == result.channel_uses
    assert np.mean(abs(noise) ** 2) == pytest.approx(10**-0.7, rel=0.1)
    assert result._repr_html_().count("data:image/png") == 1 + sum(
        each.image is not None for each in result.history
    )
    assert result.rounds == topolink.send(IMAGE, snr_db=7, expected_snr_db=10, seed=0).rounds

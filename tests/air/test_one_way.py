"""A picture from a recording alone, and what a real path does to the recording."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import soxr
from scipy import signal

import topolink
from topolink import models
from topolink.air.header import Header
from topolink.air.listener import Listener
from topolink.api import PictureWarning
from topolink.radio.channel.audio import through_radio, through_room
from topolink.radio.ofdm import packet
from topolink.radio.ofdm.frontend import Frontend
from topolink.radio.ofdm.multiplex import Multiplex
from topolink.samples import sample
from topolink.sources import images

RATE = 8000
PICTURE = images.read(sample(height=160, width=240))
SMALL = sample("shapes", 48, 64)


def short(image=SMALL, **options):
    return topolink.transmit(image, **{"seconds": 2, "sample_rate": RATE} | options).samples


def radio(audio, snr_db=15, **options):
    return through_radio(audio, RATE, snr_db, np.random.default_rng(0), **options)


def heard(audio, rate=RATE):
    return list(topolink.listen(audio, sample_rate=rate))


def psnr_db(audio):
    (reception,) = heard(audio)
    return PICTURE.psnr_db(reception.picture)


@pytest.fixture(scope="module")
def sound():
    return short(PICTURE, seconds=16, callsign="N0CALL/P")


@pytest.fixture(scope="module")
def usual_db(sound):
    return psnr_db(radio(sound))


def test_the_sound_keeps_to_its_time_its_band_and_its_peak(sound):
    envelope = np.square(abs(signal.hilbert(signal.resample(sound, 4 * len(sound)))))
    frequencies, power = signal.periodogram(sound, RATE)
    assert 15.9 < len(sound) / RATE <= 16
    assert abs(sound).max() < 1
    assert 10 * np.log10(envelope.max() / envelope.mean()) < 7
    assert power[(frequencies >= 300) & (frequencies <= 2700)].sum() > 0.99 * power.sum()


def test_the_receiver_measures_what_it_heard(sound):
    (reception,) = heard(radio(np.r_[np.zeros(3 * RATE), sound], 10, offset_hz=-60))
    assert (reception.callsign, reception.problem) == ("N0CALL/P", None)
    assert reception.start_s == pytest.approx(3.5, abs=0.01)
    assert reception.offset_hz == pytest.approx(-60, abs=0.5)
    assert reception.snr_db == pytest.approx(10 + 10 * np.log10(19 / 16), abs=0.4)
    assert reception.estimated_psnr_db == pytest.approx(PICTURE.psnr_db(reception.picture), abs=1.5)


def test_the_picture_survives_the_weakest_channel_and_a_better_one_improves_it(sound, usual_db):
    (weakest,) = heard(radio(sound, 2, offset_hz=100, clock_ppm=-200))
    assert weakest.problem is None
    assert usual_db - 9 < PICTURE.psnr_db(weakest.picture) < usual_db - 2


def test_below_it_a_coarse_picture_arrives(sound):
    with pytest.warns(PictureWarning, match="coarse"):
        reception = topolink.receive(radio(sound, -2), sample_rate=RATE)
    assert PICTURE.psnr_db(reception.picture) > PICTURE.psnr_db(PICTURE.blank()) + 5


def silenced(audio, start_s):
    return np.r_[audio[: start_s * RATE], np.zeros(2 * RATE), audio[(start_s + 2) * RATE :]]


def drifting(audio):
    times = np.arange(len(audio)) / RATE
    return (signal.hilbert(audio) * np.exp(1j * np.pi * 3 * times**2 / times[-1])).real


FAULTS = {  # each with the most dB that it may cost. A picture as fine as this one loses much to a gap.
    "mistuning and a clock error": (0.5, lambda x: radio(x, offset_hz=100, clock_ppm=200)),
    "a carrier that drifts by 3 Hz": (0.5, lambda x: radio(drifting(x))),
    "dropped samples": (1, lambda x: radio(np.delete(x, np.r_[30_000:30_005, 90_000:90_350]))),
    "added samples": (1, lambda x: radio(np.insert(x, 50_000, np.zeros(200)))),
    "a whistle": (0.5, lambda x: radio(x + 0.5 * x.std() * np.sin(0.9 * np.arange(len(x))))),
    "a click": (0.5, lambda x: (y := radio(x)) + 100 * (np.arange(len(y)) == 70_000)),
    "a dropout over the first head": (3, lambda x: radio(silenced(x, 0))),
    "a dropout later": (6, lambda x: radio(silenced(x, 9))),
    "two seconds missing": (6, lambda x: radio(np.delete(x, np.s_[9 * RATE : 11 * RATE]))),
    "a late start": (3, lambda x: radio(x)[2 * RATE :]),
    "a cut at the half": (12, lambda x: radio(x)[: len(x) // 2]),
    "a poor HF path": (4, lambda x: radio(x, path="poor")),
    "a room": (2.5, lambda x: through_room(x, RATE, np.random.default_rng(0))),
    "a room as loud as the direct sound": (
        6,
        lambda x: through_room(x, RATE, np.random.default_rng(0), echo_db=0),
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_costs_only_its_share(fault, sound, usual_db):
    most_db, damage = FAULTS[fault]
    (reception,) = heard(damage(sound))
    assert reception.problem is None
    assert PICTURE.psnr_db(reception.picture) > usual_db - most_db


@pytest.mark.parametrize(
    ("rate", "change"),
    [
        (44_100, lambda x: 1e-6 * soxr.resample(x, RATE, 44_100)),
        (RATE, lambda x: (128 + 127 * x).astype(np.uint8)),
        (RATE, lambda x: np.c_[x, -x]),
        (RATE, lambda x: np.c_[np.random.default_rng(0).normal(size=len(x)), x]),
        (RATE, lambda x: np.r_[np.nan, np.inf, x]),
    ],
    ids=["quiet at 44.1 kHz", "8 bits", "stereo in antiphase", "noise on the left", "not finite"],
)
def test_any_rate_width_level_and_channels(rate, change):
    (reception,) = heard(change(short()), rate)
    assert reception.snr_db > 20
    assert reception.problem is None


def test_blocks_of_any_size_give_each_picture_once_also_after_one_was_abandoned():
    one, two = short(callsign="ONE", seconds=4), short(SMALL[::-1], callsign="TWO")
    audio, found = radio(np.r_[one[:-12_000], two, one, two])[:, None], []
    listener = Listener(Frontend.voice(RATE), models.load())
    for block in np.split(audio, np.sort(np.random.default_rng(0).integers(len(audio), size=150))):
        found += listener.feed(block)
    found += listener.feed(audio[:0], last=True)
    assert [(each.callsign, each.problem) for each in found] == [("ONE", None), ("TWO", None)] * 2


def test_a_transmission_that_was_abandoned_does_not_swallow_the_next(sound):
    _, second = heard(radio(np.r_[sound[: 2 * RATE], short(callsign="NEXT", seconds=4)]))
    assert (second.callsign, second.problem, second.heard) == ("NEXT", None, 1)


def test_noise_gives_no_picture_and_takes_no_memory_and_the_receiver_still_locks():
    listener, rng, used = Listener(Frontend.voice(RATE), models.load()), np.random.default_rng(0), []
    tracemalloc.start()
    for _ in range(12):
        assert not listener.feed(rng.normal(size=(10 * RATE, 1)))
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[-1] < used[3] + 500_000
    assert listener.feed(short()[:, None], last=True)[0].picture


@pytest.mark.parametrize("audio", [np.zeros(0), np.zeros(9000), np.sin(np.arange(9000))], ids=len)
def test_silence_and_a_tone_give_no_picture(audio):
    with pytest.raises(ValueError, match="no transmission was found"):
        topolink.receive(audio, sample_rate=RATE)


@pytest.mark.parametrize(
    "image",
    [
        np.full((40, 40, 3), 200, np.uint8),
        SMALL[:1, :1],
        SMALL[..., 0],
        SMALL[..., 0].astype(np.uint16) * 200,
    ],
    ids=["flat", "one pixel", "grey", "deep"],
)
def test_unusual_pictures_keep_their_form_and_take_no_more_time_than_they_can_use(image):
    audio, original = short(image, seconds=60), images.read(image)
    (reception,) = heard(radio(audio, 3))
    assert len(audio) < 10 * RATE
    assert reception.picture.info == original.info
    assert original.psnr_db(reception.picture) > 40


def test_a_large_picture_is_reduced_and_that_is_said():
    with pytest.warns(PictureWarning, match="reduced from 2048x16 to 1024x8"):
        audio = short(np.tile(SMALL[:16], (1, 32, 1)))
    assert heard(audio)[0].image.shape == (8, 1024, 3)


def test_only_the_files_that_decode_name_the_model(tmp_path):
    shipped, audio = models.load(), short()
    files = {name: shipped.read(name) for name in shipped.file_names}
    models.write(tmp_path, files | {"decision.safetensors": b"refitted"})
    assert topolink.receive(audio, sample_rate=RATE, model=tmp_path).picture
    models.write(tmp_path, {"decoder.onnx": b"retrained"})
    with pytest.raises(ValueError, match=r"sent with the model \w{8}, but this receiver has \w{8}"):
        topolink.receive(audio, sample_rate=RATE, model=tmp_path)


def test_a_later_format_is_named(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(packet, "VERSION", 2)
        audio = short(seconds=4)
    (reception,) = heard(audio)
    assert not reception.picture
    assert "format 2" in reception.problem


def test_a_header_is_not_trusted():
    header = Header(1, PICTURE.info, 10, 2, 5, Multiplex(100, 50, 64, 64), "A\x1b[2J\nB")
    assert Header.unpack(header.pack(), 150) == replace(header, callsign="A[2JB")
    for wrong in (
        replace(header, order=3),
        replace(header, message_bytes=26),
        replace(header, analog_snr_db=90),
    ):
        with pytest.raises(ValueError, match="contradicts"):
            Header.unpack(wrong.pack(), 150)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"seconds": 0.3}, "seconds must be at least"),
        ({"seconds": float("nan")}, "seconds must be a number"),
        ({"callsign": 7}, "a callsign is text"),
        ({"callsign": "DÄ1ABC"}, "ASCII"),
        ({"min_snr_db": -9}, "min_snr_db must be"),
        ({"sample_rate": 4000}, "sample rate of audio"),
        ({"bandwidth_hz": 1000}, "audio is always"),
        ({"profile": "wide", "bandwidth_hz": RATE}, "bandwidth_hz must be"),
        ({"profile": "narrow"}, "profile must be"),
    ],
    ids=str,
)
def test_a_bad_option_is_named(options, complaint):
    with pytest.raises(ValueError, match=complaint):
        short(**options)

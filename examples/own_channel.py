"""A channel of your own: an amplifier that saturates, a random phase for each burst, and noise."""

import numpy as np

import topolink
from topolink.radio.channel import complex_gaussian
from topolink.samples import sample

SNR_DB = 10


def saturating(symbols: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    compressed = symbols / (1 + (abs(symbols) / 1.5) ** 4) ** 0.25  # Rapp's model
    return compressed * np.exp(2j * np.pi * rng.random()) + complex_gaussian(
        len(symbols), 10 ** (-SNR_DB / 10), rng
    )


if __name__ == "__main__":
    picture = sample("shapes", 256, 384)
    for name, channel in {"AWGN": "awgn", "saturating": saturating, "built in": "clip(1.5)+rician"}.items():
        print(f"{name:12}", topolink.send(picture, channel=channel, snr_db=SNR_DB, ratio="1/16", seed=0))

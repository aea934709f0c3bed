"""Other systems' figures on Kodak, drawn beside ours when the folder holds exactly those 24 images.

All are mean PSNR in dB. They were read off the authors' plots, but where noted.
"""

from fractions import Fraction

from .arm import Row

_KODAK = "2fafa2eca9bf07fb"
_SNRS_DB = (1, 4, 7, 10, 13)
_RATIOS = ("1/48", "1/24", "1/12", "1/8")

# System, channel, at ratio 1/16 against the SNRs, and at 10 dB against the other ratios.
_FIGURES = (
    # Yang et al., "WITT" (2023): github.com/KeYang8/WITT, with a model for each ratio.
    ("WITT", "awgn", (29.66, 31.30, 32.62, 33.60, 34.29), (29.33, 31.88, 35.00, 37.14)),
    ("WITT, a gain per symbol", "rayleigh", (28.30, 29.45, 30.27, 30.82, 31.18), ()),
    # The output of its released weights, as posted at github.com/semcomm/SwinJSCC.
    ("SwinJSCC", "awgn", (29.54, 31.09, 32.27, 33.17, 33.80), (29.04, 31.55, 34.41, 36.05)),
    # As drawn by the WITT authors; BPG lies between their operating points at 1, 4 and 7 dB.
    ("DeepJSCC", "awgn", (28.15, 29.50, 30.45, 31.50, 32.10), (27.43, 29.96, 33.07, 34.80)),
    ("BPG + LDPC", "awgn", (28.60, 29.75, 31.10, 33.30, 35.45), ()),
    # github.com/wsxtyrdd/NTSCC_plus, where 1/16 is the mean ratio over the images.
    ("NTSCC++", "awgn", (None, None, None, 34.90, None), ()),
)


def curves(fingerprint: str) -> list[Row]:
    return [
        {
            "system": system,
            "channel": channel,
            "snr_db": snr_db,
            "ratio": float(Fraction(ratio)),
            "psnr_db": psnr_db,
        }
        for system, channel, by_snr, by_ratio in (_FIGURES if fingerprint == _KODAK else ())
        for snr_db, ratio, psnr_db in [
            *zip(_SNRS_DB, ["1/16"] * len(by_snr), by_snr, strict=True),
            *zip([10] * len(by_ratio), _RATIOS, by_ratio, strict=False),
        ]
        if psnr_db
    ]

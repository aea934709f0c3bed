"""Other systems' figures on Kodak, drawn beside ours when the folder holds exactly those 24 images.

All are mean PSNR in dB. They were read off the authors' plots, but where noted.
The bounds are derived from a codec's published curve, and are not runs over a channel.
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

# Separation: a codec's PSNR, interpolated in log bpp, at the bits that the channel carries without error.
_BOUNDS = (
    # Li et al., "HPCM" (2025), the best learned codec: github.com/lyq133/LIC-HPCM. Extrapolated at 13 dB.
    ("HPCM-Large at capacity", "awgn", (31.76, 33.54, 35.22, 36.72, 38.01), ()),
    # H.266's reference codec: results/image/kodak/vtm.json of github.com/InterDigitalInc/CompressAI.
    ("VTM at capacity", "awgn", (30.82, 32.63, 34.21, 35.79, 37.09), ()),
    # Capacity at 0.5 to 1 dB less, which is our modem's gap. Failures and headers are not counted.
    ("VTM over our modem", "awgn", (30.55, 32.16, 33.77, 35.29, 36.70), ()),
)


def curves(fingerprint: str) -> list[Row]:
    return [
        {
            "system": system,
            "derived": figures is _BOUNDS,
            "channel": channel,
            "snr_db": snr_db,
            "ratio": float(Fraction(ratio)),
            "psnr_db": psnr_db,
        }
        for figures in ((_FIGURES, _BOUNDS) if fingerprint == _KODAK else ())
        for system, channel, by_snr, by_ratio in figures
        for snr_db, ratio, psnr_db in [
            *zip(_SNRS_DB, ["1/16"] * len(by_snr), by_snr, strict=True),
            *zip([10] * len(by_ratio), _RATIOS, by_ratio, strict=False),
        ]
        if psnr_db
    ]

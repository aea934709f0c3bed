"""Channel estimation: a Wiener filter over time and frequency, for the scattering that the pilots show.

A steady channel with one path is thereby averaged over the whole packet, and a fading one is followed.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage
from scipy.sparse.linalg import LinearOperator, cg

from .numerology import CARRIERS, FFT_SIZE, Numerology

_DELAY_BINS = 144  # of the padded FFT across carriers
_FEWEST_PILOTS = 160  # that show the scattering; with fewer, any channel within the prefix is expected
_TAPER, _SMOOTHING, _SIGNIFICANT = 0.4, (9, 3), 2.5  # of the periodogram; the last is times its floor
_USUAL_DELAY, _USUAL_DOPPLER = 8, 0.04  # samples, and cycles per symbol: they decide between aliases
_WIDEST_DOPPLER = 0.05  # cycles per symbol, where it is not measured
_LEAST_NOISE = 1e-4  # of the power received
_ITERATIONS, _TOLERANCE = 25, 1e-4
_NEWTON_STEPS = 4
_MOST_FITTED = 0.6
_POOLED = 300  # errors in each local estimate of the noise
_OUTLIER = 4.5  # standard errors by which one symbol or one carrier must be noisier than its neighbours


@dataclass(frozen=True)
class ChannelEstimate:
    gains: np.ndarray  # (symbols, CARRIERS)
    noise: np.ndarray  # (symbols, CARRIERS): the power of noise and interference
    loss: float  # the factor by which the error of the gains adds to that

    def equalise(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The cells as sent plus noise, and the linear SNR of each."""
        power = np.square(abs(self.gains))
        snr = (power / (self.noise * self.loss)).astype(np.float32)
        return (cells * self.gains.conj() / (power + 1e-9 * self.noise)).astype(np.complex64), snr


def estimate(
    numerology: Numerology, cells: np.ndarray, sent: np.ndarray, first: int, earlier: np.ndarray | None = None
) -> ChannelEstimate:
    """From (symbols, CARRIERS) cells of power near 1.

    Args:
        numerology: Of the grid.
        cells: As received.
        sent: The cells that are known, which have power 1, and 0 for the others.
        first: The place of the first row in its packet.
        earlier: The noise of an earlier estimate, so that the noisiest cells count for less.
    """
    is_known, seen = sent != 0, cells * sent.conj()
    pilots = numerology.pilots(len(cells), first) & is_known
    shape = (fft.next_fast_len(3 * len(cells) // 2 + 8), _DELAY_BINS)
    least, is_likeliest = _LEAST_NOISE * _power(seen[is_known]), _is_likeliest_alias(numerology, shape)
    steady = _strongest_path(seen, is_known, is_likeliest)
    seen = (seen - steady) * is_known
    if pilots.sum() >= _FEWEST_PILOTS:
        scattering, floor = _measured_scattering(numerology, seen, pilots, is_likeliest)
    else:
        left = _power(seen[is_known])
        floor = left / 4 if earlier is None else float(np.median(earlier))
        scattering = max(left - floor, 0) * _widest_scattering(numerology, len(cells), shape)
    noise = np.full(cells.shape, max(floor, least)) if earlier is None else earlier
    scattered = _wiener(seen, is_known, scattering, noise)

    # The fit takes a share of the noise for signal, which lowers its errors here and raises them elsewhere.
    of_heads, of_pilots = (
        min(np.mean(scattering / (scattering / spacing + np.median(noise))), _MOST_FITTED)
        for spacing in (1, numerology.pilot_spacing)
    )
    fitted = np.where(is_known.all(1, keepdims=True), of_heads, of_pilots)
    errors = (np.square(abs(seen - scattered)) / (1 - fitted) + least) * is_known
    return ChannelEstimate(steady + scattered, _noise(errors, is_known), 1 / (1 - of_pilots))


def _power(values: np.ndarray) -> float:
    return float(np.square(abs(values)).mean()) + 1e-12


def _strongest_path(seen: np.ndarray, is_known: np.ndarray, is_likeliest: np.ndarray) -> np.ndarray:
    """Its gains, by least squares. Without it, a steady channel leaves the filter nothing but noise."""
    shape, places = is_likeliest.shape, np.argwhere(is_known)
    peak = np.unravel_index((abs(fft.fft2(seen, shape)) * is_likeliest).argmax(), shape)
    slopes, centred = 2 * np.pi * np.divide(peak, shape), places - places.mean(0)
    for _ in range(_NEWTON_STEPS):
        level = seen[is_known] * np.exp(-1j * places @ slopes)
        slopes += np.linalg.lstsq(centred, (level / (level.mean() or 1)).imag)[0]
    path = np.outer(
        *(np.exp(1j * slope * np.arange(side)) for slope, side in zip(slopes, seen.shape, strict=True))
    )
    return (path * (seen * path.conj())[is_known].mean()).astype(np.complex64)


def _axes(shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Of a grid's 2-D FFT: cycles per symbol, and cycles per carrier."""
    return fft.fftfreq(shape[0])[:, None], fft.fftfreq(shape[1])


def _widest_scattering(numerology: Numerology, symbols: int, shape: tuple[int, int]) -> np.ndarray:
    doppler, delay = _axes(shape)
    spread = np.exp(-np.square(doppler / max(_WIDEST_DOPPLER, 0.3 / symbols)))
    spread = spread * np.exp(-((delay * FFT_SIZE / (0.7 * numerology.prefix)) ** 4))
    return spread / spread.mean()


def _measured_scattering(
    numerology: Numerology, seen: np.ndarray, pilots: np.ndarray, is_likeliest: np.ndarray
) -> tuple[np.ndarray, float]:
    """The power at each Doppler shift and delay, and the noise floor."""
    window = pilots * np.outer(*map(_tukey, seen.shape))
    periodogram = np.square(abs(fft.fft2(seen * window, is_likeliest.shape))) / np.square(window).sum()
    periodogram = ndimage.uniform_filter(periodogram, _SMOOTHING, mode="wrap")
    floor = float(np.median(periodogram))
    is_signal = (periodogram > _SIGNIFICANT * floor) & is_likeliest
    return numerology.pilot_spacing * (periodogram - floor) * is_signal, floor


def _tukey(count: int) -> np.ndarray:
    from_end = 1 - abs(np.linspace(-1, 1, count + 2)[1:-1])
    return np.square(np.sin(np.pi / 2 * np.minimum(from_end / _TAPER, 1)))


def _is_likeliest_alias(numerology: Numerology, shape: tuple[int, int]) -> np.ndarray:
    """Pilots cannot tell some paths apart. The likeliest has a short delay or a small Doppler shift."""
    doppler, delay = _axes(shape)

    def oddness(alias: int) -> np.ndarray:
        turn = alias / numerology.pilot_spacing
        shift = (doppler - turn * numerology.pilot_shift + 0.5) % 1 - 0.5
        lag = ((delay + turn + 0.5) % 1 - 0.5) * FFT_SIZE
        return (1 + np.square(shift / _USUAL_DOPPLER)) * (1 + np.square(lag / _USUAL_DELAY))

    return oddness(0) < np.min([oddness(alias) for alias in range(1, numerology.pilot_spacing)], axis=0)


def _wiener(seen: np.ndarray, is_known: np.ndarray, scattering: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The MMSE gains, as a sum of paths whose strengths conjugate gradients find with FFTs."""
    weights = (is_known / noise).astype(np.float32)
    variance = scattering / scattering.size
    posterior = variance / (1 + variance * weights.sum())  # of each path by itself: the preconditioner
    present = np.flatnonzero(variance > 1e-6 * variance.max())
    if not len(present):
        return np.zeros_like(seen)
    scale, prior = np.sqrt(posterior.flat[present]), posterior.flat[present] / variance.flat[present]

    def gains(strengths: np.ndarray) -> np.ndarray:
        paths = np.zeros(scattering.shape, np.complex64)
        paths.flat[present] = strengths * scale
        return fft.ifft2(paths, norm="forward")[: len(seen), :CARRIERS]

    def matches(values: np.ndarray) -> np.ndarray:
        return fft.fft2(values * weights, scattering.shape).flat[present] * scale

    system = LinearOperator((len(scale),) * 2, lambda x: matches(gains(x)) + prior * x, dtype=complex)
    return gains(cg(system, matches(seen), rtol=_TOLERANCE, maxiter=_ITERATIONS)[0])


def _noise(errors: np.ndarray, is_known: np.ndarray) -> np.ndarray:
    """Each cell's noise power, as a level that changes in time and a colour across the carriers."""
    level = _local_mean(errors.sum(1), is_known.sum(1))[:, None]
    colour = _local_mean((errors / level).sum(0), is_known.sum(0))
    return _local_mean((errors / colour).sum(1), is_known.sum(1))[:, None] * colour


def _local_mean(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The mean error about each place, or its own where that stands out."""
    width = round(_POOLED / counts.mean()) | 1
    own, is_outlier = sums / np.maximum(counts, 1), np.zeros(len(sums), bool)
    for _ in range(3):
        total, count = (
            np.convolve(each * ~is_outlier, np.ones(width))[width // 2 :] for each in (sums, counts)
        )
        mean = np.where(count > 0, total / np.maximum(count, 1), sums.sum() / counts.sum())[: len(sums)]
        mean = np.where(mean > 0, mean, sums.sum() / counts.sum())
        is_outlier = own > mean * (1 + _OUTLIER / np.sqrt(np.maximum(counts, 1)))
    return np.where(is_outlier, own, mean)

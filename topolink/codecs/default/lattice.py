"""A photo that was once a JPEG: the 8x8 DCT of its luma lies on a lattice of quantiser steps.

The transmitter finds the steps in the pixels and sends them. The receiver pulls its picture to them.
"""

from functools import cache

import numpy as np

from topolink.codecs.entropy import RangeDecoder, RangeEncoder, Uniform

from .transform import COLOURS, dct

_BLOCK, _AREA = 8, 64
_DCT = np.kron(dct(_BLOCK), dct(_BLOCK))
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_STEPS = np.arange(1, 256)  # a step of 1 stands for no lattice
_VALUES = 1024  # of a coefficient's magnitude
_MOST_BLOCKS = 2048  # that are searched
_LEAST_STEP, _LEAST_NATS = 4, 200  # finer steps are lost in the pixels' rounding
_LEAST_BLUR, _MOST_BLUR = 0.05, 0.3  # variances of the picture's error, in squared steps
_JITTER = 0.15  # the MSE by which rounded pixels miss the lattice; a better picture is left alone
_ROWS_AT_ONCE = 4 * _BLOCK


def find(image: np.ndarray) -> np.ndarray | None:
    """The (64,) steps of an (H, W, 3) uint8 image, if it has any."""
    blocks = _blocks(image)
    count = blocks.shape[0] * blocks.shape[1]
    places = np.linspace(0, count - 1, min(count, _MOST_BLOCKS)).astype(int)
    pixels = blocks[np.divmod(places, blocks.shape[1])].reshape(-1, 3 * _AREA)
    pixels = pixels[(pixels.min(1) > 0) & (pixels.max(1) < 255)]  # clipping takes a block off the lattice
    luma = (pixels.reshape(-1, 3).astype(np.float32) @ _LUMA).reshape(-1, _AREA)
    values = np.rint(abs(luma @ _DCT.T)).astype(int).clip(max=_VALUES - 1)
    counts = np.bincount((values + _VALUES * np.arange(_AREA)).ravel(), minlength=_AREA * _VALUES)
    nats = counts.reshape(_AREA, _VALUES).astype(np.float32) @ _evidence()
    steps = _STEPS[nats.argmax(1)]
    steps[0] = 1  # a flat block's pixels all round the same way
    if nats.max(1)[steps >= _LEAST_STEP].sum() < _LEAST_NATS:
        return None
    return np.where(nats.any(1), steps, steps.max())  # a frequency that is always 0 has a large step


def snap(planes: np.ndarray, steps: np.ndarray, mse: float) -> None:
    """In (3, H, W) opponent planes, replace each coefficient by its mean over the nearest lattice points."""
    if mse <= _JITTER:
        return
    steps, pull = steps.astype(np.float32), 1 - _JITTER / mse
    for top in range(0, planes.shape[1], _ROWS_AT_ONCE):
        strip = planes[:, top : top + _ROWS_AT_ONCE]
        offset = _blocks(np.tensordot(COLOURS @ _LUMA, strip, 1)).reshape(-1, _AREA) @ _DCT.T / steps
        offset -= np.rint(offset)
        # The further its neighbours lie from their points, the less a coefficient is trusted.
        order = np.cos(2 * np.pi * offset) @ _neighbours()
        blur = _LEAST_BLUR - np.log(order.clip(1e-3)) / (2 * np.pi**2)
        below, above = np.exp((-offset - 0.5) / blur), np.exp((offset - 0.5) / blur)
        change = ((above - below) / (1 + below + above) - offset) * steps * (blur < _MOST_BLUR)
        grey = _blocks(strip[0])
        grey += (change @ _DCT).reshape(grey.shape) * (pull * COLOURS[0].sum())


def write(steps: np.ndarray | None, coder: RangeEncoder) -> None:
    coder.encode(int(steps is not None), Uniform(2))
    if steps is not None:
        coder.encode((steps - _STEPS[0]).astype(np.int32), Uniform(len(_STEPS)))


def read(coder: RangeDecoder) -> np.ndarray | None:
    return _STEPS[coder.decode(Uniform(len(_STEPS)), _AREA)] if coder.decode(Uniform(2)) else None


def _blocks(picture: np.ndarray) -> np.ndarray:
    """(H, W, ...) -> a (rows, columns, 8, 8, ...) view of the whole blocks."""
    rows, columns = (side // _BLOCK for side in picture.shape[:2])
    whole = picture[: rows * _BLOCK, : columns * _BLOCK]
    return whole.reshape(rows, _BLOCK, columns, _BLOCK, *picture.shape[2:]).swapaxes(1, 2)


@cache
def _evidence() -> np.ndarray:
    """(values, steps): the nats by which each value speaks for each step. Those near 0 fit any."""
    value, step = np.ogrid[:_VALUES, 1 : len(_STEPS) + 1]
    distance = abs(value - step * np.rint(value / step))
    pmf = 0.05 + step * np.select([distance == 0, distance == 1], [0.76, 0.095])
    return (np.log(pmf) * (value > 2) * (step > 1)).astype(np.float32)


@cache
def _neighbours() -> np.ndarray:
    """(64, 64) weights that average over the nearby frequencies."""
    places = np.indices((_BLOCK, _BLOCK)).reshape(2, _AREA)
    weights = np.exp(-np.square(places[:, None] - places[..., None]).sum(0) / 4.5) - np.eye(_AREA)
    return (weights / weights.sum(0)).astype(np.float32)

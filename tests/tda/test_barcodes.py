import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from topolink.codecs.entropy import RangeEncoder, bytes_of, decoding
from topolink.detectors import barcode_coding
from topolink.tda.barcodes import Barcodes, Quantiser

errors = st.integers(0, 8)


@given(errors)
def test_a_level_lies_near_the_centre_of_its_cell_and_its_negative_in_the_mirrored_one(error):
    quantiser, levels = Quantiser(error), np.arange(256)
    cells = quantiser.cells(levels)
    assert (cells[0], abs(quantiser.centres(cells) - levels).max()) == (0, error)
    assert np.array_equal(cells[::-1], quantiser.count - 1 - cells)


@given(st.integers(1, 100), st.integers(1, 100), st.integers(1, 256), st.sampled_from([1, 3]), errors)
def test_coded_barcodes_come_back_the_same(height, width, contrast, channels, error):
    rng = np.random.default_rng(height)
    original, foreseen = (
        rng.integers(0, contrast, (height, width, channels), np.uint8).repeat(3 // channels, 2)
        for _ in range(2)
    )
    grid = -(-height // 32), -(-width // 32)
    sent = Barcodes.of(original, 50.0, foreseen, rng.uniform(30, 64, grid), Quantiser(error))
    barcode_coding.write(sent, encoder := RangeEncoder())
    with decoding(bytes_of(encoder), "barcodes") as decoder:
        received = barcode_coding.read(decoder, grid, sent.quantiser)
    assert np.array_equal(received.counts, sent.counts)
    assert np.array_equal(received.bars, sent.bars)

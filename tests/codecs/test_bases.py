import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from topolink import models
from topolink.codecs.default import bases, levels, tiling, transform
from topolink.codecs.default.bases import AREA, MIRRORINGS, NO_BASIS, Bases, TokenBases, Transform
from topolink.codecs.default.colours import Colours
from topolink.codecs.default.side_info import TIERS, Prior
from topolink.samples import sample
from topolink_trainer.codec.bases import fit_bases, likeliest_indices
from topolink_trainer.codec.rotation import Rotation, basis_matrices

TABLES = models.load().tables("tables")
BASES = Bases(TABLES["bases"], TABLES["basis_variances"])
INDICES = MIRRORINGS * len(BASES.matrices)


def coefficients_of(image):
    return tiling.analyse(image[None])[0]


@given(st.integers(1, 5), st.integers(1, 5), st.integers(0, 99))
def test_rotations_keep_energy_and_dc_and_are_undone_alike_in_numpy_and_torch(rows, columns, seed):
    rng = np.random.default_rng(seed)
    indices, shape = rng.integers(NO_BASIS, INDICES, (2, rows, columns)), (2, rows, columns)
    colours = Colours(np.r_[[[0, 0, 0]], rng.integers(-32, 33, (3, 3))], rng.integers(0, 4, shape))
    axes = Transform(TokenBases(BASES, indices), colours)
    planes = 50 * rng.standard_normal((2, 3, 16 * rows, 16 * columns), np.float32)
    rotated = axes.analyse(planes)
    assert np.square(rotated).sum() == pytest.approx(np.square(planes).sum(), rel=1e-3)
    assert np.allclose(rotated[..., transform.DC], transform.to_tokens(planes)[..., transform.DC], atol=1e-3)
    assert np.allclose(axes.synthesise(rotated.copy()), planes, atol=0.2)
    by_token = torch.from_numpy(colours.matrices[np.stack([0 * colours.of_token, colours.of_token], -1)])
    twin = Rotation(basis_matrices(BASES, torch.device("cpu")), indices, by_token)
    rotated[..., transform.DC] = transform.dc_spectrum(rotated[..., transform.DC])
    assert np.allclose(twin.analyse(torch.from_numpy(planes)), rotated, atol=0.01)
    assert np.allclose(twin.synthesise(torch.from_numpy(rotated)), planes, atol=0.2)


def test_many_tokens_are_rotated_as_few_are(monkeypatch):
    rng = np.random.default_rng(0)
    of_token, tokens = rng.integers(NO_BASIS, INDICES, 50), rng.standard_normal((50, 768), np.float32)
    at_once = TokenBases(BASES, of_token).apply(tokens.copy())
    monkeypatch.setattr(bases, "TOKENS_AT_ONCE", 7)
    assert np.allclose(TokenBases(BASES, of_token).apply(tokens), at_once, atol=1e-4)


@pytest.mark.parametrize(("mirroring", "axes"), [(1, (1,)), (2, (0,)), (3, (0, 1))])
def test_a_mirrored_token_takes_the_mirrored_basis(mirroring, axes):
    token = sample(height=64, width=64)[30:46, 20:36]
    plain, mirrored = (
        BASES.rough_misfit(coefficients_of(each)[0, 0, :, :AREA], 10).reshape(-1, MIRRORINGS, 10)
        for each in (token, np.flip(token, axes))
    )
    assert np.allclose(mirrored[:, mirroring], plain[:, 0], rtol=1e-3)
    assert not np.allclose(mirrored[:, 0], plain[:, 0], rtol=1e-3)


def test_tokens_drawn_from_a_class_are_given_its_basis():
    prior, rng = Prior(TABLES), np.random.default_rng(0)
    span = prior.span(TIERS - 1)
    deviation = levels.DEVIATION[TABLES["class_levels"][span]].astype(np.float32)
    strong = np.flatnonzero((TABLES["class_turns"][span] != NO_BASIS) & (deviation[:, :AREA].max(1) > 100))
    drawn = rng.choice(strong, (1, 10, 10))
    token_bases = prior.token_bases(span.start + drawn)
    tokens = token_bases.apply(
        deviation[drawn] * rng.standard_normal((1, 10, 10, 768), np.float32), back=True
    )
    side_info, _ = prior.describe(tokens, TIERS - 1, 8.0)
    assert np.mean(prior.token_bases(side_info.classes).of_token == token_bases.of_token) > 0.8


def test_fitted_bases_gather_edges_into_fewer_coefficients_than_the_dct():
    luma = coefficients_of(sample("shapes", 768, 768)).reshape(-1, 768).copy()
    luma[:, transform.DC] = 0
    luma = np.random.default_rng(0).permutation(luma[np.square(luma[:, :AREA]).sum(1) > 1e4])
    fitted = Bases(*fit_bases(luma[:, :AREA], 3))
    rotated = TokenBases(fitted, likeliest_indices(fitted, luma[:, :AREA])[0]).apply(luma.copy())
    assert np.allclose(fitted.matrices @ fitted.matrices.mT, np.eye(AREA), atol=2e-3)
    assert abs(rotated[:, :AREA]).sum() < 0.95 * abs(luma[:, :AREA]).sum()

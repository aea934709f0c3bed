"""Tables I and IV: how well, and how fast, the paper's detectors judge."""

import time
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.stats import spearmanr

from topolink import limits
from topolink.codecs.paper.codec import PaperCodec
from topolink.codecs.tiling import Tiling
from topolink.components import detectors_for
from topolink.detectors import similarity
from topolink.models import Model
from topolink.settings import split_options
from topolink_evaluation.link import tables
from topolink_evaluation.link.arm import Arm, Row
from topolink_evaluation.link.pictures import Picture
from topolink_evaluation.link.trial import run_arm
from topolink_trainer.paper.export import SNRS_DB, judged

_SNR_DB = 10.0
_AT_ONCE = 100


def table_one(model: Model, pictures: Sequence[Picture]) -> Iterator[Row]:
    """Each similarity over tiles sent at 1 to 13 dB, and whether it follows their PSNR."""
    codec = PaperCodec(model)
    tiles = _tiles(codec, pictures)
    snr_db = np.resize(SNRS_DB, len(tiles))
    scores = judged(codec, tiles, snr_db, np.random.default_rng(0))
    for name in similarity.MEASURES:
        found = scores[name].astype(float)
        yield {
            "detector": name,
            "mean": found.mean(),
            "variance": found.var(),
            "rank_correlation_with_psnr": spearmanr(found, scores["psnr_db"]).statistic,
            "rank_correlation_with_snr": spearmanr(found, snr_db).statistic,
        }


def usual_target_db(codec: PaperCodec) -> int:
    """A typical first picture's PSNR, so that a detector has both verdicts to give."""
    return round(np.clip(np.quantile(similarity.calibration(codec)["psnr_db"], 0.7), *limits.TARGET_RANGE_DB))


def table_four(model: Model, pictures: Sequence[Picture], timed: Sequence[Picture]) -> Iterator[Row]:
    """Transfers at 10 dB, with the usual target; and the time to judge `timed`."""
    codec = PaperCodec(model)
    target_db = usual_target_db(codec)
    for name in detectors_for(codec):
        settings, _ = split_options(snr_db=_SNR_DB, codec="paper", target_psnr=target_db, detector=name)
        rows = run_arm(Arm(settings, _SNR_DB), pictures, model)
        about = {"detector": name, "target_psnr": target_db}
        row = about | tables.means([about | row for row in rows])
        if name in similarity.MEASURES:
            row |= {
                "judged_in_a_batch": len(timed),
                "batch_seconds": _seconds(name, codec, _tiles(codec, timed)),
            }
        yield row


def _seconds(name: str, codec: PaperCodec, tiles: np.ndarray) -> float:
    """The originals stand in for decoded tiles, which cost the same to judge."""
    features, header = codec.topology(tiles), np.zeros((len(tiles), similarity.HEADER_BITS), bool)
    started = time.perf_counter()
    for start in range(0, len(tiles), _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        similarity.MEASURES[name](codec, tiles[part], features[part], header[part])
    return time.perf_counter() - started


def _tiles(codec: PaperCodec, pictures: Sequence[Picture]) -> np.ndarray:
    """Of one size: the tile of the CIFAR-10 preset, or else a training crop's."""
    side, images = min(codec.specification.tile[1], 256), (picture.load().rgb for picture in pictures)
    return np.concatenate([Tiling(len(image), image.shape[1], side, side).cut(image) for image in images])

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from topolink_evaluation.bench.run import BASELINE, measure
from topolink_trainer.networks.swin_codec import PRESETS
from topolink_trainer.paper.baselines import witt


def test_the_baseline_has_the_published_size_and_cost():
    with torch.device("meta"), FlopCounterMode(display=False) as counter:
        codec, snr_db = torch.nn.ModuleList(witt(PRESETS["high-resolution"])), torch.ones(1)
        code = codec[0](torch.ones(1, 512, 768, 3), None, snr_db)
        assert codec[1](code, snr_db).shape == (1, 512, 768, 3)
    assert code.numel() / 2 == 73_728
    assert sum(parameter.numel() for parameter in codec.parameters()) == pytest.approx(28.2e6, rel=0.02)
    assert counter.get_total_flops() / 2 == pytest.approx(212e9, rel=0.02)


def test_every_interface_is_timed_and_the_stages_lie_within_the_whole():
    rows = dict(measure(48, 64))
    assert len(rows) == 6
    assert all(timing.seconds > 0 and timing.peak_bytes > 10 << 20 for timing in rows.values())
    stages = rows["Python, with a decision"].stages
    assert 0 < min(stages.values()) < sum(stages.values()) < 1
    assert not rows[BASELINE].stages

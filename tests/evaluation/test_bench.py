import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from topolink_cli.main import main
from topolink_evaluation.bench import run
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


def test_every_part_and_interface_is_timed_and_the_stages_lie_within_the_whole():
    with run.picture_rows(run.generated(48, 64)) as rows:
        slow = ("command: first send", "command: transmit", "gRPC: to 32 dB with features")  # each has a twin
        timings = run.measure("", rows, [name for name in rows if name not in slow])
    assert {name.partition(":")[0] for name in timings} == {run.BASELINE, "Python", "command", "gRPC", "HTTP"}
    assert all(timing.seconds > 0 and timing.peak_bytes > 10 << 20 for timing in timings.values())
    stages = timings["Python: to 32 dB with features"].stages
    assert 0 < min(stages.values()) < sum(stages.values()) < 1
    assert not timings[run.BASELINE].stages


def test_the_command_times_the_rows_that_it_is_asked_for(capsys):
    assert main(["bench", "--sizes", "8x8", "--tables", "9", "--only", "distorted"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines() if ":" in line] == ["Python:"]
    assert main(["bench", "--sizes", "8x8", "--only", "nothing"]) == 1
    assert "no row's name holds 'nothing'" in capsys.readouterr().err

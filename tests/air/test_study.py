import pytest

import topolink
from topolink.samples import sample


def test_we_and_sstv_go_through_the_same_channel(tmp_path):
    image = sample(height=64, width=48)
    ours, theirs = table = topolink.evaluate(
        [image], study="air", codec=["topolink", "robot-36"], channel="steady", snr_db=25, out=tmp_path
    )
    assert ours["psnr_db"] > theirs["psnr_db"] > 25
    assert (tmp_path / "air.md").read_text() == f"{table}\n"


@pytest.mark.parametrize("options", [{"ratio": 0.1}, {"channel": "rayleigh"}, {"codec": "webp"}], ids=str)
def test_options_of_the_link_are_refused(options):
    with pytest.raises(ValueError, match="air study"):
        topolink.evaluate([sample(height=8, width=8)], study="air", **options)

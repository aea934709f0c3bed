"""HARQ round by round, for a class: the channel is 6 dB worse than expected. Writes harq-rounds.png."""

from matplotlib.figure import Figure

import topolink
from topolink.samples import sample

result = topolink.send(
    sample("shapes", 256, 384), snr_db=4, expected_snr_db=10, channel="rayleigh", seed=1, keep_rounds=True
)

figure = Figure((3.2 * len(result.history), 5), layout="constrained")
panels = figure.subplots(2, len(result.history), squeeze=False)
for (top, bottom), each in zip(panels.T, result.history, strict=True):
    verdict = f"Round {each.record.index + 1}: {'ACK' if each.record.ack else 'NAK'}"
    print(f"{verdict} after {each.record.channel_uses:,} symbols, since {each.record.reason}")
    top.set_axis_off()
    top.set_title(verdict if each.psnr_db is None else f"{verdict}, {each.psnr_db:.1f} dB")
    if each.image is not None:
        top.imshow(each.image)
    for name, symbols in (("received", each.received[:2000]), ("sent", each.sent[:2000])):
        bottom.scatter(symbols.real, symbols.imag, s=2, label=name)
    bottom.set(aspect="equal", xlim=(-3, 3), ylim=(-3, 3))
panels[1, 0].legend()
figure.savefig("harq-rounds.png")
print(result)

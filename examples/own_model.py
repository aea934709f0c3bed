"""Your own PyTorch model against the baselines. Writes own-model.pdf, and prints a LaTeX table."""

import torch
from torch import nn

import topolink
from topolink.samples import sample

# A few seconds of training stand in for your model: 24 reals for each 8x8 patch is the ratio 1/16.
torch.manual_seed(0)
encoder, decoder = nn.Conv2d(3, 24, 8, 8), nn.ConvTranspose2d(24, 3, 8, 8)
batch = (
    torch.stack([torch.tensor(sample("shapes", 64, 64, seed)) for seed in range(16)]).movedim(3, 1) / 127.5
    - 1
)
optimiser = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()], 3e-3)
for _ in range(400):
    code = encoder(batch)
    loss = (decoder(code + 0.3 * code.std() * torch.randn_like(code)) - batch).square().mean()
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()

mine = topolink.TrainedCodec(encoder, decoder, name="patches", multiple=8, value_range=(-1, 1))
pictures = [sample("shapes", 128, 192, seed) for seed in (100, 101, 102)]  # or a folder, such as Kodak
table = topolink.evaluate(
    pictures, codec=[mine, "default", "jpeg2000", "digital"], snr_db=[4, 10, 16], rounds=1
)
table.plot("own-model.pdf")
print(table.to_latex())

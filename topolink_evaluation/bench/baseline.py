"""Times WITT's encoder and decoder in eager float32 PyTorch. Weights are random, which costs the same."""

import json
import sys

import torch

from topolink_trainer.networks.swin_codec import PRESETS
from topolink_trainer.paper.baselines import witt

from .timing import median_seconds


@torch.inference_mode()
def main(height: int, width: int) -> None:
    encoder, decoder = (network.eval() for network in witt(PRESETS["high-resolution"]))
    pixels, snr_db = torch.rand(1, height, width, 3), torch.tensor([10.0])

    def run() -> torch.Tensor:
        return decoder(encoder(pixels, None, snr_db), snr_db)

    run()
    print(json.dumps({"seconds": median_seconds(run)}))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

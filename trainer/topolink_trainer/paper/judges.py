"""The networks of TDA-Recovery and of Sim32. Equation numbers are the paper's."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from topolink.codecs.paper.tiles import THUMBNAIL
from topolink.detectors.similarity import HEADER_BITS
from topolink_trainer.networks.vgg import vgg16_features

_VGG_LAYERS = (64, 64, None, 128, 128, None, 256, 256, 256, None)  # its first three blocks; None pools
_IMAGENET_MEAN, _IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_MARGIN = 1.0


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


class TdaDecoder(nn.Module):
    """Features -> a thumbnail, as a distribution over its 3,072 values (29)."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.body = nn.Sequential(_mlp(features, 256, 256), nn.ReLU())
        self.head = nn.Linear(256, 3 * THUMBNAIL**2)
        nn.init.zeros_(self.head.weight)

    def forward(self, features: Tensor) -> Tensor:
        """(n, 32, 32, 3). A distribution has no brightness, so its mean is mid-grey."""
        shares = self.head(self.body(features)).softmax(1)
        return (shares * shares.shape[1] / 2).unflatten(1, (THUMBNAIL, THUMBNAIL, 3))

    def loss(self, features: Tensor, thumbnails: Tensor) -> Tensor:
        """Cross entropy (13)."""
        values = thumbnails.flatten(1) + 1e-6
        return functional.cross_entropy(self.head(self.body(features)), values / values.sum(1, keepdim=True))


class DecisionNetwork(nn.Module):
    """Pretrained VGG16, kept fixed, and a projection into a space where matching pictures lie close."""

    def __init__(self) -> None:
        super().__init__()
        self.features, width = nn.Sequential(), 3
        for size in _VGG_LAYERS:
            self.features.extend(
                [nn.Conv2d(width, size, 3, padding=1), nn.ReLU()] if size else [nn.MaxPool2d(2)]
            )
            width = size or width
        self.features.requires_grad_(False)
        self.narrow, self.project = nn.Linear(width, 32), _mlp(32 * (THUMBNAIL // 8) ** 2, 256, 32)

    def fetch_vgg16(self) -> None:
        weights = vgg16_features()
        self.features.load_state_dict({name: weights[name] for name in self.features.state_dict()})

    def forward(self, thumbnails: Tensor) -> Tensor:
        pixels = (thumbnails - thumbnails.new_tensor(_IMAGENET_MEAN)) / thumbnails.new_tensor(
            _IMAGENET_DEVIATION
        )
        maps = self.features(pixels.movedim(3, 1)).movedim(1, 3).log1p()
        return self.project(self.narrow(maps).flatten(1))

    def loss(self, thumbnails: Tensor, induced: Tensor) -> Tensor:
        """Contrastive (16). Each other picture of the batch is a negative, and both kinds weigh the same."""
        own, other = self(torch.cat([thumbnails, induced])).chunk(2)
        distances = ((own[:, None] - other).square().sum(2) + 1e-9).sqrt()
        matching = torch.eye(len(own), dtype=torch.bool, device=own.device)
        apart = (_MARGIN - distances[~matching]).relu().square()
        return (distances[matching].square().mean() + apart.mean()) / 2


class TdaRecovery(nn.Module):
    """The similarity (30) between a picture and the one that the features received induce."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.tda_decoder, self.decision = TdaDecoder(features), DecisionNetwork()

    def forward(self, thumbnails: Tensor, features: Tensor) -> Tensor:
        own, induced = self.decision(thumbnails), self.decision(self.tda_decoder(features))
        return 1 / (1 + (own - induced).square().sum(1).sqrt())


class Summary(nn.Module):
    """A code of any size as 32 numbers. The signs of the original's are Sim32's header."""

    def __init__(self, code_width: int) -> None:
        super().__init__()
        self.tokens, self.whole = _mlp(code_width, 128, 128), _mlp(128, 128, HEADER_BITS)

    def forward(self, code: Tensor) -> Tensor:
        return self.whole(self.tokens(code).mean((1, 2)))


class Sim32(nn.Module):
    """The similarity between the header received, as signs, and the code of the picture received."""

    def __init__(self, code_width: int) -> None:
        super().__init__()
        self.summary, self.compare = Summary(code_width), _mlp(2 * HEADER_BITS, 128, 1)

    def forward(self, header: Tensor, code: Tensor) -> Tensor:
        return self.compare(torch.cat([header, self.summary(code)], 1))[:, 0].sigmoid()

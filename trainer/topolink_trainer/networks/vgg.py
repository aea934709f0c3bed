"""The weights of VGG16, trained on ImageNet, from Hugging Face."""

from torch import Tensor

VGG16 = "timm/vgg16.tv_in1k"


def vgg16_features() -> dict[str, Tensor]:
    """Those of its convolutions, named like `0.weight` as in torchvision's `features`."""
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open

    with safe_open(hf_hub_download(VGG16, "model.safetensors"), "pt") as file:
        names = (name for name in file.keys() if name.startswith("features."))  # noqa: SIM118
        return {name.removeprefix("features."): file.get_tensor(name) for name in names}

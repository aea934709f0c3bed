"""The weights of VGG16, trained on ImageNet, from Hugging Face."""

from torch import Tensor

VGG16 = "timm/vgg16.tv_in1k"
_LONGEST_WAIT_S = 86_400  # httpcore2 overflows on the far longer timeouts that users of a mirror may set


def vgg16_features() -> dict[str, Tensor]:
    """Those of its convolutions, named like `0.weight` as in torchvision's `features`."""
    from huggingface_hub import constants, hf_hub_download
    from safetensors import safe_open

    for name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
        setattr(constants, name, min(getattr(constants, name), _LONGEST_WAIT_S))
    with safe_open(hf_hub_download(VGG16, "model.safetensors"), "pt") as file:
        names = (name for name in file.keys() if name.startswith("features."))  # noqa: SIM118
        return {name.removeprefix("features."): file.get_tensor(name) for name in names}

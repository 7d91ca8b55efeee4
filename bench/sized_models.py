"""usage: sized_models.py FOLDER NAME...

Writes each model whose sizes vary as FOLDER/NAME: model.onnx, kiln's flags for it, and a folder for
each case, with the inputs and ONNX Runtime's results. A case with flags of its own is also timed
as compiled with those. A model that is already there is left alone.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import torch
import torchvision
from huggingface_hub import hf_hub_download
from runtimes import Array
from torch import Tensor, nn

SENTENCE = Path(__file__).resolve().parents[1] / "examples/speech/sentence.txt"


class Detector(nn.Module):
    """SSDLite with seeded weights. As after training, a few thousand of its 291,060 pairs of a box
    and a class pass the threshold, and their scores are spread from there to nearly 1."""

    def __init__(self) -> None:
        super().__init__()
        torch.manual_seed(1)
        self.ssd = torchvision.models.detection.ssdlite320_mobilenet_v3_large(weights_backbone=None)
        with torch.no_grad():
            for parameter in self.parameters():
                if parameter.ndim == 1:
                    parameter += 0.1 * torch.randn_like(parameter)
            for module in self.modules():
                if isinstance(module, nn.BatchNorm2d):
                    module.momentum = 1.0
            self.ssd.head(list(self.ssd.backbone(2 * torch.rand(4, 3, 320, 320) - 1).values()))
            for _, classifier in self.ssd.head.classification_head.module_list:
                weights, biases = classifier.weight.view(6, 91, -1), classifier.bias.view(6, 91)
                weights[:, 1:] *= 6
                biases[:, 0] += 13.5
        self.eval()

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        """The scores come first, since they stay the same if two nearly equal ones swap."""
        (found,) = self.ssd(image)
        return found["scores"], found["boxes"], found["labels"]

    def export(self, path: Path) -> None:
        names = {"input_names": ["image"], "output_names": ["scores", "boxes", "labels"]}
        torch.onnx.export(self, (image(),), str(path), dynamo=False, opset_version=17, **names)


def image() -> Tensor:
    return torch.rand(1, 3, 320, 320, generator=torch.Generator().manual_seed(2))


def phonemes(ids: list[int]) -> list[Array]:
    """Both noise scales are 0, so that every runtime gives the same samples."""
    return [np.array([ids]), np.array([len(ids)]), np.array([0, 1, 0], np.float32)]


def tokens(length: int) -> list[Array]:
    ids = np.random.default_rng(length).integers(30000, size=(1, length))
    return [ids, np.ones_like(ids), np.zeros_like(ids)]


def write_case(folder: Path, name: str, inputs: list[Array]) -> None:
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    feeds = {feed.name: x for feed, x in zip(session.get_inputs(), inputs, strict=True)}
    (folder / name).mkdir(exist_ok=True)
    for stem, values in (("input", inputs), ("expected", session.run(None, feeds))):
        for number, value in enumerate(values):
            np.save(folder / name / f"{stem}_{number}.npy", value)


def ssdlite(folder: Path) -> str:
    Detector().export(folder / "model.onnx")
    write_case(folder, "320x320", [image().numpy()])
    return ""


def piper(folder: Path) -> str:
    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    shutil.copyfile(hf_hub_download("rhasspy/piper-voices", voice), folder / "model.onnx")
    ids = [int(word) for word in SENTENCE.read_text().split()]
    write_case(folder, str(len(ids)), phonemes(ids))
    # The voice magnifies rounding, so with Winograd's algorithm it fails the check of its result.
    return "--dim=phonemes:..256 --bound=/Range_output_0:1024 --winograd=false"


def minilm(folder: Path) -> str:
    model = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    shutil.copyfile(model, folder / "model.onnx")
    for length in (1, 4, 12, 64, 200, 512):
        write_case(folder, str(length), tokens(length))
    (folder / "64/flags").write_text("--dim=sequence_length:64")
    return "--dim=sequence_length:..512"


# Each fills a folder and returns the flags.
MODELS = {"ssdlite": ssdlite, "piper": piper, "minilm": minilm}


def export(folder: Path) -> None:
    if not (folder / "flags").exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "flags").write_text(MODELS[folder.name](folder))


if __name__ == "__main__":
    for model_name in sys.argv[2:]:
        export(Path(sys.argv[1]) / model_name)

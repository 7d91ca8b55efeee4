"""usage: torch_models.py FOLDER NAME...

Writes each PyTorch model as FOLDER/NAME: model.onnx from the exporter that PyTorch now defaults to,
torchscript.onnx from the older one, the inputs, and ONNX Runtime's results. A model that is
already there is left alone.
"""

import itertools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import timm
import torch
import torchvision
import transformers
from torch import Tensor, nn

Example = tuple[nn.Module, tuple[Tensor, ...]]
EXPORTS = {"model.onnx": True, "torchscript.onnx": False}  # Whether it is through dynamo.


def image(height: int = 224, width: int = 224, batch: int = 1) -> Tensor:
    return torch.randn(batch, 3, height, width)


def seeded(model: nn.Module, height: int = 224, width: int = 224) -> Example:
    """Perturbs the vectors, which start at 0 or 1, and calibrates the batch norms, so that a
    compiler can leave nothing out and activations neither die nor explode."""
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.ndim == 1:
                parameter += 0.1 * torch.randn_like(parameter)
        for module in model.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.momentum = 1.0
        model.train()(image(height, width, batch=4))
    return model, (image(height, width),)


def dense(*widths: int) -> nn.Module:
    layers = [(nn.Linear(*pair), nn.ReLU()) for pair in itertools.pairwise(widths)]
    return nn.Sequential(*itertools.chain(*layers))[:-1]


class Fields(nn.Module):
    """A Hugging Face model that returns those fields of its output."""

    def __init__(self, kind: Any, name: str, *fields: str) -> None:
        super().__init__()
        self.model, self.fields = kind.from_pretrained(name), fields

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        output = self.model(*inputs)
        return tuple(output[field] for field in self.fields)


class UNet(nn.Module):
    def __init__(self, widths: tuple[int, ...] = (32, 64, 128, 256, 512)) -> None:
        super().__init__()
        self.down = nn.ModuleList(map(self.stage, (3, *widths), widths))
        narrower = widths[-2::-1]
        self.widen = nn.ModuleList(nn.ConvTranspose2d(2 * w, w, 2, stride=2) for w in narrower)
        self.up = nn.ModuleList(self.stage(2 * w, w) for w in narrower)
        self.head = nn.Conv2d(widths[0], 2, 1)

    @staticmethod
    def stage(depth: int, width: int) -> nn.Module:
        layers: list[nn.Module] = []
        for inputs in (depth, width):
            layers += [nn.Conv2d(inputs, width, 3, padding=1), nn.BatchNorm2d(width), nn.ReLU()]
        return nn.Sequential(*layers)

    def forward(self, x: Tensor) -> Tensor:
        skipped = [self.down[0](x)]
        for stage in self.down[1:]:
            skipped.append(stage(nn.functional.max_pool2d(skipped[-1], 2)))
        x = skipped.pop()
        for widen, stage in zip(self.widen, self.up, strict=True):
            x = stage(torch.cat([skipped.pop(), widen(x)], dim=1))
        return self.head(x)


class Tagger(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(40, 128, num_layers=2, batch_first=True, bidirectional=True)
        self.head = nn.Linear(256, 32)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.lstm(x)[0])


class GraphNetwork(nn.Module):
    """Each round gathers both ends of every edge, and sums the edges' messages into their nodes."""

    def __init__(self, width: int = 64, rounds: int = 3) -> None:
        super().__init__()
        self.messages = nn.ModuleList(dense(2 * width, width, width) for _ in range(rounds))
        self.updates = nn.ModuleList(dense(2 * width, width, width) for _ in range(rounds))

    def forward(self, nodes: Tensor, senders: Tensor, receivers: Tensor) -> Tensor:
        for message, update in zip(self.messages, self.updates, strict=True):
            sent = message(torch.cat([nodes[senders], nodes[receivers]], dim=1))
            received = torch.zeros_like(nodes).scatter_add(
                0, receivers[:, None].expand_as(sent), sent
            )
            nodes = nodes + update(torch.cat([nodes, received], dim=1))
        return nodes


def graph_network(nodes: int = 1000, edges: int = 8000) -> Example:
    return GraphNetwork(), (torch.randn(nodes, 64), *torch.randint(nodes, (2, edges)))


def long_attention(tokens: int = 1500, width: int = 384) -> Example:
    """The layers of Whisper tiny's encoder."""
    blocks = [timm.models.vision_transformer.Block(width, 6, qkv_bias=True) for _ in range(4)]
    return nn.Sequential(*blocks), (torch.randn(1, tokens, width),)


def distilbert() -> Example:
    model = Fields(
        transformers.AutoModel, "distilbert/distilbert-base-uncased", "last_hidden_state"
    )
    return model, (torch.randint(30000, (1, 128)), (torch.arange(128) < 120).long()[None])


def vit() -> Example:
    kind = transformers.AutoModelForImageClassification
    return Fields(kind, "google/vit-base-patch16-224", "logits"), (image(),)


def wav2vec2() -> Example:
    model = Fields(transformers.AutoModelForCTC, "facebook/wav2vec2-base-960h", "logits")
    return model, (torch.randn(1, 32000),)


def detr() -> Example:
    kind = transformers.AutoModelForObjectDetection
    return Fields(kind, "facebook/detr-resnet-50", "logits", "pred_boxes"), (image(384, 512),)


MODELS: dict[str, Callable[[], Example]] = {
    "timm_resnet50": lambda: (timm.create_model("resnet50.a1_in1k", pretrained=True), (image(),)),
    "efficientnet_b0": lambda: seeded(timm.create_model("efficientnet_b0")),
    "unet": lambda: seeded(UNet(), 256, 256),
    "bilstm": lambda: (Tagger(), (torch.randn(1, 64, 40),)),
    "vit": vit,
    "distilbert": distilbert,
    "wav2vec2": wav2vec2,
    "detr": detr,
    "long_attention": long_attention,
    "small_vit": lambda: seeded(timm.create_model("vit_tiny_patch16_224")),
    "wide_dense": lambda: (dense(2048, 4096, 4096, 1000), (torch.randn(1, 2048),)),
    "graph_network": graph_network,
}


def example(name: str) -> Example:
    """Any other name is one of torchvision's classifiers, such as shufflenet_v2_x1_0 or swin_t."""
    torch.manual_seed(1)
    return MODELS[name]() if name in MODELS else seeded(torchvision.models.get_model(name))


def export(folder: Path) -> None:
    if (folder / "expected_0.npy").exists():
        return
    model, inputs = example(folder.name)
    folder.mkdir(parents=True, exist_ok=True)
    for file, dynamo in EXPORTS.items():
        torch.onnx.export(model.eval(), inputs, str(folder / file), dynamo=dynamo, verbose=False)
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    feeds = {feed.name: x.numpy() for feed, x in zip(session.get_inputs(), inputs, strict=True)}
    for stem, values in (("input", feeds.values()), ("expected", session.run(None, feeds))):
        for number, value in enumerate(values):
            np.save(folder / f"{stem}_{number}.npy", value)


if __name__ == "__main__":
    for model_name in sys.argv[2:]:
        export(Path(sys.argv[1]) / model_name)

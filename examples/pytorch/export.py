"""Writes a pretrained ResNet50 as resnet50.onnx, its labels.txt, and a photograph as cat.ppm."""

from pathlib import Path

import skimage
import timm
import torch


class Classifier(torch.nn.Module):
    """Takes the bytes of a 224 x 224 RGB image, and gives the five likeliest classes."""

    def __init__(self) -> None:
        super().__init__()
        self.network = timm.create_model("resnet50.a1_in1k", pretrained=True)
        self.mean = torch.tensor(self.network.pretrained_cfg["mean"])
        self.deviation = torch.tensor(self.network.pretrained_cfg["std"])

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        image = (pixels.float() / 255 - self.mean) / self.deviation
        logits = self.network(image.permute(2, 0, 1).unsqueeze(0))
        probabilities, classes = logits[0].softmax(0).topk(5)
        return probabilities, classes


torch.onnx.export(
    Classifier().eval(),
    (torch.zeros(224, 224, 3, dtype=torch.uint8),),
    "resnet50.onnx",
    input_names=["pixels"],
    output_names=["probabilities", "classes"],
)

imagenet = timm.data.ImageNetInfo()
Path("labels.txt").write_text("".join(f"{imagenet.index_to_description(i)}\n" for i in range(1000)))
skimage.io.imsave("cat.ppm", skimage.data.chelsea())

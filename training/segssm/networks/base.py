"""What training and prediction ask of a network."""

from torch import Tensor, nn


class SegmentationNetwork(nn.Module):
    """Maps (batch, 3, H, W), with sides that are multiples of 32, to logits of the same size."""

    # The only layer whose shape depends on the number of classes.
    head: nn.Conv2d

    def forward(self, images: Tensor) -> Tensor:
        raise NotImplementedError

    def state_space_parameters(self) -> list[nn.Parameter]:
        """The parameters that set the dynamics, which a recipe may exempt from weight decay."""
        return []

"""What the encoder is trained to lower."""

import torch
from torch import Tensor, nn

from livevc.constants import APERIODICITY, ENERGY, MAPPED, ORDER, SOUND, SPEECH, VOICING
from livevc.training.encoder.batches import Batch
from livevc.training.encoder.networks import PREDICTED_ERROR, Listener
from livevc.training.encoder.training_targets import TrainingTargets
from livevc.training.loop import fast_precision
from livevc.training.timbre import MOST_GV_SCALE


def content_error(heard: Tensor, targets: TrainingTargets, moments: Tensor) -> Tensor:
    errors = (heard.float() - targets.content_at(moments)).square().mean(dim=-1)
    return (errors * (moments >= 0)).mean()


class Objective:
    """The encoder's losses, by name."""

    def __init__(self, targets: TrainingTargets, listener: Listener) -> None:
        self.targets = targets
        self.listener = listener
        self.spreads = targets.covariances.diagonal(dim1=1, dim2=2).sqrt()
        # Between plain distance, which ignores the fine detail, and equal weight for each order.
        self.weights = 1 / self.spreads / self.spreads.sum(dim=1, keepdim=True)

    def _against_labels(self, outputs: Tensor, labels: Tensor) -> dict[str, Tensor]:
        audible = torch.sigmoid(labels[..., ENERGY] + 5)
        squares = (outputs[..., :ORDER] - labels[..., :ORDER]).square()
        errors = outputs[..., ORDER:SPEECH] - labels[..., ORDER:SPEECH]
        energy, aperiodicity, voicing = (
            errors[..., at - ORDER] for at in (ENERGY, APERIODICITY, VOICING)
        )
        distances = squares[..., :MAPPED].detach().sum(dim=-1).sqrt()
        speech = nn.functional.binary_cross_entropy_with_logits(
            outputs[..., SPEECH], labels[..., SPEECH]
        )
        return {
            "cepstrum": 2 * ((squares * self.weights).sum(dim=-1) * audible).mean(),
            "energy": 0.25 * nn.functional.smooth_l1_loss(energy, torch.zeros_like(energy)),
            "source": (
                (voicing.square() + 0.1 * aperiodicity.square() * labels[..., VOICING]) * audible
            ).mean(),
            "speech": 0.3 * speech,
            "predicted error": 0.3
            * ((outputs[..., PREDICTED_ERROR] - distances).square() * audible).mean(),
        }

    def __call__(
        self, outputs: Tensor, content: Tensor, batch: Batch, voice: int
    ) -> dict[str, Tensor]:
        """All voices are held to their labels; the listener hears one, as it sounds after GV."""
        labels = self.targets.labels[batch.moments].float()
        losses = self._against_labels(outputs, labels)
        sounds = outputs[:, :, voice, :SOUND]
        centre = self.targets.centres[voice]
        loud = (labels[:, :, voice, ENERGY] > -3.5).float()[..., None]
        loud = loud / loud.sum().clamp(min=1)
        deviations = sounds[..., :ORDER] - (sounds[..., :ORDER] * loud).sum(dim=(0, 1))
        spreads = ((deviations.square() * loud).sum(dim=(0, 1)) + 1e-8).sqrt()
        deviations = deviations * (self.spreads[voice] / spreads).clamp(max=MOST_GV_SCALE)
        sounds = torch.cat([centre[:ORDER] + deviations, sounds[..., ORDER:]], dim=-1)
        units = deviations / self.spreads[voice]
        wanted = self.targets.covariances[voice] / torch.outer(*[self.spreads[voice]] * 2)
        correlations = (units * loud).flatten(0, 1).T @ units.flatten(0, 1)
        with fast_precision():
            heard = self.listener(self.listener.cues(sounds, centre))
        return losses | {
            "content": content_error(content, self.targets, batch.moments),
            "listener": content_error(heard, self.targets, batch.moments[::2]),
            "covariance": (correlations - wanted).square().sum() / ORDER,
        }

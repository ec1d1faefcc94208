"""What the encoder's networks are trained to lower."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from livevc.constants import APERIODICITY, ENERGY, MAPPED, ORDER, PITCHES, SPEECH, VOICING
from livevc.encoders.excitation import SPEAKING, SPOKEN_ENERGY, WHISPER
from livevc.training.corpus import LOUD_UNDER_MEAN
from livevc.training.encoder.labels import Labels
from livevc.training.encoder.networks import PREDICTED_ERROR
from livevc.training.listener import Listener
from livevc.training.timbre import MOST_GV_SCALE

PITCH_BLUR = 0.7  # bins
SPEECH_WEIGHT, ENERGY_WEIGHT = 2.0, 0.4  # against the pitch
SOUND_SPEECH_WEIGHT = 0.6


def excitation_losses(outputs: Tensor, truth: Mapping[str, Tensor]) -> dict[str, Tensor]:
    distances = (torch.arange(PITCHES) - truth["pitch_bin"][..., None]) / PITCH_BLUR
    wanted = (-distances.square() / 2).softmax(dim=-1)
    surprise = -(wanted * outputs[..., :PITCHES].log_softmax(dim=-1)).sum(dim=-1)
    whisper = nn.functional.binary_cross_entropy_with_logits(
        outputs[..., WHISPER], truth["whispered"].clamp(min=0), reduction="none"
    )
    speech = nn.functional.binary_cross_entropy_with_logits(outputs[..., SPEAKING], truth["speech"])
    energy = nn.functional.smooth_l1_loss(
        outputs[..., SPOKEN_ENERGY], truth["energy"], reduction="none"
    )
    return {
        "speech": SPEECH_WEIGHT * speech,
        "energy": ENERGY_WEIGHT * energy.mean(),
        "pitch": (surprise * truth["pitch_weight"]).mean(),
        "whisper": (whisper * (truth["whispered"] >= 0)).mean(),
    }


class SoundLosses:
    """Outputs and labels are (steps, voices, lanes for each, ...)."""

    def __init__(self, labels: Labels, listener: Listener, voices: slice) -> None:
        self._labels = labels
        self._listener = listener
        self._voices = torch.arange(len(labels.centres))[voices, None]
        self._spreads = spreads = labels.spreads[voices]
        self._correlations = labels.covariances[voices] / (spreads[:, None] * spreads[..., None])
        # Between plain distance, which ignores the fine detail, and equal weight for each order.
        self._weights = (1 / spreads / spreads.sum(dim=1, keepdim=True))[:, None]

    def _against_labels(self, outputs: Tensor, labels: Tensor) -> dict[str, Tensor]:
        audible = torch.sigmoid(labels[..., ENERGY] + 5)
        squares = (outputs[..., :ORDER] - labels[..., :ORDER]).square()
        errors = outputs[..., ORDER:SPEECH] - labels[..., ORDER:SPEECH]
        energy, aperiodicity, voicing = (
            errors[..., at - ORDER] for at in (ENERGY, APERIODICITY, VOICING)
        )
        distances = squares[..., :MAPPED].detach().sum(dim=-1).sqrt()
        return {
            "cepstrum": 2 * ((squares * self._weights).sum(dim=-1) * audible).mean(),
            "energy": 0.25 * nn.functional.smooth_l1_loss(energy, torch.zeros_like(energy)),
            "source": (
                (voicing.square() + 0.1 * aperiodicity.square() * labels[..., VOICING]) * audible
            ).mean(),
            "predicted error": 0.3
            * ((outputs[..., PREDICTED_ERROR] - distances).square() * audible).mean(),
        }

    def _after_gv(self, outputs: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """The cepstra with each voice's own mean and variance, and their correlations' error."""
        loud = (labels[..., ENERGY, None] > -3.5).float()
        loud = loud / loud.sum(dim=(0, 2), keepdim=True).clamp(min=1)
        cepstra, wanted = outputs[..., :ORDER], self._spreads[:, None]
        deviations = cepstra - (cepstra * loud).sum(dim=(0, 2), keepdim=True)
        spreads = ((deviations.square() * loud).sum(dim=(0, 2), keepdim=True) + 1e-8).sqrt()
        units = deviations * (wanted / spreads).clamp(max=MOST_GV_SCALE) / wanted
        by_lane = torch.einsum("svli,svlj->vlij", units * loud, units)
        errors = by_lane - loud.sum(dim=0)[..., None] * self._correlations[:, None]
        # Only products of different lanes count. A lane's own square is mostly chance, which
        # the network would lower by adding noise. Under zero, it would gain by uneven lanes.
        squares = errors.sum(dim=1).square() - errors.square().sum(dim=1)
        error = 2 * squares.triu(diagonal=1).mean(dim=(1, 2)).clamp(min=0).mean()
        return self._labels.centres[self._voices, :ORDER] + units * wanted, error

    def __call__(
        self, outputs: Tensor, content: Tensor, truth: Mapping[str, Tensor], is_judged: bool
    ) -> dict[str, Tensor]:
        shape, moments = outputs.shape[:3], truth["moment"]
        speech = nn.functional.binary_cross_entropy_with_logits(
            outputs[..., SPEECH], truth["speech"].reshape(shape)
        )
        labels = self._labels.sounds(moments.reshape(shape), self._voices.expand(shape))
        losses = self._against_labels(outputs, labels) | {
            "speech": SOUND_SPEECH_WEIGHT * speech,
            "content": self._labels.content_error(content, moments),
        }
        if not is_judged:
            return losses
        cepstra, covariance_error = self._after_gv(outputs, labels)
        cues = self._listener.cues(cepstra, outputs[..., ENERGY] - LOUD_UNDER_MEAN)
        heard = self._listener(cues.flatten(1, 2))
        return losses | {
            "listener": self._labels.content_error(heard, moments[::2]),
            "covariance": covariance_error * ORDER,
        }

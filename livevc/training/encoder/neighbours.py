"""For each of millions of frames, a target's frames that are most like it.

Comparing every pair would take hours. So the frames are clustered once, and each cluster is
compared only with those of the target's frames that a sample of its members chose.
"""

import numpy as np
import torch
from torch import Tensor, nn

from livevc.training.loop import fast_precision

NEIGHBOURS = 6
# Only the best of this many consecutive frames counts, so that neighbours are of several moments.
GROUP = 4
CLUSTER_FRAMES, ITERATIONS, FITTED_FRAMES = 8192, 6, 100  # the last is for each cluster
VOTERS, VOTES, CANDIDATES = 320, 2 * NEIGHBOURS, 512  # the last is in groups
FRAMES_AT_ONCE = 4096


def _likest(frames: Tensor, centres: Tensor) -> Tensor:
    with fast_precision():
        return torch.cat(
            [(each.float() @ centres.T).argmax(1) for each in frames.split(FRAMES_AT_ONCE)]
        )


def clusters_of(frames: Tensor) -> tuple[Tensor, ...]:
    """Each cluster's rows, by spherical k-means."""
    count = 1 + len(frames) // CLUSTER_FRAMES
    sample = frames[:: 1 + len(frames) // (count * FITTED_FRAMES)].float()
    centres = sample[:: max(1, len(sample) // count)][:count]
    for _ in range(ITERATIONS):
        centres = nn.functional.normalize(centres)
        centres = centres.index_add(0, _likest(sample, centres), sample)
    chosen = _likest(frames, nn.functional.normalize(centres))
    return chosen.argsort(stable=True).split(chosen.unique(return_counts=True)[1].tolist())


def _best(frames: Tensor, keys: Tensor, count: int) -> Tensor:
    """Of `keys`, (GROUP, groups, width), each frame's likest groups, as group * GROUP + place."""
    with fast_precision():
        scores = frames.float() @ keys.transpose(1, 2)
    groups = scores.amax(dim=0).float().topk(min(count, keys.shape[1]), sorted=False).indices
    return groups * GROUP + scores.gather(2, groups.expand(GROUP, -1, -1)).argmax(dim=0)


def nearest(frames: Tensor, clusters: tuple[Tensor, ...], target: Tensor) -> np.ndarray:
    """(frames, NEIGHBOURS) rows of `target`, by the cosine."""
    keys = nn.functional.normalize(target.float())[: len(target) // GROUP * GROUP]
    keys = keys.reshape(-1, GROUP, keys.shape[1]).transpose(0, 1).contiguous()
    found = torch.empty(len(frames), NEIGHBOURS, dtype=torch.int32)
    for rows in clusters:
        voters = frames[rows[:: 1 + len(rows) // VOTERS]]
        votes = (_best(voters, keys, VOTES) // GROUP).flatten().bincount(minlength=keys.shape[1])
        candidates = votes.topk(min(CANDIDATES, len(votes))).indices
        for part in rows.split(FRAMES_AT_ONCE):
            best = _best(frames[part], keys[:, candidates], NEIGHBOURS)
            found[part] = (candidates[best // GROUP] * GROUP + best % GROUP).int()
    return found.numpy(force=True)

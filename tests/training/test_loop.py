"""The training loop."""

import numpy as np
import pytest

from livevc.progress import quiet

torch = pytest.importorskip("torch")

from livevc.training.loop import Learner, Task, train  # noqa: E402


@pytest.mark.parametrize("shards", [1, 3])
def test_shards_descend_as_the_whole_batch_does(shards, tmp_path):
    random = np.random.default_rng(0)
    inputs, wanted = random.normal(size=(12, 4)), random.normal(size=(12, 1))
    network = torch.nn.Linear(4, 1, bias=False).double()
    weights = network.weight.numpy(force=True).T.copy()

    def losses(batch):
        error = (network(batch["inputs"]) - batch["wanted"]).square().mean()
        return {"line": {"error": batch["scale"] * error}}

    batches = [{"inputs": inputs, "wanted": wanted, "scale": np.array(0.5)}]
    learners = {"line": Learner(network, [torch.optim.SGD(network.parameters())], 1e9)}
    task = Task(
        learners, 5, lambda _: 0.1, lambda _: batches, lambda: batches, [losses] * shards, 5, 0
    )
    train(task, tmp_path / "line.pt", quiet)
    for _ in range(5):
        weights -= 0.1 * inputs.T @ (inputs @ weights - wanted) / len(inputs)
    np.testing.assert_allclose(network.weight.numpy(force=True).T, weights)

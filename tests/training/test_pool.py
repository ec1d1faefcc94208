from functools import partial

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from livevc.training.pool import Pool  # noqa: E402

LAYOUT = np.dtype([("values", np.float16, (2, 3)), ("number", np.int32)])


def index(chunk):
    return np.array([(0, chunk["number"][0])], [("row", np.int64), ("number", np.int64)])


@pytest.mark.parametrize(("fills", "jobs"), [([1, 2, 7], 1), ([7], 2)])
def test_what_it_holds_depends_only_on_how_many_chunks_have_come(fills, jobs):
    make = partial(np.full, 4, dtype=LAYOUT)
    with Pool(make, index, make(99), 3, jobs) as pool:
        held = [pool.fill(chunks) for chunks in fills][-1]
        taken = pool.take(torch.tensor(np.r_[held["row"], pool.validation["row"]] + 3))
    assert taken["number"].tolist() == [*held["number"], 99] == [6, 4, 5, 99]
    assert taken["values"][:, 1, 2].tolist() == [6, 4, 5, 99]

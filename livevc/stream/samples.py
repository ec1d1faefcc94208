"""The forms in which a program may give samples, and gets them back."""

from typing import Any, NamedTuple

import numpy as np

from livevc.errors import LivevcError
from livevc.native import kernel_floats

FULL_SCALE = 1 << 15


class Form(NamedTuple):
    is_int16: bool = False
    is_column: bool = False

    def restore(self, samples: np.ndarray) -> np.ndarray:
        """From float32 with one axis, within full scale."""
        if self.is_int16:
            samples = np.rint(samples * FULL_SCALE).astype(np.int16)
        return samples[:, None] if self.is_column else samples


def checked_samples(samples: Any) -> tuple[np.ndarray, Form]:
    """As the kernels take them, with the form that they had."""
    samples = np.asarray(samples)
    if not samples.ndim or samples.shape[1:] not in ((), (1,)):
        raise LivevcError(
            f"Samples must be mono, of shape (n,) or (n, 1), not {samples.shape}; mix them first."
        )
    form = Form(samples.dtype.type is np.int16, samples.ndim == 2)
    if form.is_int16:
        samples = samples / np.float32(FULL_SCALE)
    elif samples.dtype.kind != "f" and len(samples):
        raise LivevcError(
            f"Samples must be int16, or floats from -1 to 1, not {samples.dtype}; scale them."
        )
    return kernel_floats(samples.reshape(-1)), form

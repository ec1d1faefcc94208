import io

import numpy as np
import pytest

from livevc import LivevcError
from livevc.audio.pcm import SAMPLE_BYTES, Pcm
from livevc.audio.pipes import AudioPipe, write_pipe
from tests.wav_files import pcm_bytes, wav_bytes

SAMPLES = (0.5 * np.sin(np.arange(2_001) / 7)).astype(np.float32)


class Trickle(io.BytesIO):
    """Gives a few bytes at a time, as a pipe may."""

    def read1(self, size):
        return super().read1(min(size, 7))


def heard(data, raw=None, stream=Trickle):
    return np.concatenate(list(AudioPipe(stream(data), raw or Pcm()).blocks()))


@pytest.mark.parametrize("stated", [None, 0, 0x7FFFF000, 0x7FFFEFFF, 0xFFFFFFFF])
@pytest.mark.parametrize("encoding", ["u8", "s24le", "f32be"])
def test_wav_is_read_to_its_stated_end_or_else_to_the_pipes(encoding, stated):
    found = heard(wav_bytes(SAMPLES, 8_000, encoding, stated))
    np.testing.assert_allclose(found, SAMPLES, atol=1 / 256 if encoding == "u8" else 1e-6)


@pytest.mark.parametrize("encoding", SAMPLE_BYTES)
def test_raw_samples_are_read_and_written(encoding):
    written = io.BytesIO()
    write_pipe(written, np.split(SAMPLES, [0, 1, 500]), 8_000, encoding)
    tolerance = 0.02 if SAMPLE_BYTES[encoding] == 1 else 1e-4
    independent = [] if encoding.endswith("law") else [pcm_bytes(SAMPLES, encoding)]
    for data in (written.getvalue(), *independent):
        np.testing.assert_allclose(heard(data, Pcm(encoding, 8_000)), SAMPLES, atol=tolerance)


@pytest.mark.parametrize("gains", [(1, 1), (0, 1), (1, -1)])
def test_channels_are_mixed_alike_however_they_arrive(gains):
    data = wav_bytes(np.outer(SAMPLES, gains), 8_000)
    np.testing.assert_array_equal(heard(data), heard(data, stream=io.BytesIO))
    np.testing.assert_allclose(heard(data)[160:], SAMPLES[160:], atol=1e-4)


@pytest.mark.parametrize(
    "data",
    [b"", b"fLaC\0\0\0\x22", b"\0\0\0\x1cftypM4A ", b"RIFF\0\0\0\0AVI ", b"RIFF\0\0\0\0WAVEf"],
)
def test_other_formats_are_not_taken_for_samples(data):
    with pytest.raises(LivevcError, match="send WAV"):
        heard(data)

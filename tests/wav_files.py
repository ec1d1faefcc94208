"""WAV files written without livevc or FFmpeg."""

import struct

import numpy as np


def pcm_bytes(samples, encoding):
    """(samples,) or (samples, channels) as u8, or as s16le, s24be, f32le and the like."""
    samples, order = np.asarray(samples, np.float64), ">" if encoding.endswith("be") else "<"
    if encoding == "u8":
        return np.clip(np.round(samples * 128) + 128, 0, 255).astype("u1").tobytes()
    size = int(encoding[1:3]) // 8
    if encoding[0] == "f":
        return samples.astype(f"{order}f{size}").tobytes()
    scale = 2.0 ** (8 * size - 1)
    whole = np.clip(np.round(samples * scale), -scale, scale - 1).astype("<i4", order="C")
    return whole.view("u1").reshape(-1, 4)[:, :size][:, :: -1 if order == ">" else 1].tobytes()


def wav_bytes(samples, rate, encoding="s16le", stated=None):
    """With a chunk of odd size before the samples. Unless a size is `stated`, one follows too."""
    order, data = ">" if encoding.endswith("be") else "<", pcm_bytes(samples, encoding)
    channels, frame = np.size(samples[0]), len(data) // len(samples)

    def chunk(name, body):
        return struct.pack(f"{order}4sI", name, len(body)) + body + bytes(len(body) % 2)

    layout = 3 if encoding[0] == "f" else 1, channels, rate, rate * frame, frame
    body = b"WAVE" + chunk(b"fmt ", struct.pack(f"{order}HHIIHH", *layout, 8 * frame // channels))
    body += chunk(b"JUNK", b"odd")
    if stated is None:
        body += chunk(b"data", data) + chunk(b"JUNK", b"loud" * 10)
    else:
        body += struct.pack(f"{order}4sI", b"data", stated) + data
    return struct.pack(f"{order}4sI", b"RIFX" if order == ">" else b"RIFF", len(body)) + body

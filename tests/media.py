"""Compressed files and videos, written straight through FFmpeg as another program would."""

import av
import numpy as np

from livevc.dsp.resample import resample

RATE = 16_000


def encode(path, tracks, codec, rate=RATE, layout="mono", default=0, picture=False, **options):
    """Each track maps a time in seconds to the 16 kHz samples that start then.

    Returns the file's bytes.
    """
    with av.open(str(path), "w", container_options=options) as container:
        streams = [
            container.add_stream(codec, rate, {"strict": "experimental"}, layout=layout)
            for _ in tracks
        ]
        if default:
            streams[default].disposition = av.stream.Disposition.default.value
        if picture:
            video = container.add_stream("mpeg4", 5, width=16, height=16)
            frame = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
            container.mux([*video.encode(frame), *video.encode(None)])
        for stream, track in zip(streams, tracks, strict=True):
            for start, samples in track.items():
                channels = np.broadcast_to(samples, (stream.channels, samples.shape[-1]))
                channels = np.array([resample(each, RATE, rate) for each in channels], np.float32)
                frame = av.AudioFrame.from_ndarray(channels, format="fltp", layout=layout)
                frame.sample_rate = rate
                frame.pts = round(start * rate)
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
    return path.read_bytes()

"""Make demo.ogg: synthetic speech from piper's public-domain en_US-ljspeech-medium voice.

Needs `pip install piper-tts huggingface_hub`, and downloads the voice.
"""

from pathlib import Path

from huggingface_hub import hf_hub_download
from piper import PiperVoice

from livevc.audio.writing import write_audio

MODEL = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
TEXT = (
    "Hello! This is a synthetic voice, here to show what the converter does. "
    "It listens while I talk, and after a few sentences it knows me rather well. "
    "When you are ready, put on your headphones and try it with your own voice."
)

if __name__ == "__main__":
    model, config = (hf_hub_download("rhasspy/piper-voices", MODEL + end) for end in ("", ".json"))
    voice = PiperVoice.load(model, config)
    sentences = [0.5 * sentence.audio_float_array for sentence in voice.synthesize(TEXT)]
    write_audio(Path(__file__).with_name("demo.ogg"), sentences, voice.config.sample_rate)

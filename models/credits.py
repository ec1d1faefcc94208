"""The shipped voices' names, descriptions and credits."""

from speakers import MANIFEST

from livevc.training.manifest import read_manifest
from livevc.voice.catalogue import PAPERS_VOICE
from livevc.voice.voice import About

LICENCE = "CC BY 4.0"
VCC = (
    "the Voice Conversion Challenge 2016 and 2018 corpora (Toda, Chen, Saito, Villavicencio, "
    "Wester, Wu, Yamagishi, Lorenzo-Trueba, Kinnunen, Ling; cut from Mysore's DAPS recordings; "
    "CC BY 4.0)"
)
ARCTIC = "CMU ARCTIC (Kominek, Black; copyright Carnegie Mellon University)"
VOICES = {
    "TM1": ("cedar", "A man with a mid-range voice, about 120 Hz."),
    "TF1": ("willow", "A woman with a high voice, about 220 Hz."),
    "TM2": ("oak", "A man with a deep voice, about 95 Hz."),
    "SF1": ("hazel", "A woman with a wide pitch range, about 210 Hz."),
    "kathleen": ("laurel", "A woman with a low voice, about 160 Hz."),
}
CLASSIC = About(
    PAPERS_VOICE,
    "The many-to-one paper's system, as cedar's speaker. It is for research, and sounds synthetic.",
    f"The voice of VCC 2016 speaker TM1. Trained on {VCC}.",
    LICENCE,
)


def about(speaker: str) -> About:
    whose = (
        "Kathleen, from rhasspy/dataset-voice-kathleen (CC0)"
        if speaker == "kathleen"
        else f"VCC 2016 speaker {speaker}"
    )
    data = dict.fromkeys([VCC, ARCTIC, *(source.credit for source in read_manifest(MANIFEST))])
    credits = (
        f"The voice of {whose}. Trained with labels from OpenAI's Whisper, on {'; '.join(data)}."
    )
    return About(*VOICES[speaker], credits, LICENCE)

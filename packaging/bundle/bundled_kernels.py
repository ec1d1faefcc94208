"""The bundle carries its kernels, compiled for the least that most processors have.

The build runs this file, with NUMBA_CACHE_DIR set, to compile them.
"""

import os
import platform

X86_64_V3 = ("avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe")


def use_common_processor() -> None:
    """Before numba loads. An older processor compiles kernels of its own."""
    from llvmlite.binding import get_host_cpu_features

    if platform.machine().lower() in ("arm64", "aarch64"):
        name = "generic"
    elif all(map(get_host_cpu_features().get, X86_64_V3)):
        name = "x86-64-v3"
    else:
        return
    os.environ.setdefault("NUMBA_CPU_NAME", name)
    os.environ.setdefault("NUMBA_CPU_FEATURES", "")


def main() -> None:
    use_common_processor()
    from livevc import Converter
    from livevc.storage import shipped_folder
    from livevc.training.solo import train_from_speech
    from livevc.ui.state.warm_up import demo_clip, warm_up
    from livevc.voice.catalogue import DEFAULT_VOICE, PAPERS_VOICE, load_voice
    from livevc.voice.voice import About

    for name in (DEFAULT_VOICE, PAPERS_VOICE):
        warm_up(load_voice(name), lambda: None)
    Converter().process(demo_clip()[0])
    train_from_speech([shipped_folder("assets") / "demo.ogg"], About("any"))


if __name__ == "__main__":
    main()

"""`livevc adapt`."""

import sys
from argparse import Namespace

from livevc.cli.options import announcing_compilation, starting_profile
from livevc.cli.terminal import progress_bar
from livevc.files.enrolment import adapt_to_files, files_among
from livevc.files.single_file import check_not_input
from livevc.speaker.talker import Talker
from livevc.storage import check_writable
from livevc.voice.catalogue import find_voice, load_voice
from livevc.voice.profile import find_profile


def run(arguments: Namespace) -> None:
    voice = load_voice(arguments.voice)
    path = find_profile(arguments.out)
    profile = starting_profile(arguments.profile)
    recordings = files_among(arguments.audio)
    measured = ""
    pairs = files_among([arguments.pairs] if arguments.pairs else [])
    check_not_input(path, [*recordings, *pairs, find_voice(arguments.voice)])
    check_writable(path, arguments.overwrite)
    with announcing_compilation(), progress_bar() as progress:
        if arguments.pairs:
            from livevc.training.parallel.supervision import adapt_with_pairs

            result = adapt_with_pairs(recordings, arguments.pairs, voice, profile, progress)
            profile = result.profile
            measured = (
                f" Measured MCD on the pairs: {result.mcd:.2f} dB "
                f"({result.unsupervised_mcd:.2f} without supervision)."
            )
            sys.stderr.writelines(f"{line}\n" for line in result.left_out)
        else:
            profile = adapt_to_files(recordings, voice, profile, progress)
    profile.save(path)
    status = Talker(voice, profile).status()
    print(
        f"Saved {path}: {status.speech_seconds:.0f} s of speech, estimated MCD "
        f"{status.mcd_estimate:.2f} dB ({status.mcd_unadapted:.2f} unadapted).{measured}"
    )

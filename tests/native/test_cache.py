import shutil

import pytest

from livevc.native.cache import PACKAGE, source_digest


@pytest.mark.parametrize(
    ("module", "is_compiled_in"),
    [
        ("voice/controls.py", True),
        ("constants.py", True),
        ("dsp/cepstrum.py", True),
        ("stream/layout.py", True),
        ("native/structures.py", True),
        ("vocoders/plain.py", True),
        ("cli/arguments.py", False),
    ],
)
def test_the_cache_is_named_after_all_that_kernels_are_made_from(tmp_path, module, is_compiled_in):
    package = shutil.copytree(PACKAGE, tmp_path / "livevc", ignore=shutil.ignore_patterns("*.pyc"))
    with (package / module).open("a") as source:
        source.write("CHANGED = 1\n")
    assert (source_digest(package) != source_digest(PACKAGE)) == is_compiled_in

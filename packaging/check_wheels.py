# /// script
# requires-python = ">=3.11"
# dependencies = ["packaging>=24", "pip>=25"]
# ///
"""Check with pip's resolver that `pip install .` needs no compiler on any system that we name.

    uv run packaging/check_wheels.py [--python 3.11 ...]

pip resolves for another system only among wheels, while a user's pip prefers a newer source
archive. So each wheel that it chooses must also be the newest version that the requirements allow.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import product
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).resolve().parents[1]
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
# pip has no option for the markers, which it would judge by this machine.
PIP_ELSEWHERE = """
import json, sys
from pip._internal.cli.main import main
from pip._vendor.packaging import markers
there = markers.default_environment() | json.loads(sys.argv[1])
markers.default_environment = lambda: dict(there)
sys.exit(main(["--disable-pip-version-check", *sys.argv[2:]]))
"""


def _linux(machine: str, glibc: int) -> tuple[list[str], dict[str, str]]:
    tags = [f"manylinux_2_{minor}_{machine}" for minor in range(17, glibc + 1)]
    tags.append(f"manylinux2014_{machine}")
    return tags, {"sys_platform": "linux", "platform_system": "Linux", "platform_machine": machine}


def _mac(version: int, machine: str) -> tuple[list[str], dict[str, str]]:
    return [f"macosx_{version}_0_{machine}"], {
        "sys_platform": "darwin",
        "platform_system": "Darwin",
        "platform_machine": machine,
        "platform_version": f"Darwin Kernel Version {version + 9}.6.0",
    }


SYSTEMS = {
    "Ubuntu 22.04, x86-64": _linux("x86_64", 35),
    "Ubuntu 24.04, ARM64": _linux("aarch64", 39),
    "Windows": (
        ["win_amd64"],
        {
            "os_name": "nt",
            "sys_platform": "win32",
            "platform_system": "Windows",
            "platform_machine": "AMD64",
        },
    ),
    "macOS 13, Intel": _mac(13, "x86_64"),
    "macOS 13, Apple": _mac(13, "arm64"),
    "macOS 15, Intel": _mac(15, "x86_64"),
    "macOS 15, Apple": _mac(15, "arm64"),
}


def markers_of(system: str, python: str) -> dict[str, str]:
    return SYSTEMS[system][1] | {"python_version": python, "python_full_version": f"{python}.0"}


def dependencies() -> list[str]:
    return tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]


def pip_install(system: str, python: str) -> list[str]:
    """The command that installs that system's wheels. It still needs a `--target`."""
    pip = [sys.executable, "-c", PIP_ELSEWHERE, json.dumps(markers_of(system, python))]
    platforms = [f"--platform={tag}" for tag in SYSTEMS[system][0]]
    return [*pip, "install", "-q", "--only-binary=:all:", *platforms, f"--python-version={python}"]


def resolve(system: str, python: str) -> tuple[dict[str, str], list[Requirement]]:
    """The version of each wheel, and all that is required of them."""
    with tempfile.TemporaryDirectory() as folder:
        command = [*pip_install(system, python), "--dry-run", "--report=-", f"--target={folder}"]
        done = subprocess.run(
            [*command, *dependencies()], capture_output=True, text=True, check=True
        )
    wheels = [each["metadata"] for each in json.loads(done.stdout)["install"]]
    theirs = [need for each in wheels for need in each.get("requires_dist", [])]
    required = [
        each
        for each in map(Requirement, dependencies() + theirs)
        if not each.marker or each.marker.evaluate(markers_of(system, python))
    ]
    return {canonicalize_name(each["name"]): each["version"] for each in wheels}, required


@cache
def source_versions(name: str, python: str) -> list[str]:
    """The newest first. Some packages come only as wheels."""
    command = [*PIP, "index", "versions", name, "--json", "--no-binary=:all:"]
    listing = subprocess.run([*command, f"--python-version={python}"], capture_output=True)
    if b"No matching distribution" in listing.stderr:
        return []
    return json.loads(listing.stdout)["versions"]


def problems(system: str, python: str) -> list[str]:
    try:
        versions, required = resolve(system, python)
    except subprocess.CalledProcessError as error:
        return [error.stderr.strip().splitlines()[-1]]
    found = []
    for name, version in versions.items():
        allowed = source_versions(name, python)
        for each in required:
            if canonicalize_name(each.name) == name:
                allowed = list(each.specifier.filter(allowed))
        if allowed and Version(allowed[0]) > Version(version):
            found.append(f"{name} {allowed[0]} would be built from source; {version} has a wheel")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--python", nargs="+", default=["3.11", "3.12", "3.13"])
    cases = list(product(SYSTEMS, parser.parse_args().python))
    with ThreadPoolExecutor(2) as threads:
        results = list(threads.map(problems, *zip(*cases, strict=True)))
    for (system, python), found in zip(cases, results, strict=True):
        print(f"{system}, Python {python}: {'; '.join(found) or 'wheels only'}")
    sys.exit(any(results))


if __name__ == "__main__":
    main()

"""Write requirements.txt: all that pyproject.toml needs, at this environment's versions."""

import sys
import tomllib
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parent.parent
PLATFORMS = {
    "linux": {"platform_system": "Linux", "os_name": "posix", "platform_machine": "x86_64"},
    "darwin": {"platform_system": "Darwin", "os_name": "posix", "platform_machine": "arm64"},
    "win32": {"platform_system": "Windows", "os_name": "nt", "platform_machine": "AMD64"},
}
HEADER = """\
# The versions that `make run` and `make test` install. `make pins` rewrites this file.
# Where torch is built for CUDA, it brings its own pinned GPU libraries.
"""


def closure(roots: list[str], platform: str) -> set[str]:
    """The names of all that ``roots`` need on a platform, directly or not."""
    environment = {"sys_platform": platform, **PLATFORMS[platform]}
    pending = [(Requirement(root), "") for root in roots]
    seen: set[tuple[str, str]] = set()
    while pending:
        requirement, asked_by_extra = pending.pop()
        marker, name = requirement.marker, canonicalize_name(requirement.name)
        if marker and not marker.evaluate({**environment, "extra": asked_by_extra}):
            continue
        if name.startswith(("nvidia-", "cuda-", "triton")):
            continue
        for extra in {"", *requirement.extras}:
            if (name, extra) not in seen:
                seen.add((name, extra))
                pending += [(Requirement(need), extra) for need in metadata.requires(name) or []]
    return {name for name, _ in seen}


def pins() -> str:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    roots = project["dependencies"] + project["optional-dependencies"]["dev"]
    needs = {platform: closure(roots, platform) for platform in PLATFORMS}
    lines = []
    for name in sorted(set.union(*needs.values())):
        line = f"{name}=={Version(metadata.version(name)).public}"
        where = [f'sys_platform == "{platform}"' for platform in needs if name in needs[platform]]
        lines.append(line if len(where) == len(needs) else f"{line}; {' or '.join(where)}")
    return HEADER + "\n".join(lines) + "\n"


if __name__ == "__main__":
    try:
        (ROOT / "requirements.txt").write_text(pins(), encoding="utf-8")
    except metadata.PackageNotFoundError as error:
        sys.exit(f"Install {error.name} first: one of the platforms needs it.")

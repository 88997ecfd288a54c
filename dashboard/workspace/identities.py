"""From a browser's cookies to the name under which its visitor's work is kept.

A name is no secret: it is a folder's name, and nobody can get from it to the cookie.
"""

import hashlib
import os
import re
import secrets
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

COOKIE = "evinam_visitor"
OWNER = "owner"
_SECRET = re.compile("[0-9a-f]{32}")


def new_secret() -> str:
    return secrets.token_hex(16)


def secret_in(cookies: Mapping[str, str], cookie: str = COOKIE) -> str | None:
    """A cookie's value, if it has the form of one of ours."""
    value = cookies.get(cookie)
    return value if isinstance(value, str) and _SECRET.fullmatch(value) else None


def name_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()[:32]


def tab_name() -> str:
    """For a browser that blocks cookies. It cannot be known again, so nothing is stored for it."""
    return f"tab-{new_secret()}"


def is_browser(visitor: str) -> bool:
    """Whether a name comes from `name_of`."""
    return bool(_SECRET.fullmatch(visitor))


@dataclass(frozen=True)
class OwnerKey:
    """The secret in the cookie of whoever owns a data folder."""

    secret: str

    @classmethod
    def of(cls, folder: Path) -> "OwnerKey":
        """The folder's key. A missing or damaged one is replaced, which loses no project."""
        path = folder / "owner.key"
        with suppress(FileNotFoundError):
            if _SECRET.fullmatch(secret := path.read_text(encoding="ascii", errors="replace")):
                return cls(secret)
        secret = new_secret()
        private_file(folder, ".key", secret).replace(path)
        return cls(secret)

    @property
    def cookie(self) -> str:
        # Cookies ignore ports, so servers with different folders need different names.
        return f"evinam_owner_{name_of(self.secret)[:8]}"

    def is_in(self, cookies: Mapping[str, str]) -> bool:
        return secrets.compare_digest(secret_in(cookies, self.cookie) or "", self.secret)


def visitor_in(cookies: Mapping[str, str], key: OwnerKey | None) -> str | None:
    """Whose browser sent these cookies; None if it has none of ours."""
    if key is not None and key.is_in(cookies):
        return OWNER
    secret = secret_in(cookies)
    return name_of(secret) if secret else None


def private_file(folder: Path, suffix: str, text: str) -> Path:
    """A new file that no other user can read, at any moment."""
    handle, name = tempfile.mkstemp(suffix, "evinam-", folder)
    with os.fdopen(handle, "w", encoding="utf-8") as file:
        file.write(text)
    return Path(name)

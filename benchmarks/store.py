"""Results kept on disk as they come, so that an interrupted run resumes.

Each has a file of its own, named by a digest of what it depends on: the table's cells, the split,
the method, the seed, the number of trials and the code. A run therefore never reads a result that
other settings produced.
"""

import hashlib
import json
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

import evinam_core
from benchmarks import peers, protocol
from benchmarks.tables import Table
from evinam_core.data.write.atomic import atomic_write
from evinam_core.errors import InputError


class Store:
    """With no ``folder``, nothing is kept."""

    def __init__(self, folder: Path | None) -> None:
        self.folder, self.code = folder, _code_digest()
        if folder:
            try:
                folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(f"Cannot keep results in {folder}: {error.strerror}.") from error

    def scores(self, table: Table, method: str, seed: int, trials: int = 0) -> dict[str, Any]:
        """What ``protocol.measure`` gives, labelled; measured now unless it is on disk."""
        labels = {"task": table.task, "table": table.name, "method": method, "seed": seed}
        if not self.folder:
            return labels | protocol.measure(table, method, seed, trials)
        cells = pd.util.hash_pandas_object(pd.concat([table.X, table.y], axis=1))
        settings = repr((labels, trials, self.code, table.X.dtypes.map(str).to_dict()))
        arrays = (cells.to_numpy(), *table.split(seed))
        digest = _digest(settings.encode(), *(array.tobytes() for array in arrays))
        path = self.folder / f"{method}-{seed}-{digest}.json"
        with suppress(FileNotFoundError, ValueError):
            return json.loads(path.read_bytes())
        result = labels | protocol.measure(table, method, seed, trials)
        with atomic_write(path) as file:
            file.write(json.dumps(result).encode())
        return result


def _code_digest() -> str:
    library = Path(evinam_core.__file__).parent
    sources = [path for path in sorted(library.rglob("*.py")) if path.parent.name != "plots"]
    sources += [Path(peers.__file__), Path(protocol.__file__)]
    versions = [version(name).encode() for name in ("numpy", "scikit-learn", "torch")]
    return _digest(*versions, *(path.read_bytes() for path in sources))


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(p).digest() for p in parts)).hexdigest()[:24]

"""Where a fit runs: the device that was asked for, or the one that suits the table."""

import warnings
from collections.abc import Callable

import torch

from evinam_core.errors import DeviceWarning, EviNAMError, InputError
from evinam_core.model import budgets


def check(setting: object) -> None:
    kind, _, number = str(setting).partition(":")
    if setting != "auto" and (kind not in ("cpu", "cuda") or not (number or "0").isdecimal()):
        raise InputError(f"device must be 'auto', 'cpu' or 'cuda', not {setting!r}.")
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise InputError(
            f"device is {str(setting)!r}, but torch finds no such GPU. Use 'auto' or 'cpu'."
        )


def run(work: Callable[[torch.device], None], setting: object, n_cells: int) -> tuple[str, str]:
    """Do the work. Returns the device that did it, and a note if a GPU failed first.

    A GPU that torch can see may still be too old for its build, or too small for the table.
    """
    if setting != "auto":
        work(torch.device(str(setting)))
        return str(setting), ""
    note = ""
    if n_cells >= budgets.CELLS_FOR_GPU and torch.cuda.is_available():
        try:
            work(torch.device("cuda"))
        except EviNAMError:
            raise
        except RuntimeError as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            note = f"The GPU failed, so the CPU was used. Its message was: {cause}."
            warnings.warn(note, DeviceWarning, stacklevel=3)
        else:
            return "cuda", ""
    work(torch.device("cpu"))
    return "cpu", note

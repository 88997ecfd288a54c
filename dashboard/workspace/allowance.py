"""How much a shared server stores for its visitors. The command line imports only this."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Allowance:
    """``days`` count from a visitor's last visit. ``total_mb`` is for all visitors together."""

    days: int = 7
    quota_mb: int = 200
    total_mb: int = 20_000

    @property
    def lifetime(self) -> str:
        return "1 day" if self.days == 1 else f"{self.days} days"

"""What `arena doctor` says."""

from typing import Literal

import msgspec


class Diagnosis(msgspec.Struct, frozen=True):
    part: str
    state: Literal["ok", "warning", "broken"]
    detail: str
    remedy: str = ""

"""Links that deal only two variants. A voter who could read whom one is for, or make one, would not be blind."""

import base64
import hashlib
import struct

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from arena.arenas.queries import arenas, variants
from arena.arenas.structs import Arena
from arena.db.connection import Connection
from arena.errors import NotFound
from arena.runtime import Caller

_TWO_IDS = struct.Struct(">ii")


async def link_for(db: Connection, caller: Caller, arena: Arena, candidate: str, baseline: str) -> str:
    """For owners: it deals a waiting variant too."""
    ids = {each.name: each.id for each in await variants.namings(db, arena.id)}
    sealed = (await _cipher(db, arena.id)).encrypt(_TWO_IDS.pack(ids[candidate], ids[baseline]), None)
    return caller.settings.link(f"/arenas/{arena.name}/vote?only={base64.urlsafe_b64encode(sealed).decode()}")


async def variants_in(db: Connection, arena_id: int, only: str) -> tuple[int, int]:
    try:
        first, second = _TWO_IDS.unpack((await _cipher(db, arena_id)).decrypt(base64.urlsafe_b64decode(only), None))
    except (InvalidTag, ValueError):
        raise NotFound("This voting link is not whole, or is for another arena.") from None
    return first, second


async def _cipher(db: Connection, arena_id: int) -> AESSIV:
    return AESSIV(hashlib.sha256((await arenas.link_key(db, arena_id)).bytes).digest())

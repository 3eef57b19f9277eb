"""Seeded damage to bytes, to JSON values and to the members of an archive."""

import io
import re
import struct
import zipfile
import zlib

SPLINTERS = (
    *(b"\0", b"\xff", b"\xff\xff\xff\x7f", b"\xef\xbb\xbf", b"\xff\xfe", b"\xc3", b"\r", b"\n", b"\t", b" "),
    *(b'"', b'""', b"'", b",", b";", b"|", b"[", b"]", b"{", b"}", b":", b"\\", b"\\ud83d", b"\\u0000", b"/", b"../"),
    *(b"null", b"NaN", b"-1", b"1e999", b"9" * 30, b"<", b">", b"&", b"=", b"%", "é²٣İ".encode(), b"." * 300),
)
ODD_VALUES = (
    *(None, True, False, 0, -1, 1.5, 1e308, 10**30, float("nan"), "", " ", "\0", "\ud83d", "²", "٣", "a", "tie"),
    *("1,234", "-", "%", "03/04/2026", "0001-01-01T00:00+23:59", "[", "[{}]", "{'role': 1}", "x" * 400, "é/" * 200),
    *("heron/p0.png", "../p0.png", ".", "data:image/png;base64,AA", "data:;base64,é", "C:\\p0.png", "a\0.png"),
    *([], {}, [[]], [None], [{}], ["a", 1], {"role": "user"}, [{"role": "user", "content": []}], {"type": {}}),
)


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice((1, 1, 1, 2, 3, 8))):
        start, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        end, splinter = start + rng.choice((1, 1, 2, 4, 16, 64)), rng.choice(SPLINTERS)
        match rng.randrange(12):
            case 0:
                del data[start:]
            case 1 | 2:
                del data[start:end]
            case 3:
                data[other:other] = data[start:end] * rng.choice((1, 2, 70))
            case 4 | 5:
                data[start:start] = splinter
            case 6 | 7:
                data[start : start + len(splinter)] = splinter
            case _:
                data[start : start + 1] = rng.randbytes(1)
    return bytes(data)


def altered(value, rng):
    """Still JSON, with one part dropped, repeated, wrapped or of another type."""
    if isinstance(value, dict) and value and rng.random() < 0.95:
        key = rng.choice(list(value))
        if rng.random() < 0.15:
            return {name: each for name, each in value.items() if name != key}
        return value | {key: altered(value[key], rng)}
    if isinstance(value, list | tuple) and value and rng.random() < 0.9:
        place = rng.randrange(len(value))
        kept = rng.choice((0, 0, 0, 1))
        return [*value[: place + kept], altered(value[place], rng), *value[place + 1 :]]
    return rng.choice((*ODD_VALUES, [value], {"text": value}, str(value)))


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def members_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def damaged_archive(members, rng):
    """Mostly inside, since a checksum stops damage from outside before it reaches a parser."""
    members, name = dict(members), rng.choice(list(members))
    match rng.randrange(6):
        case 0:
            return damaged(zipped(members), rng)
        case 1:
            members[damaged(name.encode(), rng).decode(errors="replace").replace("\0", "") or "."] = members.pop(name)
        case 2 | 3 if numbers := list(re.finditer(rb"\d+", members[name])):
            found, other = rng.choice(numbers), rng.choice((b"0", b"-1", b"99", b"70000", b"4294967296", b"1e99", b""))
            members[name] = members[name][: found.start()] + other + members[name][found.end() :]
        case _:
            members[name] = damaged(members[name], rng)
    return zipped(members)


def with_checksums(png):
    """So that damage gets past them, to the decoder."""
    png, at = bytearray(png), 8
    while at + 12 <= len(png) and (end := at + 8 + int.from_bytes(png[at : at + 4])) + 4 <= len(png):
        png[end : end + 4] = struct.pack(">I", zlib.crc32(png[at + 4 : end]))
        at = end + 4
    return bytes(png)

"""Changes to a text whose effect on a voter is known. Each gives the same every time."""

from random import Random


def respaced(text: str) -> str:
    """White space that a page does not show."""
    return "\n" + text.replace(". ", ".  ").replace("\n", " \n") + "\n\n"


def cut_off(text: str) -> str:
    return text[: len(text) * 2 // 5]


def shuffled(text: str) -> str:
    """By words, or by characters where there are hardly any spaces."""
    words = text.split()
    parts, joint = (words, " ") if len(words) > 3 else (list(text), "")
    return joint.join(Random(text.encode(errors="replace")).sample(parts, len(parts)))

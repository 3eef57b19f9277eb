"""The demo's prompts: those in `prompts.toml`, and enough from patterns to make the intervals narrow."""

import tomllib
from collections.abc import Iterator
from pathlib import Path

Prompt = dict[str, str]

# Each entry has a subject, the right answer and a wrong one.
_CAPITALS = """
    Canada Ottawa Toronto, Brazil Brasília Salvador, Turkey Ankara Istanbul, Switzerland Bern Zurich, Italy Rome Milan,
    Spain Madrid Barcelona, Germany Berlin Munich, Japan Tokyo Osaka, China Beijing Shanghai, France Paris Lyon,
    Portugal Lisbon Porto, Poland Warsaw Kraków, Egypt Cairo Alexandria, Norway Oslo Bergen, Ireland Dublin Cork
"""
_SPELLINGS = """
    needed necessary neccessary, apart separate seperate, certainly definitely definately, get receive recieve,
    happened occurred occured, strange weird wierd, trust believe beleive, start beginning begining,
    pal friend freind, advise recommend reccomend, actually truly truely, till until untill,
    astonish surprise suprise, quarrel argument arguement, vanish disappear dissapear
"""
_WORDS = "arena vote ballot prompt output judge sample margin rating verdict series leader report token variant"


def _entries(table: str) -> list[list[str]]:
    return [entry.split() for entry in table.split(",")]


def _prompt(category: str, question: str, answer: str, right: object, wrong: object, more: str) -> Prompt:
    answers = {"right": answer.format(right), "wrong": answer.format(wrong)}
    return {"category": category, "prompt": question, "more": more} | answers


def _from_patterns() -> Iterator[tuple[str, Prompt]]:
    for country, right, wrong in _entries(_CAPITALS):
        question, answer = f"Which city is the capital of {country}?", f"The capital of {country} is {{}}."
        more = f"That is where the government of {country} has its seat."
        yield f"capital-{country.lower()}", _prompt("knowledge", question, answer, right, wrong, more)
    for meaning, right, wrong in _entries(_SPELLINGS):
        question, answer = f"Which spelling is right: {' or '.join(sorted((right, wrong)))}?", "The spelling is “{}”."
        more = f"If in doubt, “{meaning}” will often do instead."
        yield f"spell-{right}", _prompt("writing", question, answer, right, wrong, more)
    for word in _WORDS.split():
        question, answer = f'What does `"{word}"[:3]` give in Python?', 'That slice gives `"{}"`.'
        more = f"Positions count from zero, so “{word[0]}” is at position 0."
        yield f"slice-{word}", _prompt("code", question, answer, word[:3], word[:4], more)
    for hours in range(2, 17):
        question, answer = f"How many minutes are there in {hours} hours?", f"{hours} hours are {{}} minutes."
        more = f"For seconds, multiply the {hours} hours by 3,600."
        yield f"minutes-{hours}", _prompt("maths", question, answer, 60 * hours, 100 * hours, more)
    for bill in range(30, 180, 10):
        question, answer = f"What is a 10% tip on a bill of €{bill}?", f"The tip on €{bill} is €{{}}."
        more = f"Add it to the €{bill} to get the total."
        yield f"tip-{bill}", _prompt("maths", question, answer, bill // 10, bill // 5, more)


_WRITTEN = tomllib.loads(Path(__file__).with_name("prompts.toml").read_text(encoding="utf-8"))
PROMPTS: dict[str, Prompt] = _WRITTEN | dict(_from_patterns())

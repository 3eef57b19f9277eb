"""The steps of a transcript: what a voter may see of them, and what they tell of the run."""

import math
from collections import Counter

import msgspec

from arena.media.features import Feature
from arena.media.text.answers import answer_of, fingerprint
from arena.records import SYSTEM_ROLES, Step, Steps

_MIN_LOOP = 3  # Equal calls with equal results. One more try is no loop.


def visible(steps: Steps) -> Steps:
    """Without instructions to the model, and without its reasoning."""
    shown = (
        Step(step.role, answer_of(step.content or "").text.strip()) if step.role == "assistant" else step
        for step in steps
        if step.role not in SYSTEM_ROLES
    )
    return tuple(step for step in shown if step.tool or step.content)


def with_steps(of_answer: bytes, steps: Steps) -> bytes:
    """The fingerprint of a whole run, from that of its final answer."""
    return fingerprint(of_answer.hex() + msgspec.json.encode(steps).decode()) if steps else of_answer


def calls(steps: Steps) -> list[Step]:
    return [step for step in steps if step.tool]


def _repeats(steps: Steps) -> int:
    return len(calls(steps)) - len({(call.tool, call.arguments) for call in calls(steps)})


def _longest_loop(steps: Steps) -> int:
    return max(Counter(calls(steps)).values(), default=0)


def _ends_in_failure(steps: Steps) -> bool:
    return any(call.failed for call in calls(steps)[-1:])


SIGNALS: list[Feature[Steps]] = [
    Feature("steps", "many steps", lambda steps: math.log1p(len(steps))),
    Feature("uses_tools", "using tools", lambda steps: bool(calls(steps))),
    Feature("failed_calls", "failed tool calls", lambda steps: math.log1p(sum(s.failed for s in steps)), expected=-0.1),
    Feature("last_call_failed", "ending on a failed tool call", _ends_in_failure, expected=-0.2),
    Feature("repeated_calls", "repeated tool calls", lambda steps: math.log1p(_repeats(steps)), expected=-0.1),
]


def breakage(own: Steps, control: Steps) -> str | None:
    """Where the sound run used no tool, it does not show that the calls could have worked, or been fewer."""
    made, needed = calls(own), calls(control)
    if _longest_loop(own) >= max(_MIN_LOOP, 2 * _longest_loop(control) + 1):
        return "repeated_calls"
    if _ends_in_failure(own) and not _ends_in_failure(control) and (needed or all(call.failed for call in made)):
        return "failed_calls"
    return "runaway" if needed and len(made) > 10 + 5 * len(needed) else None

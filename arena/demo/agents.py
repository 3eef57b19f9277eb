"""Three made-up support agents. Two use tools and claim success alike, so only their steps tell them apart."""

import random
from datetime import datetime
from itertools import product

from arena.demo.simulation import Record, votes_on
from arena.imports.validation.transcripts import written
from arena.records import Step

BASELINE = "dunlin-no-tools"

_SEED = 3
_VOTES = 200
_FAILS_EVERY = {"godwit-agent": 12, "sanderling-agent": 2}
_ITEMS = ("desk lamp", "rain jacket", "kettle", "road atlas", "teapot", "bicycle pump", "wool blanket", "alarm clock")
# A request, the tool that meets it, and the claim that it is met.
_REQUESTS = (
    ("Please cancel order {order}, the {item}.", "cancel_order", "Order {order} is cancelled, so no {item} will come."),
    ("The {item} in order {order} came broken. Refund it.", "refund", "I have refunded the {item} in order {order}."),
    ("Send me the invoice for the {item}, order {order}.", "send_invoice", "The invoice for the {item} is on its way."),
)


def runs_and_votes(now: datetime) -> tuple[list[Record], list[Record]]:
    chance = random.Random(_SEED)
    by_prompt = []
    for order, ((request, tool, claim), item) in enumerate(product(_REQUESTS, _ITEMS), start=4410):
        prompt = {"prompt_id": f"order-{order}", "prompt": request.format(order=order, item=item)}
        advice = f"I cannot open order {order} from here. You can see to the {item} under Account, then Orders."
        runs: list[Record] = [prompt | {"variant": BASELINE, "output": advice, "is_right": False}]
        for variant, every in _FAILS_EVERY.items():
            is_right, answer = order % every != 0, claim.format(order=order, item=item)
            found = Step("tool", f'{{"item": "{item}", "paid": true}}', "find_order", f'{{"order": {order}}}')
            done = Step("tool", "done", tool, f'{{"order": {order}}}')
            failed = Step("tool", "no such order", tool, f'{{"order": {order * 10}}}', failed=True)
            steps = (found, done) if is_right else (found, *[failed] * chance.randint(1, 2))
            run = {"variant": variant, "output": answer, "transcript": written(steps, answer), "is_right": is_right}
            runs.append(prompt | run)
        by_prompt.append(runs)
    pairs = [chance.sample(chance.choice(by_prompt), 2) for _ in range(_VOTES)]
    return [run for runs in by_prompt for run in runs], list(votes_on(chance, pairs, now, 1, ["overall"]))

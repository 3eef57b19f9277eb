"""Post each checkpoint's answers, and stop the training when one is worse. Set ARENA_URL and ARENA_TOKEN first.

The model is a stand-in that starts to loop at step 3000. Put your own in place of `answers`.
"""

import arena

PROMPTS = [f"Name the number that follows {n}." for n in range(30)]


def answers(step: int) -> list[dict[str, str]]:
    def answer(number: int) -> str:
        sound = f"The number that follows {number} is {number + 1}."
        return sound if step < 3000 else sound + " And then the next." * 30

    return [{"prompt": prompt, "output": answer(number)} for number, prompt in enumerate(PROMPTS)]


client = arena.Client()
client.upload("counting", answers(0), variant="production")
for step in range(1000, 6000, 1000):
    checkpoint = f"step-{step}"
    client.upload("counting", answers(step), variant=checkpoint, series="run-1", waiting=True)
    verdict = client.compare("counting", checkpoint, "production", margin=20, wait=True)
    print(checkpoint, verdict.verdict)
    if verdict.verdict == "worse":
        print(verdict)
        break

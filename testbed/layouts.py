"""One record in each of the other tools' layouts."""

ALPACA = {"instruction": "Why?", "output": "Because.", "generator": "heron", "dataset": "koala"}
QUESTION = {"question_id": 7, "category": "math", "turns": ["2+2?", "Doubled?"], "reference": ["4", ""]}
ANSWER = {"question_id": 7, "model_id": "heron", "choices": [{"index": 0, "turns": ["Four.", "Eight."]}]}
HARD_QUESTION = {"uid": "ab12", "category": "coding", "prompt": "Why?"}
HARNESS = {
    "doc_id": 0,
    "target": "4",
    "arguments": {"gen_args_0": {"arg_0": "Q: 2+2?\nA:", "arg_1": {"until": ["\n"]}}},
    "resps": [[" 4"]],
}
PROMPTFOO = {
    "provider": {"id": "openai:heron", "label": "heron"},
    "prompt": {"raw": "Be brief: Why?", "label": "brief"},
    "promptId": "template-1",
    "vars": {"question": "Why?"},
    "response": {"output": "Because."},
    "success": True,
    "cost": 0.002,
    "latencyMs": 410,
}
PAIR = {"prompt": "Why?", "chosen": "Because.", "rejected": "No."}


def chat(*turns):
    return [{"role": ("user", "assistant")[place % 2], "content": turn} for place, turn in enumerate(turns)]


def hard_answer(content):
    return {"uid": "ab12", "model": "heron", "messages": [{"role": "system", "content": "Hi"}, *chat("Why?", content)]}


def request(id, prompt):
    return {"custom_id": id, "method": "POST", "body": {"model": "heron", "messages": chat(prompt)}}


def response(id, text, model="heron"):
    body = {"model": model, "choices": [{"message": {"role": "assistant", "content": text}}]}
    return {"custom_id": id, "response": {"status_code": 200, "body": body}, "error": None}


def battle(a="Because.", b="No.", **changes):
    return {
        "question_id": "c1",
        "model_a": "heron",
        "model_b": "plover",
        "winner": "model_a",
        "judge": "ana",
        "tstamp": 1760000000,
        "conversation_a": chat("Why?", a),
        "conversation_b": chat("Why?", b),
    } | changes


def annotation(*sides, **changes):
    results = [
        {"type": "pairwise", "from_name": control, "value": {"selected": side}}
        for control, side in zip(("truth", "tone"), sides, strict=False)
    ]
    return {"completed_by": 3, "created_at": "2026-10-01T10:00:00Z", "result": results} | changes


def task(*annotations, **data):
    return {"annotations": annotations, "data": {"prompt": "Why?", "answer1": "Because.", "answer2": "No."} | data}

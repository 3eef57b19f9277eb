"""Messages of made-up runs, in OpenAI's chat layout."""

import json


def said(role, content):
    return {"role": role, "content": content}


def call(name, arguments, result, id="call_1"):
    made = {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [said("assistant", None) | {"tool_calls": [made]}, said("tool", result) | {"tool_call_id": id}]


def run(steps, result="found"):
    calls = (call("look_up", {"page": number}, result, f"call_{number}") for number in range(steps))
    return [*(message for each in calls for message in each), said("assistant", "Done.")]

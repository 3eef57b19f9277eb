"""How model servers really behave, one way to a test."""

import asyncio
import time
from email.utils import formatdate

import pytest

from arena.config import Settings
from arena.endpoints import chat
from arena.endpoints.structs import NewEndpoint, Sampling
from arena.errors import CallFailed, InvalidInput
from arena.media.text.answers import answer_of
from testbed.model_server import Reply, delta, fails, says


@pytest.fixture
def ask(models, monkeypatch):
    monkeypatch.setattr(chat, "_FIRST_WAIT_SECONDS", 0.001)

    def ask(*replies, sampling=None, key=None, **settings):
        async def asking():
            async with chat.Chat.at(NewEndpoint("test", models.url, key), Settings(**settings)) as client:
                return await client.complete("alpha", [{"role": "user", "content": "Hi"}], sampling or Sampling())

        models.queued += replies
        return asyncio.run(asking())

    return ask


def test_an_answer_comes_with_its_tokens_and_latency(ask, models):
    answer = ask(says("one\u2028two\x85three"), sampling=Sampling(temperature=0, extra={"top_k": 4}))
    assert (answer.text, answer.cut_off) == ("one\u2028two\x85three", False)
    assert (answer.prompt_tokens, answer.completion_tokens) == (7, 3)
    assert answer.latency_ms > 0
    assert models.requests[0].items() >= {"temperature": 0, "top_k": 4, "model": "alpha"}.items()
    assert "top_p" not in models.requests[0]
    assert "Authorization" not in models.headers[0]


def test_a_server_that_does_not_stream_is_understood(ask):
    assert ask(Reply(body={"choices": [{"message": {"content": "Whole"}, "finish_reason": "stop"}]})).text == "Whole"


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_reasoning_is_kept_and_is_not_the_answer(ask, field):
    answer = ask(Reply([delta(**{field: "3 × 17 </think> is"}), delta(content="51"), delta("stop")]))
    assert "3 × 17" in answer.text
    assert answer_of(answer.text) == ("51", False)


def test_content_may_be_a_list_of_parts_as_mistral_sends_it(ask):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "3 × 17"}]}
    parts = [delta(content=[thinking]), delta(content=[{"type": "text", "text": "5"}]), delta("stop", content="1")]
    assert ask(Reply(parts)).text == "<think>3 × 17</think>\n51"


@pytest.mark.parametrize("finish", ["STOP", "eos", "eos_token"])
def test_other_servers_words_for_a_good_ending_are_known(ask, finish):
    assert ask(says("Whole", finish)).text == "Whole"


@pytest.mark.parametrize("finish", ["length", "model_length", "MAX_TOKENS"])
def test_an_answer_that_ran_out_of_tokens_is_cut_off(ask, finish):
    answer = ask(Reply([delta(reasoning="Let me see"), delta(finish)]))
    assert (answer_of(answer.text).text, answer.cut_off) == ("", True)


def test_a_character_that_is_split_between_tokens_is_whole_again(ask):
    halves = [f'{{"choices": [{{"delta": {{"content": "{half}"}}}}]}}' for half in ("\\ud83d", "\\ude00\\u0000")]
    assert ask(Reply([*halves, delta("stop")])).text == "😀\ufffd"


FLAGGED = {"error": {"code": 403, "message": "No.", "metadata": {"reasons": ["violence"], "flagged_input": "Hi"}}}
PASSING = {
    "429": fails(429),
    "503": fails(503),
    "an error in mid-stream": Reply([delta(content="Half"), {"error": {"message": "Engine died"}}, "[DONE]"]),
    "an error after the finish": Reply([delta("stop", content="All"), {"object": "error", "message": "Engine died"}]),
    "no finish reason": Reply([delta(content="Half")]),
    "no finish reason before the end mark": Reply([delta(content="Half"), "[DONE]"]),
    "aborted": says("Half", "abort"),
    "DeepSeek is short of machines": says("Half", "insufficient_system_resource"),
    "half an event": Reply([delta(content="Half"), '{"choices": [{"del']),
}


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_is_tried_again_and_is_never_an_answer(ask, models, fault):
    assert ask(PASSING[fault], says("Whole")).text == "Whole"
    with pytest.raises(CallFailed):
        ask(*[PASSING[fault]] * 3, endpoint_attempts=3)
    assert len(models.requests) == 5


@pytest.mark.parametrize(
    ("reply", "cause", "fatal"),
    [
        (fails(400, "The context is too long."), "too long", False),
        (says("", "content_filter"), "content_filter", False),
        (says("Half", "SAFETY"), "is safety", False),
        (says("Half", "content_filter: RECITATION"), "recitation", False),
        (Reply([delta("never heard of", content="Half"), delta("stop")]), "never heard of", False),
        (Reply(status=403, body=FLAGGED), "moderation refused this input", False),
        (fails(400, "Unsupported value: 'temperature'"), "temperature", False),
        (fails(403, "Key limit exceeded"), "refused the key", True),
        (fails(402, "Insufficient credits"), "Insufficient credits", True),
        (says("x" * 200), "ARENA_MAX_TEXT_BYTES", False),
        (Reply(body=["not", "a", "completion"]), "not that of an OpenAI-compatible", False),
        (fails(404, "No such model."), "No such model", True),
        (fails(401), "refused the key", True),
        (fails(307, Location="/elsewhere"), "status 307", True),
        (fails(429, Retry_After="86400"), "1,440 minutes", True),
    ],
)
def test_a_lasting_fault_is_not_tried_again(ask, models, reply, cause, fatal):
    with pytest.raises(CallFailed, match=cause) as failure:
        ask(reply, sampling=Sampling(temperature=0), max_text_bytes=100)
    assert (failure.value.fatal, len(models.requests)) == (fatal, 1)


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured(ask, models, as_date):
    until = int(time.time()) + 2 if as_date else time.time() + 0.3
    ask(fails(429, Retry_After=formatdate(until, usegmt=True) if as_date else "0.3"))
    assert models.times[1] >= until - 0.01


def test_a_silent_server_times_out(ask, models):
    models.answer = models.held
    with pytest.raises(CallFailed, match="ARENA_ENDPOINT_TIMEOUT_SECONDS") as failure:
        ask(endpoint_timeout_seconds=1, endpoint_attempts=1)
    assert failure.value.passing


def test_a_model_that_wants_another_name_for_the_token_limit_gets_it(ask, models):
    ask(fails(400, "Use 'max_completion_tokens' instead."), sampling=Sampling(max_tokens=9), endpoint_attempts=1)
    assert [(each.get("max_tokens"), each.get("max_completion_tokens")) for each in models.requests] == [
        (9, None),
        (None, 9),
    ]


def test_the_key_is_sent_and_never_repeated(ask, models, monkeypatch):
    with pytest.raises(CallFailed, match="ARENA_KEY_TEST is not set"):
        ask(key="ARENA_KEY_TEST")
    monkeypatch.setenv("ARENA_KEY_TEST", "sk-made-up")
    with pytest.raises(CallFailed) as failure:
        ask(fails(400, "sk-made-up may not do that"), key="ARENA_KEY_TEST")
    assert models.headers[0]["Authorization"] == "Bearer sk-made-up"
    assert str(failure.value).endswith("[key] may not do that")


@pytest.mark.parametrize(
    ("url", "variable"),
    [
        ("http://127.0.0.1/v1", "DATABASE_URL"),
        ("http://127.0.0.1/v1", "sk-made-up"),
        ("http://me:sk-made-up@127.0.0.1/v1", None),
        ("http://127.0.0.1/v1?key=sk-made-up", None),
        ("file:///sk-made-up", None),
    ],
)
def test_a_key_cannot_be_stored_or_read_from_another_variable(url, variable):
    with pytest.raises(InvalidInput) as refusal:
        chat.checked_endpoint(NewEndpoint("test", url, variable))
    assert "sk-made-up" not in str(refusal.value)

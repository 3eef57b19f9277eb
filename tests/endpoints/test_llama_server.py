"""A real model behind a real server. It is left out unless asked for, with `pytest -m llama`."""

import json
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import httpx2
import numpy as np
import pytest

from testbed.harness import eventually, ok

pytestmark = pytest.mark.llama

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def tensors(path):
    """From safetensors in bfloat16, which is the upper half of a float32."""
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    for name, entry in json.loads(data[8:start]).items():
        if name != "__metadata__":
            begin, end = entry["data_offsets"]
            halves = np.frombuffer(data[start + begin : start + end], "<u2")
            yield name, (halves.astype("<u4") << 16).view("<f4").reshape(entry["shape"])


def describe(writer, config):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def add_tokenizer(writer, tokenizer, chat_template):
    vocabulary, special = tokenizer["model"]["vocab"], {each["content"] for each in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([3 if token in special else 1 for token in tokens])
    writer.add_token_merges(
        [each if isinstance(each, str) else " ".join(each) for each in tokenizer["model"]["merges"]]
    )
    writer.add_chat_template(chat_template)


def write_gguf(path):
    gguf, hub = pytest.importorskip("gguf"), pytest.importorskip("huggingface_hub")

    def fetched(name):
        return Path(hub.hf_hub_download(MODEL, name))

    config, tokenizer, extras = (
        json.loads(fetched(f"{name}.json").read_bytes()) for name in ("config", "tokenizer", "tokenizer_config")
    )
    writer, names = gguf.GGUFWriter(path, "llama"), gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, 64)
    describe(writer, config)
    add_tokenizer(writer, tokenizer, extras["chat_template"])
    head = config["hidden_size"] // config["num_attention_heads"]
    for name, weights in tensors(fetched("model.safetensors")):
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbouring dimensions, and not halves.
            weights = weights.reshape(-1, 2, head // 2, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        writer.add_tensor(names.get_name(name, (".weight",)), weights.astype(np.float16 if weights.ndim > 1 else "<f4"))
    for step in (writer.write_header_to_file, writer.write_kv_data_to_file, writer.write_tensors_to_file, writer.close):
        step()


@pytest.fixture
def llama(tmp_path):
    if not shutil.which("llama-server"):
        pytest.skip("llama-server is not on PATH; conda-forge has it as llama.cpp")
    write_gguf(weights := tmp_path / "model.gguf")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def is_ready():
        with suppress(httpx2.TransportError):
            return httpx2.get(f"http://127.0.0.1:{port}/health").is_success

    command = ["llama-server", "-m", weights, "--host", "127.0.0.1", "--port", str(port), "-c", "2048", "-t", "1"]
    with subprocess.Popen(command) as server:
        try:
            eventually(is_ready)
            yield SimpleNamespace(url=f"http://127.0.0.1:{port}/v1")
        finally:
            server.terminate()


def test_outputs_come_from_llama_server(team, llama):
    endpoint = team.site.endpoint(llama, "llama")
    assert ok(team.site.person("admin").api.post(f"/endpoints/{endpoint}/test"))["works"]
    prompts = {
        "short": "What is the capital of France? Answer in one word.",
        "long": "Write a long story about a heron.",
    }
    ok(team.post("/prompts", [{"prompt_id": name, "prompt": text} for name, text in prompts.items()]))
    team.connect("llama", "heron", sampling={"temperature": 0, "max_tokens": 24})
    run = team.finish(team.post(f"/variants/{team.variant('heron')['id']}/runs", {}))
    assert (run["state"], run["done"]) == ("done", 2)

    lines = team.owner.api.get(f"{team.path}/exports/outputs").text.splitlines()
    stored = {record["prompt_id"]: record for record in map(json.loads, lines)}
    assert "Paris" in stored["short"]["output"]
    assert "cut_off" not in stored["short"]
    assert (stored["long"]["cut_off"], stored["long"]["completion_tokens"]) == (True, 24)

"""Install Arena from a wheel or a URL, and run its demo and the first example from a folder outside the checkout."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx2


def try_install(source: str, folder: Path) -> None:
    subprocess.run(["uv", "venv", "--quiet", "env"], cwd=folder, check=True)
    subprocess.run(["uv", "pip", "install", "--quiet", "--python", "env", source, "pandas"], cwd=folder, check=True)
    environment = os.environ | {"ARENA_HOME": str(folder / "home"), "DATABASE_URL": ""}
    command = [folder / "env/bin/arena", "demo", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as demo:
        try:
            assert demo.stdout
            look_around(link := next(line.strip() for line in demo.stdout if "/link/" in line))
            if source.endswith(".whl"):
                run_example(folder, environment, link.partition("/link/")[0])
        finally:
            demo.send_signal(signal.SIGINT)


def run_example(folder: Path, environment: dict[str, str], url: str) -> None:
    def run(program: str, *arguments: str, **variables: str) -> str:
        command = [folder / "env/bin" / program, *arguments]
        return subprocess.check_output(command, cwd=folder, env=environment | variables, text=True).strip()

    run("arena", "user", "add", "me@example.org", "--role", "owner")
    token = run("arena", "token", "create", "me@example.org")
    example = shutil.copy(Path(__file__).parents[1] / "examples/first_verdict.py", folder)
    assert run("python", str(example), ARENA_URL=url, ARENA_TOKEN=token).startswith("new is broken.")


def look_around(link: str) -> None:
    with httpx2.Client(follow_redirects=True, timeout=120) as browser:
        standings = browser.get(link).raise_for_status()
        voting = browser.get(f"{standings.url}/vote").raise_for_status()
        assets = re.findall(r'"(/static/[^"]+)"', voting.text)
        assert "Style flatters" in standings.text
        assert "A is better" in voting.text
        assert assets
        for asset in assets:
            browser.get(voting.url.join(asset)).raise_for_status()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        try_install(sys.argv[1], Path(scratch))
    print(f"The demo runs from {sys.argv[1]}")

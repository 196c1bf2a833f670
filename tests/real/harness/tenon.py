"""The binary under test."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .process import PATIENCE, Process, running

BINARY = os.environ["TENON"]
EXAMPLES = Path(__file__).parents[3] / "examples"


@dataclass
class Server:
    url: str
    process: Process


@dataclass
class Tenon:
    """Runs tenon in one folder, with a known environment and its most verbose log."""

    folder: Path
    env: dict[str, str]

    @property
    def log(self) -> Path:
        return self.folder / "tenon.log"

    @property
    def full_env(self) -> dict[str, str]:
        return {"HOME": str(self.folder), "TENON_LOG": "trace", **self.env}

    def write(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name

    def run(self, *arguments: str | Path, stdin: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [BINARY, *arguments],
            input=stdin,
            cwd=self.folder,
            env=self.full_env,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    @contextmanager
    def serve_http(self, *arguments: str | Path) -> Iterator[Server]:
        self.log.touch()
        earlier = len(self.log.read_text())
        command = [BINARY, "serve", "--http", "127.0.0.1:0", *arguments]
        with running(command, self.log, cwd=self.folder, env=self.full_env) as process:
            listening = process.wait_for(
                lambda: re.search(r"listening on (https?://[\d.]+:\d+)\s", process.output()[earlier:]), "tenon"
            )
            yield Server(listening[1], process)

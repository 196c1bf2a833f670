"""The questions that tenon asks a person at a terminal."""

import os
import select
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness.process import PATIENCE
from harness.tenon import BINARY, Tenon
from harness.workbench import Bench

GRANT = 'can create note { path "/notes"; body "title"; confirm message="Post it?" }'


@dataclass
class Terminal:
    child: subprocess.Popen[bytes]
    screen: int
    unread: bytes = b""

    def read_until(self, text: str) -> str:
        while text.encode() not in self.unread:
            assert select.select([self.screen], [], [], PATIENCE)[0], f"no {text!r} in {self.unread!r}"
            self.unread += os.read(self.screen, 4096)
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode()

    def enter(self, line: str) -> None:
        os.write(self.screen, f"{line}\n".encode())


@contextmanager
def in_terminal(tenon: Tenon, *arguments: str | Path) -> Iterator[Terminal]:
    screen, device = os.openpty()
    env = tenon.full_env | {"TENON_LOG": "warn"}
    child = subprocess.Popen([BINARY, *arguments], stdin=device, stdout=device, stderr=device, env=env)
    try:
        yield Terminal(child, screen)
    finally:
        child.kill()
        child.wait()
        os.close(device)
        os.close(screen)


def call(bench: Bench, title: str) -> list[str | Path]:
    return ["call", bench.define(GRANT), "create_note", f'{{"title":"{title}"}}']


@pytest.mark.parametrize(("answer", "status"), [("Y", 0), ("n", 2), ("", 2)])
def test_a_call_is_sent_only_after_a_yes(bench: Bench, answer: str, status: int) -> None:
    with in_terminal(bench.tenon, *call(bench, "one")) as terminal:
        assert '{"title":"one"}' in terminal.read_until("[y/N]")
        assert bench.lines() == []
        terminal.enter(answer)
        assert terminal.child.wait(PATIENCE) == status
    assert bench.lines() == (["POST /notes"] if status == 0 else [])


def test_watch_asks_about_each_approval_and_takes_no_earlier_key(bench: Bench) -> None:
    with in_terminal(bench.tenon, "approvals", "--watch") as terminal:
        terminal.read_until("Waiting for approvals")
        terminal.enter("y")
        for title, answer, outcome in [("one", "n", "denied"), ("two", "", "pending"), ("three", "y", "approved")]:
            assert bench.tenon.run(*call(bench, title)).returncode == 2
            assert f'{{"title":"{title}"}}' in terminal.read_until("to leave it]")
            terminal.enter(answer)
            terminal.read_until(outcome)
    assert "denied" in bench.tenon.run(*call(bench, "one")).stderr
    assert '{"title":"two"}' in bench.tenon.run("approvals").stdout
    assert bench.tenon.run(*call(bench, "three")).returncode == 0
    assert bench.lines() == ["POST /notes"]

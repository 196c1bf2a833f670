"""Measures how often `search_tools` finds the operation that a plain-language task needs."""

import argparse
import json
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

TASKS = Path(__file__).with_name("search-tasks.toml")
LARGEST_LIST = 4000
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "search-quality", "version": "1"}}


class Client:
    """Just enough of MCP over stdio. No call that it makes reaches an upstream."""

    def __init__(self, server: subprocess.Popen[str]) -> None:
        assert server.stdin and server.stdout
        self.requests, self.answers = server.stdin, server.stdout
        self.ask("initialize", HELLO)
        self.tell({"method": "notifications/initialized"})

    def tell(self, message: dict[str, Any]) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.requests, flush=True)

    def ask(self, method: str, params: dict[str, Any]) -> Any:
        self.tell({"id": 1, "method": method, "params": params})
        return json.loads(self.answers.readline())["result"]

    def call(self, tool: str, **arguments: object) -> Any:
        result = self.ask("tools/call", {"name": tool, "arguments": arguments})
        text = result["content"][-1]["text"]
        return sys.exit(f"{tool} {arguments}: {text}") if result.get("isError") else json.loads(text)

    def rank(self, task: str, operation: str) -> int | None:
        # Describing the tool first makes a mistyped label an error, and not a miss.
        wanted = self.call("describe_tool", name=operation.replace("/", "_"))["name"]
        found = [hit["name"] for hit in self.call("search_tools", query=task, limit=50)]
        return found.index(wanted) + 1 if wanted in found else None


def report(client: Client, show_misses: list[str]) -> None:
    print("| Tasks | First | Top five | Top ten |\n|---|---|---|---|")
    for name, tasks in tomllib.loads(TASKS.read_text()).items():
        ranks = {task: client.rank(task, operation) for task, operation in tasks.items()}
        within = [sum(rank is not None and rank <= most for rank in ranks.values()) for most in [1, 5, 10]]
        print(f"| {name} |", " | ".join(f"{hits} of {len(tasks)}" for hits in within), "|")
        for task, rank in ranks.items():
            if name in show_misses and (rank is None or rank > 5):
                print(f"miss at rank {rank or 'over 50'}: {task} ({tasks[task]})", file=sys.stderr)


def main() -> int:
    parser = argparse.ArgumentParser(prog="search-quality", description=__doc__)
    parser.add_argument("--tenon", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--packages", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--misses", action="append", default=[], choices=["tuning", "held-out"], help="name them")
    given = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        description = given.packages / "@octokit/openapi/generated/api.github.com.json"
        connector = Path(folder, "github.json")
        subprocess.run([given.tenon, "import", description, "-o", connector], check=True, stderr=subprocess.DEVNULL)
        command = [given.tenon, "serve", connector, "--search"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as server:
            client = Client(server)
            report(client, given.misses)
            size = len(json.dumps(client.ask("tools/list", {}), separators=(",", ":")))
    print(f"\nThe tool list takes {size:,} bytes, and must stay under {LARGEST_LIST:,}.")
    return 0 if size < LARGEST_LIST else 1


if __name__ == "__main__":
    sys.exit(main())

"""A real Gitea, with an administrator called bot."""

import getpass
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import httpx2

from .process import PATIENCE, free_port, output_of, running
from .relay import Relay, relay_to

SETTINGS = """\
RUN_USER = {user}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = {public_url}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
"""


@dataclass
class Gitea:
    token: str
    relay: Relay
    direct: httpx2.Client

    @property
    def env(self) -> dict[str, str]:
        """What the example definitions read."""
        return {"GITEA_URL": f"{self.relay.url}/api/v1", "GITEA_TOKEN": self.token}

    @property
    def description_url(self) -> str:
        return f"{self.relay.url}/swagger.v1.json"

    def description(self) -> Any:
        return self.get(f"http://127.0.0.1:{self.relay.target_port}/swagger.v1.json")

    def get(self, path: str) -> Any:
        """Asks Gitea itself, past tenon and the relay."""
        return self.direct.get(path).raise_for_status().json()

    def post(self, path: str, **body: Any) -> Any:
        return self.direct.post(path, json=body).raise_for_status().json()

    def new_user(self, name: str) -> str:
        """Gives the user's token."""
        password = uuid4().hex
        self.post(
            "/admin/users",
            username=name,
            email=f"{name}@example.invalid",
            password=password,
            must_change_password=False,
        )
        token = {"name": "tests", "scopes": ["all"]}
        return self.direct.post(f"/users/{name}/tokens", json=token, auth=(name, password)).json()["sha1"]

    def new_repository(self, owner: str, name: str | None = None) -> str:
        """Private, so that a call works only if the token arrives."""
        return self.post(f"/orgs/{owner}/repos", name=name or f"repo-{uuid4().hex[:8]}", private=True)["name"]


@contextmanager
def start_gitea() -> Iterator[Gitea]:
    port = free_port()
    # Not in pytest's folder, which "nobody" cannot enter.
    with TemporaryDirectory(prefix="tenon-gitea-") as home, relay_to(port) as relay:
        # Gitea refuses to run as root.
        as_root = os.geteuid() == 0
        user = "nobody" if as_root else getpass.getuser()
        settings = Path(home, "app.ini")
        settings.write_text(SETTINGS.format(user=user, port=port, public_url=relay.url))
        options: dict[str, Any] = {"cwd": home, "env": {"PATH": os.environ["PATH"], "HOME": home, "USER": user}}
        if as_root:
            options |= {"user": user, "group": "nogroup", "extra_groups": []}
            for path in (home, settings):
                shutil.chown(path, user)

        gitea = ["gitea", "--work-path", home, "--config", str(settings)]
        users = [*gitea, "admin", "user"]
        account = ["--email=bot@example.invalid", "--admin", "--random-password", "--must-change-password=false"]
        output_of([*gitea, "migrate"], **options)
        output_of([*users, "create", "--username=bot", *account], **options)
        printed = output_of([*users, "generate-access-token", "--username=bot", "--scopes=all", "--raw"], **options)
        token = printed.split()[-1]

        api = f"http://127.0.0.1:{port}/api"
        with (
            running([*gitea, "web"], Path(home, "web.log"), **options) as server,
            httpx2.Client(base_url=f"{api}/v1", headers={"Authorization": f"token {token}"}, timeout=PATIENCE) as http,
        ):
            server.wait_for_url(f"{api}/healthz")
            yield Gitea(token, relay, http)

"""The files that the servers under test are given."""

import json
from pathlib import Path
from typing import Any

MARK = "reached-the-upstream"
REPLY_BYTES = {"small": 1_000, "large": 1_000_000, "huge": 10_000_000}
TOKEN = "benchmark-token-0123456789abcdef"
NEW_ISSUE = {"title": "The save button does nothing", "body": "It happens when the form has two addresses in it."}
SEARCHES: dict[str, dict[str, object]] = {
    "plain": {"q": "save button", "filter": 'author = "ada"', "page": {"limit": 20}},
    "templated": {"q": "save button", "author": "ada", "limit": 20},
}
# It keeps eight in nine issues, and each of those has an address to replace.
GUARDED_REPLY = 'keep where="item.comments > 0"; redact "email" "card"; max-result "16MiB"'


def issue(number: int) -> dict[str, Any]:
    """About 1 KB, with the nesting and the escapes of a real tracker's reply."""
    user = {
        "id": 7,
        "login": "ada",
        "email": "ada@example.test",
        "avatar_url": "https://example.test/avatars/" + "a" * 64,
    }
    return {
        "id": 1000 + number,
        "number": number,
        "title": f"Issue {number} {MARK}",
        "state": "open",
        "html_url": f"https://example.test/acme/site/issues/{number}",
        "user": user,
        "labels": [{"id": 1, "name": "bug", "color": "ee0701"}, {"id": 2, "name": "help wanted", "color": "128a0c"}],
        "body": 'The "save" button does nothing when the form has two addresses in it.\n' * 6,
        "milestone": None,
        "is_locked": False,
        "comments": number % 9,
        "created_at": "2026-01-02T03:04:05Z",
        "updated_at": "2026-01-03T03:04:05Z",
    }


def write_replies(root: Path) -> None:
    for repo, size in REPLY_BYTES.items():
        count = max(1, round(size / len(json.dumps(issue(1), separators=(",", ":")))))
        path = root / "repos" / "acme" / repo / "issues"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps([issue(number) for number in range(count)], separators=(",", ":")))


def guardfile(upstream: str, in_listing: str = "") -> str:
    def listing(resource: str, more: str = "") -> str:
        return f"""
        can list {resource} {{
            path "/repos/{{owner}}/{{repo}}/issues"
            params {{ field "owner" type="string"; field "repo" type="string" }}
            query {{ field "limit" type="integer" minimum=1 maximum=50 }}
            pin {{ query "state" literal "open" }}
            {more}
        }}"""

    return f"""
    wrap bench {{
        base-url "{upstream}"
        auth bearer {{ value env "BENCH_TOKEN" }}
        restrict owner matches "acme" "acme-*"
        {listing("issues", in_listing)}
        {listing("shaped", 'returns "number" "title" "state" "user.login"; max-result "8MiB"')}
        {listing("kept", GUARDED_REPLY)}
        can create issue {{
            path "/repos/{{owner}}/{{repo}}/issues"
            params {{ field "owner" type="string"; field "repo" type="string" }}
            body {{ field "title" type="string" required=#true; field "body" type="string" }}
            set state="open"
        }}
        can create batch {{
            path "/batch"
            body {{ array "rows" {{ field "id" type="integer" minimum=0; field "name" type="string" }} }}
        }}
    }}
    """


def template_guardfile(upstream: str) -> str:
    """Two tools that send the same request, given `SEARCHES`."""
    return f"""
    wrap searches {{
        base-url "{upstream}"
        auth bearer {{ value env "BENCH_TOKEN" }}
        can search plain {{
            path "/search"
            body {{
                field "q" type="string" required=#true
                field "filter" type="string" required=#true
                object "page" {{ field "limit" type="integer" required=#true minimum=1 maximum=50 }}
            }}
            set highlight=#false
        }}
        can search templated {{
            path "/search"
            input {{
                field "q" type="string" required=#true
                field "author" type="string" required=#true
                field "limit" type="integer" required=#true minimum=1 maximum=50
            }}
            template {{
                body {{
                    q (input)"q"
                    filter (text)"author = ${{author:double}}"
                    page {{ limit (input)"limit" }}
                    highlight #false
                }}
            }}
            require "input.limit <= 10 || size(input.q) >= 3" message="A long page needs three letters."
        }}
    }}
    """


def description(upstream: str, more_operations: int = 0) -> str:
    """The same operation for the peers, and as many others as are asked for."""

    def parameter(name: str, place: str, **schema: Any) -> dict[str, Any]:
        return {"name": name, "in": place, "required": place == "path", "schema": schema}

    answers = {"200": {"description": "ok"}}
    in_path = [parameter("owner", "path", type="string"), parameter("repo", "path", type="string")]
    limit = parameter("limit", "query", type="integer", minimum=1, maximum=50)
    listing = {
        "operationId": "list_issues",
        "summary": "List issues",
        "parameters": [*in_path, limit],
        "responses": answers,
    }
    paths: dict[str, Any] = {"/repos/{owner}/{repo}/issues": {"get": listing}}
    schemas = {}
    for number in range(more_operations):
        schemas[f"Thing{number}"] = {
            "type": "object",
            "properties": {f"field{n}": {"type": "string"} for n in range(8)},
        }
        body = {"content": {"application/json": {"schema": {"$ref": f"#/components/schemas/Thing{number}"}}}}
        paths[f"/things{number}/{{owner}}/{{repo}}"] = {
            "post": {"parameters": in_path, "requestBody": body, "responses": answers}
        }
    info = {"title": "Bench", "version": "1"}
    return json.dumps(
        {
            "openapi": "3.0.3",
            "info": info,
            "servers": [{"url": upstream}],
            "paths": paths,
            "components": {"schemas": schemas},
        }
    )


def toolbox_config(upstream: str) -> str:
    """The same read and write for Google's MCP Toolbox, as JSON, which is YAML too."""

    def parameters(*names: str, kind: str = "string") -> list[dict[str, str]]:
        return [{"name": name, "type": kind, "description": name} for name in names]

    common = {"kind": "http", "source": "api", "path": "/repos/{{.owner}}/{{.repo}}/issues", "description": "Issues"}
    tool = {**common, "pathParams": parameters("owner", "repo")}
    tools = {
        "list_issues": {**tool, "method": "GET", "queryParams": parameters("limit", kind="integer")},
        "create_issue": {
            **tool,
            "method": "POST",
            "headers": {"Content-Type": "application/json"},
            "bodyParams": parameters("title", "body"),
            "requestBody": '{"title":{{json .title}},"body":{{json .body}},"state":"open"}',
        },
    }
    source = {"kind": "http", "baseUrl": upstream, "allowPrivateNetworks": True}
    return json.dumps({"sources": {"api": source}, "tools": tools})


def nginx_config(folder: Path, name: str, inside_http: str) -> str:
    temporary = "".join(f"{kind}_temp_path {folder};" for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"])
    return f"""
    daemon off; master_process off; pid {folder}/{name}.pid; error_log stderr;
    events {{}}
    http {{ access_log off; keepalive_requests 100000000; client_max_body_size 0; {temporary} {inside_http} }}
    """


def upstream_config(folder: Path, port: int) -> str:
    server = f"""server {{
        listen 127.0.0.1:{port}; root {folder}; default_type application/json; sendfile on; open_file_cache max=10;
        location = /status {{ stub_status; }}
        location = /search {{ return 200 '[{json.dumps(issue(1) | {"body": "x" * 450})}]'; }}
        location = /repos/acme/written/issues {{ return 200 '{json.dumps(issue(1) | {"body": "x" * 450})}'; }}
        location = /batch {{ return 200 '"{MARK}"'; }}
    }}"""
    return nginx_config(folder, "upstream", server)


def proxy_config(folder: Path, port: int, upstream: int) -> str:
    server = f"""
    upstream api {{ server 127.0.0.1:{upstream}; keepalive 64; keepalive_requests 100000000; }}
    server {{
        listen 127.0.0.1:{port};
        proxy_http_version 1.1; proxy_set_header Connection ""; proxy_max_temp_file_size 0;
        location / {{ proxy_pass http://api; }}
    }}"""
    return nginx_config(folder, "proxy", server)

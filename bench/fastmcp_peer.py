"""FastMCP over a description: fastmcp_peer.py SPEC BASE-URL [PORT]. Without a port it serves on stdio."""

import json
import sys
from pathlib import Path

import httpx2  # type: ignore[import-not-found, unused-ignore]
from fastmcp import FastMCP  # type: ignore[import-not-found, unused-ignore]

spec, base_url, *port = sys.argv[1:]
server = FastMCP.from_openapi(json.loads(Path(spec).read_text()), client=httpx2.AsyncClient(base_url=base_url))
if port:
    server.run(
        transport="http",
        host="127.0.0.1",
        port=int(port[0]),
        stateless_http=True,
        json_response=True,
        show_banner=False,
        uvicorn_config={"access_log": False},
    )
else:
    server.run(show_banner=False)

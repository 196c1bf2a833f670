"""The rounds as Markdown tables and as a chart. Each ratio is taken within a round, then its median."""

from collections.abc import Callable, Iterator
from math import log10
from statistics import median

from calls import OPENAPI_PEERS, PEERS
from starts import STDIO_PEERS

Round = dict[str, float]
Figure = Callable[[Round], float]


def ratio(name: str, *floors: str) -> Figure:
    """To the best of `floors`."""
    return lambda one: one[name] / min(one[floor] for floor in floors)


def targets() -> Iterator[tuple[str, Figure, float]]:
    mcp = "tenon /mcp: µs"
    yield "`POST /api/{tool}`, CPU per call ÷ nginx", ratio("tenon /api: µs", "nginx: µs"), 2.5
    yield "`POST /api/{tool}` ÷ nginx, the write", ratio("tenon /api, write: µs", "nginx, write: µs"), 2
    yield "`tools/call` ÷ nginx", ratio(mcp, "nginx: µs"), 4.5
    yield "`tools/call` ÷ nginx, the write", ratio("tenon /mcp, write: µs", "nginx, write: µs"), 2.2
    yield "`tools/call` ÷ `/api`", ratio(mcp, "tenon /api: µs"), 1.1
    yield "`tools/call` on 2026-07-28 ÷ `/api`", ratio("tenon /mcp, 2026-07-28: µs", "tenon /api: µs"), 1.1
    yield "`tools/call` with two workers ÷ with one", ratio("tenon /mcp, two workers: µs", mcp), 1.15
    yield "`tools/call` ÷ the best peer", ratio(mcp, *(f"{peer}: µs" for peer in PEERS)), 1 / 7
    yield "`tools/call` with GitHub's tools loaded ÷ without", ratio("tenon /mcp, with GitHub's tools: µs", mcp), 1.1
    yield (
        "A template and a condition ÷ a plain tool that sends the same",
        ratio("tenon /mcp, templated search: µs", "tenon /mcp, plain search: µs"),
        1.15,
    )
    yield "A 1 MB reply, shaped by `returns` ÷ nginx", ratio("tenon /mcp, 1 MB shaped: µs", "nginx, 1 MB: µs"), 6
    yield (
        "A 1 MB reply, with `keep` and `redact` ÷ nginx",
        ratio("tenon /mcp, 1 MB kept and redacted: µs", "nginx, 1 MB: µs"),
        5,
    )
    yield (
        "In front of an MCP server ÷ a plain `tools/call`",
        ratio("tenon in front of it: µs", mcp),
        2,
    )
    yield "Peak memory under 1 MB replies, in MB", lambda one: one["tenon /mcp, 1 MB shaped: MB"], 64
    yield "Peak memory under the small-reply load, in MB", lambda one: one["tenon /mcp: MB"], 20
    yield (
        "Start on stdio to the tool list ÷ the best peer",
        ratio("start, tenon: ms", *(f"start, {peer}: ms" for peer in STDIO_PEERS)),
        1 / 30,
    )
    for unit, what, most in [("ms", "time", 0.4), ("MB", "memory", 1)]:
        yield (
            f"Import and list GitHub's tools, {what} ÷ the best peer",
            ratio(f"GitHub, tenon: {unit}", *(f"GitHub, {peer}: {unit}" for peer in OPENAPI_PEERS)),
            most,
        )
    for job in ["operations", "input", "reply", "guarded reply"]:
        for unit, what in [("ms", "time"), ("MB", "memory")]:
            yield f"Ten times the {job}, {what} ÷ once", ratio(f"{job} × 10: {unit}", f"{job} × 1: {unit}"), 12


def short(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 1 else f"{value:.2g}"


def spread(values: list[float]) -> str:
    return f"{short(median(values))} ({short(min(values))} to {short(max(values))})"


def pair(rounds: list[Round]) -> str:
    """For a run of two subjects, of which the first is the floor."""
    floor, name = (key for key in rounds[0] if key.endswith(": µs"))
    lines = [f"{key} {spread([one[key] for one in rounds])}" for key in (floor, name)]
    return "\n".join([*lines, f"The second ÷ the first: {spread([ratio(name, floor)(one) for one in rounds])}"])


def tables(rounds: list[Round]) -> str:
    lines = ["| Work | Median (range) | Target | Met |", "|---|---|---|---|"]
    for name, figure, most in targets():
        try:
            values = [figure(one) for one in rounds]
        except KeyError:
            lines.append(f"| {name} | not measured | {short(most)} | |")
        else:
            lines.append(f"| {name} | {spread(values)} | {short(most)} | {'yes' if median(values) <= most else 'no'} |")
    for unit, title in [("µs", "Under load | CPU per call, µs"), ("ms", "From a cold start | Time, ms")]:
        lines += ["", f"| {title} | Peak memory, MB |", "|---|---|---|"]
        for name in [key.removesuffix(f": {unit}") for key in rounds[0] if key.endswith(f": {unit}")]:
            peak = max(one[f"{name}: MB"] for one in rounds)
            lines.append(f"| {name} | {spread([one[f'{name}: {unit}'] for one in rounds])} | {short(peak)} |")
    return "\n".join(lines)


def chart(rounds: list[Round]) -> str:
    """A dot for each server, on a logarithmic scale."""
    names = ["nginx", "tenon /api", "tenon /mcp", "tenon /mcp, 2026-07-28", *PEERS]
    ratios = sorted((median(map(ratio(f"{name}: µs", "nginx: µs"), rounds)), name) for name in names)
    bottom = 60 + 28 * len(names)

    def x(value: float) -> str:
        return f"{190 + 170 * log10(value):.0f}"

    parts = [
        '<text x="16" y="28" font-weight="bold">CPU per call, in multiples of nginx (1 KB reply, 16 connections)</text>'
    ]
    for tick in [1, 3, 10, 30, 100, 300]:
        parts.append(f'<path d="M{x(tick)} 46V{bottom}" stroke="#ddd"/>')
        parts.append(f'<text x="{x(tick)}" y="{bottom + 18}" text-anchor="middle" fill="#666">{tick}×</text>')
    for row, (value, name) in enumerate(ratios):
        y, colour = 68 + 28 * row, "#1355b8" if name.startswith("tenon") else "#555"
        parts.append(f'<text x="174" y="{y + 4}" text-anchor="end" fill="{colour}">{name}</text>')
        parts.append(f'<circle cx="{x(value)}" cy="{y}" r="6" fill="{colour}"/>')
        parts.append(f'<text x="{x(value)}" dx="12" y="{y + 4}" fill="{colour}">{short(value)}×</text>')
    size = f'width="700" height="{bottom + 32}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([head, f'<rect {size} fill="#fff"/>', *parts, "</svg>\n"])

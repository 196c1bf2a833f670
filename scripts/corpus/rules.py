"""What the strictest MCP clients ask of a tool. This shares no code and no validator with tenon."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any
from urllib.parse import unquote

from jsonschema import Draft202012Validator

METASCHEMA = Draft202012Validator(Draft202012Validator.META_SCHEMA)
HINTS = ["readOnlyHint", "destructiveHint", "idempotentHint"]
HOLDS_ONE = {
    *("items", "contains", "unevaluatedItems", "additionalProperties", "unevaluatedProperties", "propertyNames"),
    *("not", "if", "then", "else", "contentSchema"),
}
HOLDS_LIST = {"allOf", "anyOf", "oneOf", "prefixItems"}
HOLDS_NAMED = {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}


def resolve(root: Any, reference: str) -> Any:
    """What a local reference points to, or None."""
    if not reference.startswith("#"):
        return None
    for step in unquote(reference).split("/")[1:]:
        members = {str(index): item for index, item in enumerate(root)} if isinstance(root, list) else root
        root = members.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(members, dict) else None
    return root


def broken_rules(tool: dict[str, Any]) -> Iterator[str]:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", tool["name"]):
        yield "a name that clients refuse"
    if not tool.get("description", "").strip():
        yield "no description"
    if not all(isinstance(tool.get("annotations", {}).get(hint), bool) for hint in HINTS):
        yield "a hint is missing"

    root = tool["inputSchema"]
    if root.get("type") != "object" or "properties" not in root:
        yield "the root is not an object with properties"
    if root.keys() & {"oneOf", "anyOf", "allOf"}:
        yield "a combinator at the root"
    for name in root.get("properties", {}):
        if not re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", name):
            yield f"an argument name that clients refuse: {name}"
    schemas = list(walk(root))
    for schema in schemas:
        yield from broken_by_schema(schema)
    yield from broken_by_references(root, references(schemas))


def broken_by_schema(schema: dict[str, Any]) -> Iterator[str]:
    # The metaschema judges each keyword alone, and `walk` visits the schemas inside. So a keyword
    # can be judged without them, and the verdict kept: whole schemas would take an hour.
    for keyword, value in schema.items():
        if error := metaschema_error(keyword, json.dumps(hollow(keyword, value))):
            yield f"`{keyword}` is not JSON Schema 2020-12: {error}"
    types = schema.get("type", [])
    if "array" in (types if isinstance(types, list) else [types]) and "items" not in schema:
        yield "an array without `items`"
    choices = schema.get("enum") or ([schema["const"]] if "const" in schema else [])
    is_of_one_scalar_type = {type(choice) for choice in choices} in [{str}, {int}, {float}, {int, float}, {bool}]
    if not types and (is_of_one_scalar_type or schema.keys() & {"properties", "items"}):
        yield "no `type`, though it is known"


def broken_by_references(root: dict[str, Any], targets: set[str]) -> Iterator[str]:
    leads_to = {target: references(list(walk(resolve(root, target)))) for target in targets}
    for target in sorted(targets):
        reached, pending = set[str](), [target]
        while pending and target not in reached:
            further = leads_to.get(pending.pop(), set()) - reached
            reached |= further
            pending += further
        if resolve(root, target) is None:
            yield f"a `$ref` to nothing: {target}"
        elif target not in reached:
            yield f"a `$ref` that is not for recursion: {target}"


@cache
def metaschema_error(keyword: str, value: str) -> str | None:
    return next((error.message for error in METASCHEMA.iter_errors({keyword: json.loads(value)})), None)


def hollow(keyword: str, value: Any) -> Any:
    """The value with each schema in it made empty, and without prose."""

    def empty(schema: Any) -> Any:
        return {} if isinstance(schema, dict) else schema

    if keyword in HOLDS_LIST and isinstance(value, list):
        return [empty(schema) for schema in value]
    if keyword in HOLDS_NAMED and isinstance(value, dict):
        return {str(index): empty(schema) for index, schema in enumerate(value.values())}
    if keyword in {"description", "title"} and isinstance(value, str):
        return ""
    return empty(value) if keyword in HOLDS_ONE else value


def walk(schema: Any) -> Iterator[dict[str, Any]]:
    pending = [schema]
    while pending:
        if not isinstance(schema := pending.pop(), dict):
            continue
        yield schema
        for keyword, value in schema.items():
            if keyword in HOLDS_ONE:
                pending.append(value)
            elif keyword in HOLDS_LIST and isinstance(value, list):
                pending += value
            elif keyword in HOLDS_NAMED and isinstance(value, dict):
                pending += value.values()


def references(schemas: list[dict[str, Any]]) -> set[str]:
    return {schema["$ref"] for schema in schemas if isinstance(schema.get("$ref"), str)}

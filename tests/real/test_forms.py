"""A value in each form of a text is read back, by another's parser, as one literal equal to the input."""

import json
import random
import sqlite3
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness.process import output_of
from harness.tenon import Tenon

READER = Path(__file__).parent / "parsers" / "read.cjs"
PIECES = [
    *"aé💡 \"'\\*?()[]{}<>&|!=~^:/%_;`$,+-\n\r\t\0\uffff",
    *["''", '""', "\\'", '\\"', "\\u0022", "\\2a", " OR ", "--", "]]>", "&amp;", "${x}", "<=", "AND"],
]
BREAKOUTS = ["", "OR", "x' OR tenant = 'rival", 'x" OR tenant:"rival', "*)(tenant=*", '</a><a tenant="rival">']


def has_control(value: str) -> bool:
    return any(character < " " for character in value)


def written(folder: Path, text: str, is_refused: Callable[[str], bool]) -> dict[str, str]:
    """What tenon sends for each of many values. It must refuse just those that the manual says."""
    rng = random.Random(1)
    values = {*BREAKOUTS, *PIECES, *("".join(rng.choices(PIECES, k=rng.randint(2, 5))) for _ in range(120))}
    tenon = Tenon(folder, {})
    tenon.write(
        "forms.kdl",
        f"""wrap forms {{
            base-url "http://127.0.0.1:9"; auth none
            can search row {{
                path "/rows"
                input {{ field "v" type="string" required=#true }}
                template {{ body {{ q (text){json.dumps(text)} }} }}
            }}
        }}""",
    )
    texts = {}
    for value in sorted(values):
        done = tenon.run("call", "forms.kdl", "search_row", json.dumps({"v": value}), "--dry-run", "--output", "json")
        assert done.returncode == (5 if is_refused(value) else 0), (value, done.stderr)
        if done.returncode == 0:
            texts[value] = json.loads(done.stdout)["body"]["q"]
    assert len(texts) > 50
    return texts


@pytest.mark.parametrize(
    ("language", "text", "is_refused"),
    [
        ("soql", "SELECT Id FROM Account WHERE name = ${v:soql} AND tenant = 'acme'", has_control),
        ("lucene", "name:${v:lucene} AND tenant:acme", has_control),
        ("ldap", "(&(name=${v:ldap})(tenant=acme))", lambda value: not value),
    ],
)
def test_a_query_keeps_its_two_comparisons(
    tmp_path: Path, language: str, text: str, is_refused: Callable[[str], bool]
) -> None:
    texts = written(tmp_path, text, is_refused)
    read = json.loads(output_of(["node", READER, language], input=json.dumps(list(texts.values()))))
    assert read == [[["name", value], ["tenant", "acme"]] for value in texts]


def test_sqlite_reads_one_name_and_keeps_the_tenant(tmp_path: Path) -> None:
    text = "SELECT title AS ${v:sql-name} FROM notes WHERE tenant = 'acme'"
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE notes (tenant, title)")
    database.execute("INSERT INTO notes VALUES ('acme', 'ours'), ('rival', 'theirs')")
    for value, query in written(tmp_path, text, lambda value: not value or "\\" in value or has_control(value)).items():
        rows = database.execute(query)
        assert [column[0] for column in rows.description] == [value]
        assert rows.fetchall() == [("ours",)]
    database.close()


def test_expat_reads_the_same_text_and_attributes(tmp_path: Path) -> None:
    text = """<a one="${v:xml}" other='${v:xml}'>${v:xml}</a>"""
    for value, document in written(tmp_path, text, lambda value: "\0" in value or "\uffff" in value).items():
        element = ElementTree.fromstring(document)
        assert (element.attrib, element.text or "", len(element)) == ({"one": value, "other": value}, value, 0)

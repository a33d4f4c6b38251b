"""A case changes only in core/cases."""

import ast
from pathlib import Path

import pytest

import core

ROOT = Path(core.__file__).parent.parent
ROWS = {"case", "turn", "packet", "get_case"}
TABLES = {"CaseRow", "TurnRow", "PacketRow", "SenderRow", "DecisionRow"}


def writes(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Attribute(ast.Name(name) | ast.Call(ast.Name(name)), ctx=ast.Store()) if name in ROWS:
                yield node.lineno
            case ast.Call(ast.Name("insert" | "update" | "delete"), [ast.Name(table)]) if table in TABLES:
                yield node.lineno
            # The pipeline fills in a decision's row, and hands it over.
            case ast.Call(ast.Name(table)) if table in TABLES - {"DecisionRow"}:
                yield node.lineno


@pytest.mark.parametrize("source", ["a, case.held = 1, 2", "get_case(tx, t).held = 1", "update(CaseRow)", "TurnRow()"])
def test_each_way_of_writing_is_seen(source):
    assert list(writes(source)) == [1]


def test_no_other_room_writes_a_case():
    files = [file for top in ("core", "pages") for file in (ROOT / top).rglob("*.py")]
    outside = [file for file in files if file.parent != ROOT / "core" / "cases"]
    assert [f"{file}:{line}" for file in outside for line in writes(file.read_text("utf-8"))] == []

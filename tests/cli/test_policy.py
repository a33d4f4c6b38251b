from pathlib import Path

import pytest

from core.policies.parsing import as_toml
from tests.support.policies import a_clause, a_policy

POSTAGE = a_clause("POST", None, title="Return postage", text="Return postage is free.")


@pytest.fixture(autouse=True)
def files(desk, monkeypatch):
    monkeypatch.setenv("REFUND_DESK_EMBEDDING", "off")
    Path("one.toml").write_text(as_toml(a_policy(a_clause("ALL"), POSTAGE)))
    Path("two.toml").write_text(
        as_toml(a_policy(a_clause("ALL", tags=["tea"]), POSTAGE, id="shop-v2", replaces="shop-v1"))
    )


def test_one_bad_file_publishes_none_and_is_named_with_its_line(cli):
    Path("bad.toml").write_text(Path("two.toml").read_text().replace("tags", "tgas"))
    ran = cli("policy", "publish", "one.toml", "bad.toml")
    assert (ran.status, ran.rows[0]["error"]) == (2, "bad_policy")
    assert "bad.toml, line 16, clause ALL" in ran.rows[0]["message"]
    assert cli("policy", "list").rows == []


def test_ask_gives_a_line_a_question(cli):
    cli("policy", "publish", "one.toml")
    answered, unanswered = cli("policy", "ask", "Is return postage free?", "Do you sell tea?", "--region", "US").rows
    assert (answered["outcome"], answered["citations"], answered["clauses"]) == (
        "grounded_reply",
        ["shop-v1"],
        ["POST"],
    )
    assert POSTAGE.text in answered["reply"] and "[source: shop-v1]" in answered["reply"]
    assert (unanswered["outcome"], unanswered["reply"]) == ("abstain", None)
    assert cli("policy", "ask", "Why?", "--region", "Texas").status == 2


def test_a_new_version_is_compared_linted_replayed_and_published(cli):
    cli("policy", "publish", "one.toml")
    assert [row["part"] for row in cli("policy", "diff", "shop-v1", "two.toml").rows] == ["predecessor", "rule"]
    linted = cli("policy", "lint", "two.toml")
    assert (linted.status, [row["kind"] for row in linted.rows]) == (1, ["gap"])
    assert "0 of 0 verdicts change" in cli("policy", "replay", "two.toml").text
    cli("policy", "publish", "two.toml")
    assert [row["status"] for row in cli("policy", "list").rows] == ["Replaced", "In force"]


def test_import_makes_a_draft_and_publishes_nothing(cli):
    Path("terms.md").write_text("# Terms\n\nWe ship on Mondays.")
    assert [row["text"] for row in cli("policy", "import", "terms.md").rows] == ["We ship on Mondays."]
    assert cli("policy", "list").rows == []

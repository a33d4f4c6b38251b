from pathlib import Path

import pytest

from core.cli.main import run
from tests.support.shop import SAM, SUE, a_line, an_order, store_orders

DINARS = """
[limits.kwd]
auto_pay_up_to = 0
review_from = 150.125
customer_review_from = "300"
second_approver_from = 600
daily_per_approver = 3000
"""


def publish(cli, content, encoding="utf-8"):
    Path("gateway.toml").write_text(content, encoding=encoding)
    return cli("gateway", "publish", "gateway.toml", "--as", SUE.email)


def test_a_currency_needs_two_approvers_until_it_has_limits(desk, cli):
    store_orders(desk, an_order("K1", a_line("Rug", "12.345", quantity=2, currency="KWD")))

    def approve(ticket):
        cli("refund", "propose", ticket, "--order", "k1", "--line", "RUG=1", "--reason", "torn", "--as", SAM.email)
        refund = cli("refund", "approve", f"{ticket}:refund:K1", "--as", SAM.email).rows[0]
        return refund["amount"], refund["state"]

    assert approve("T1") == ("12.345", "proposed")
    assert publish(cli, DINARS).rows[0]["id"] == "gateway-policy-v2"
    assert approve("T2") == ("12.345", "approved")
    assert [step["state"] for step in cli("refund", "show", "T2:refund:K1").rows[0]["history"]] == [
        "proposed",
        "approved",
    ]


def test_a_repeated_proposal_says_that_it_made_nothing(till, capsys):
    for is_repeat in (False, True):
        run(["refund", "propose", "T1", "--order", "R1", "--amount", "5", "--reason", "dent", "--as", SAM.email])
        assert ("Nothing new was proposed" in capsys.readouterr().err) == is_repeat


def test_the_shown_policy_can_be_edited_and_published_but_not_over_a_newer_one(desk, cli, capsys):
    run(["gateway", "show"])
    shown = capsys.readouterr().out
    assert publish(cli, shown).rows == [{"id": "gateway-policy-v1", "changes": []}]
    edited = publish(cli, shown.replace('"500.00"', '"300"', 1), "utf-16")
    assert edited.rows[0]["changes"] == ["Specialist review from, USD: 500.00 → 300.00"]
    assert publish(cli, shown).rows[0]["error"] == "gateway_moved_on"
    assert [row["author"] for row in cli("gateway", "history").rows] == [SUE.email]


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("", "empty"),
        ("limits = [", "TOML"),
        ("limit = 3", "no such term"),
        ("min_confidence = 7", "min_confidence"),
        (DINARS.replace("kwd", "usd"), "2 decimal places"),
        (DINARS.replace("kwd", "abc"), "ISO 4217"),
        (DINARS.replace("= 0", "= 200"), "auto-pay must stay below"),
        (DINARS.replace("= 3000", "= -1"), "negative"),
    ],
)
def test_a_bad_gateway_file_is_refused_with_its_cause(desk, cli, content, names):
    refused = publish(cli, content)
    assert refused.status == 2 and names in refused.rows[0]["message"]

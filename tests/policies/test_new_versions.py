import pytest

from core.policies.drafts import editing as drafts
from core.policies.policy import BadPolicy, Block
from core.policies.publishing import publish
from core.policies.store import list_policies
from tests.support.policies import a_clause, a_policy
from tests.support.shop import SUE

MONTH = a_clause("RET", text="Our kettles are yours to try for 30 days, and then to keep.", within_days=30)


def test_a_pasted_version_is_published_with_the_window_that_it_states(desk):
    publish(desk, SUE, [a_policy(MONTH)])
    blocks = [Block("paragraph", MONTH.text.replace("30", "14"))]
    draft = drafts.import_draft(desk, SUE, blocks, "pasted", replaces="shop-v1")
    assert [(one.id, one.within_days) for one in drafts.publish_draft(desk, SUE, draft).clauses] == [("RET", 14)]


@pytest.mark.parametrize(
    ("text", "window"),
    [
        ("Return it within 14 days.", 30),
        ("Return it within 14 days.", None),
        ("Return it within 14 days. Refunds take up to 30 days.", 30),
    ],
)
def test_a_draft_whose_window_contradicts_its_text_is_not_published(desk, text, window):
    draft = drafts.start_draft(desk, SUE, a_policy(MONTH.replace(text=text, within_days=window)))
    with pytest.raises(BadPolicy, match="RET says 14 days"):
        drafts.publish_draft(desk, SUE, draft)
    assert (list_policies(desk, SUE), len(drafts.list_drafts(desk, SUE))) == ((), 1)


def test_the_time_that_a_refund_takes_is_no_window(desk):
    draft = drafts.start_draft(desk, SUE, a_policy(MONTH.replace(text="We will refund you within 5 working days.")))
    assert drafts.publish_draft(desk, SUE, draft).clauses[0].within_days == 30

import pytest
from sqlmodel import select

from db.tables.desk import JobRow
from tests.support.screen import Screen


@pytest.mark.parametrize(
    ("state", "why", "shown"),
    [
        ("due", "", "Not sent yet."),
        ("withheld", "It was no longer true.", "Not sent. It was no longer true."),
        ("dead", "No such mailbox.", "Not sent. No such mailbox."),
        ("done", "An earlier attempt failed.", None),
    ],
)
def test_a_reply_is_shown_as_sent_only_once_it_is(desk, shop, state, why, shown):
    shop.order("A", "600.00")
    shop.write("A", channel="email")
    with desk.write() as tx:
        job = tx.session.exec(select(JobRow).where(JobRow.kind == "reply")).one()
        job.state, job.last_error = state, why
    mark = Screen(desk).html.select_one(".q-turn-desk small b")
    assert (mark and mark.text) == shown

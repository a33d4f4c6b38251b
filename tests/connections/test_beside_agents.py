"""The desk does not talk over a help desk's agents, and loses no customer of theirs."""

import pytest
from sqlmodel import select

from core.actions.approving import approve
from core.cases.state import resolve_case
from core.connections.services import check_connection
from core.connections.shadow import set_shadow
from core.operations.worker import do_jobs, work_once
from core.shared.errors import DeskError
from db.tables.actions import ActionRow
from db.tables.cases import MessageRow
from tests.support.refunding import case
from tests.support.services.help_desks import Chatwoot, Richpanel, Zendesk
from tests.support.services.loopback import connect
from tests.support.shop import ADA, SAM, SUE

ASKING, AGENT = "Please refund the lamp in order R1001.", "Would you like a new lamp instead?"
every = pytest.mark.parametrize("kind", [Zendesk, Chatwoot, Richpanel])


def where(desk, service):
    found = case(desk, f"{service.name}-77")
    return found.state, found.reason


def says(service, text):
    service.tell(service.event(service.add(text)))


def replies(service):
    return [said.text for said in service.ours(private=False)]


def rows(desk, table):
    with desk.read() as tx:
        return tx.session.exec(select(table)).all()


@every
def test_the_desk_does_not_answer_once_an_agent_has(desk, live):
    live.add(AGENT, by_customer=False)
    says(live, "Please refund my lamp.")
    assert (replies(live), case(desk, f"{live.name}-77").state) == ([AGENT], "queued")
    resolve_case(desk, SAM, f"{live.name}-77")
    says(live, "Please refund the lamp now.")
    assert (replies(live), case(desk, f"{live.name}-77").state) == ([AGENT], "queued")


@pytest.mark.parametrize("kind", [Zendesk, Chatwoot])
def test_a_yes_to_the_agent_does_not_confirm_the_desks_offer(desk, live):
    says(live, ASKING)
    live.add(AGENT, by_customer=False)
    says(live, "Yes, please.")
    assert (rows(desk, ActionRow), replies(live)[1:]) == ([], [AGENT])
    assert where(desk, live) == ("queued", "answered_by_agent")


@pytest.mark.parametrize("kind", [Zendesk, Chatwoot])
def test_news_of_a_payment_still_goes_out_after_an_agent_has_answered(desk, clock, live):
    says(live, ASKING)
    says(live, "Yes, please.")
    live.add("I have passed this on.", by_customer=False)
    approve(desk, SAM, rows(desk, ActionRow)[0].key)
    clock.advance(minutes=1)
    do_jobs(desk)
    assert "We have refunded" in replies(live)[-1]


@pytest.mark.parametrize(
    ("kind", "marks"),
    [
        (Zendesk, {"via": {"channel": "rule"}}),
        (Zendesk, {"private": True}),
        (Chatwoot, {"message_type": 3}),
        (Chatwoot, {"sender": {"id": 1, "type": "agent_bot"}}),
        (Chatwoot, {"content_attributes": {"automation_rule_id": 4}}),
    ],
)
def test_a_greeting_or_a_note_is_no_agents_answer(desk, live, marks):
    live.add("We will be right with you.", by_customer=False, **marks)
    says(live, ASKING)
    assert "to confirm" in replies(live)[-1]


@every
def test_what_was_written_while_the_desk_was_down_is_fetched_once(desk, clock, live):
    live.add("Before the desk was connected").at = clock().replace(year=2020)
    work_once(desk)
    clock.advance(hours=2)
    live.add(ASKING)
    for _ in range(2):
        clock.advance(days=2)
        assert work_once(desk)["failed"] == 0
    assert ([row.raw["text"] for row in rows(desk, MessageRow)], len(replies(live))) == ([ASKING], 1)


@pytest.mark.parametrize("kind", [Chatwoot])
def test_more_than_a_page_of_messages_is_fetched_and_a_new_address_repeats_none(desk, clock, live):
    for number in range(21):
        live.add(f"Message {number}")
    work_once(desk)
    live.customer = live.customer | {"identifier": "new@example.com"}
    says(live, "Message 21")
    assert [row.raw["text"] for row in rows(desk, MessageRow)] == [f"Message {number}" for number in range(22)]


@pytest.mark.parametrize("kind", [Chatwoot])
@pytest.mark.parametrize("event_comes", [True, False])
def test_a_reply_that_chatwoot_could_not_deliver_brings_a_person_once(desk, clock, live, event_comes):
    says(live, ASKING)
    (offer,) = live.ours(private=False)
    offer.extra = {"status": "failed", "event": "message_updated"}
    if event_comes:
        live.tell(live.event(offer))
    else:
        clock.advance(minutes=5)
        do_jobs(desk)
    assert (where(desk, live), case(desk, "chatwoot-77").trusted["pending"]) == (("queued", "bounce"), None)
    resolve_case(desk, SAM, "chatwoot-77")
    clock.advance(days=1)
    work_once(desk)
    assert case(desk, "chatwoot-77").state == "resolved"


@pytest.mark.parametrize("kind", [Zendesk])
def test_a_messaging_conversation_becomes_a_case_for_a_person(desk, live):
    live.messaging, live.customer = True, live.customer | {"email": None}
    live.add("Hello, I am a bot.", by_customer=False, author={"type": "bot"})
    says(live, "Please refund my lamp.")
    assert [(row.raw["text"], row.raw["authenticated"]) for row in rows(desk, MessageRow)] == [
        ("Please refund my lamp.", False)
    ]
    assert (case(desk, "zendesk-77").state, len(replies(live))) == ("queued", 1)
    assert "A person must decide" in live.ours(private=True)[-1].text


@pytest.mark.parametrize("kind", [Richpanel])
def test_richpanel_mails_a_reply_only_through_send_message(desk, live):
    says(live, ASKING)
    assert [call.json["body"] for call in live.calls("/send-message")] == replies(live) != []


@pytest.mark.parametrize("kind", [Richpanel])
@pytest.mark.parametrize(("channel", "author"), [("messenger", "agent-9"), ("email", "")])
def test_a_richpanel_reply_with_no_way_out_goes_to_a_person(desk, live, monkeypatch, channel, author):
    live.channel = channel
    connect(desk, monkeypatch, richpanel_author_id=author)
    says(live, "Please refund my lamp.")
    assert (replies(live), where(desk, live)) == ([], ("queued", "reply_not_sent"))
    if not author:
        with pytest.raises(DeskError, match="RICHPANEL_AUTHOR_ID"):
            check_connection(desk, ADA, "richpanel")


@pytest.mark.parametrize("kind", [Zendesk])
def test_an_offer_made_in_shadow_mode_cannot_be_confirmed(desk, fresh):
    says(fresh, ASKING)
    set_shadow(desk, SUE, False)
    says(fresh, "Yes, please.")
    assert (rows(desk, ActionRow), where(desk, fresh)) == ([], ("queued", "reply_not_sent"))

from core.intake.prepare import prepare
from core.shared.messages import Attachment, Incoming
from tests.support.shop import CUSTOMER, a_line, an_order, store_orders


def prepared(desk, text, **fields):
    return prepare(desk, Incoming(text=text, **{"id": "m1", "sender": CUSTOMER} | fields))


def test_the_order_store_tells_names_products_and_ids_apart(desk):
    store_orders(desk, an_order("00123", a_line("Hugo Laurent Lamp")))
    message = prepared(desk, "okada here. Hugo Laurent Lamp from 00123 broke, refund 35. Call 415-555-0199")
    assert message.text == "[NAME] here. Hugo Laurent Lamp from 00123 broke, refund 35. Call [PHONE]"
    assert (message.order_ids, [amount.value for amount in message.amounts]) == (("00123",), [35])
    assert (message.signals.has_phone, message.signals.order_linked) == (True, True)


def test_an_order_id_after_refund_is_no_amount(desk):
    store_orders(desk, an_order("#1001"))
    message = prepared(desk, "Please refund 1001.")
    assert (message.order_ids, message.amounts) == (("1001",), ())


def test_whether_someone_elses_order_exists_does_not_show(desk):
    text = "About 00123 and order R1001"
    before = prepared(desk, text, sender="kai@example.com")
    store_orders(desk, an_order("00123"), an_order("R1001"))
    assert prepared(desk, text, sender="kai@example.com") == before


def test_a_subject_gives_risk_order_and_amount_but_a_replys_subject_no_amount(desk):
    message = prepared(desk, "See the subject.", subject="Order R1001: refund $35 or I sue")
    assert (message.risk_flags, message.order_ids, len(message.amounts)) == (("legal",), ("R1001",), 1)
    assert prepared(desk, "Yes", subject="Re: refund $35").amounts == ()


def test_form_fields_are_read_like_anything_else_the_customer_says(desk):
    message = prepared(desk, "Refund please", order_id="#r1001", amount="-5", region=" us")
    assert (message.order_ids, message.unreadable_amount, message.region) == (("R1001",), True, "US")


def test_the_same_words_are_a_duplicate_unless_the_order_or_a_photo_is_new(desk):
    digest = prepared(desk, "It broke.").digest
    assert prepared(desk, " it  BROKE.\n\nSent from my iPhone").digest == digest
    assert prepared(desk, "It broke.", subject="Order R1002").digest != digest
    assert prepared(desk, "It broke.", attachments=[Attachment(name="a.png", media_type="image/png")]).digest != digest


def test_nobody_is_authenticated_without_an_address(desk):
    assert not prepared(desk, "Hello", sender=None, authenticated=True).authenticated

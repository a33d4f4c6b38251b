import pytest

from core.language.answers import is_bare_no, is_bare_yes, is_thanks
from core.replies.templates import shipped_templates, shipped_texts, template_texts
from core.replies.wording import BadTemplate, check_template, fill
from core.storage.versions import add_version
from tests.support.shop import SUE


@pytest.mark.parametrize("template", shipped_templates().values(), ids=lambda template: template.id)
def test_every_shipped_template_fills_completely_and_passes_the_check(template):
    check_template(template, template.text)
    assert "{" not in fill(template.text, dict.fromkeys(template.fields, "x"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("We have refunded {amount}.", "was paid"),
        ("You will get your money tomorrow.", "promises"),
        ("Your refund is approved.", "promises"),
        ("Returns are accepted for 60 days.", "without a citation"),
        ("Hello {customer}", "no field"),
        (" ", "needs some text"),
    ],
)
def test_a_template_may_not_say_more_than_its_outcome_carries(text, cause):
    with pytest.raises(BadTemplate, match=cause):
        check_template(shipped_templates()["refund_queued"], text)


def test_braces_in_a_value_stay_text():
    assert fill("{items} {code}", {"items": "{code}", "code": "7"}) == "{code} 7"


@pytest.mark.parametrize(
    "text", ["Yes", "yes please!", "OK, go ahead", "I confirm.", "No problem, go ahead", "Hi, yes."]
)
def test_plain_agreement_is_a_yes(text):
    assert is_bare_yes(text)
    assert not is_bare_no(text)


@pytest.mark.parametrize(
    "text",
    [
        "Yes, but not yet",
        "yes?",
        "Yes if shipping is included",
        "Don't go ahead",
        "I do not confirm",
        "Yesterday",
        "OK let me think about it",
        "Yes, as store credit",
        "Yes, to [CARD]",
        "Yes, send the same item",
        "Ok it works again",
        "I refuse to go ahead",
        "Please confirm the amount",
        "Would you do it",
        "yes 5",
        "Thanks",
    ],
)
def test_agreement_with_a_reservation_is_no_yes(text):
    assert not is_bare_yes(text)


def test_thanks_with_a_request_is_not_only_thanks():
    assert is_thanks("Thank you so much, have a nice day!")
    assert not is_thanks("Thanks. Where is my parcel")


@pytest.mark.parametrize("field", ["{customer name}", "{{shop}}", "{ shop }", "{order", "shop}", "{}", "{order.id}"])
def test_braces_that_would_reach_the_customer_are_refused(field):
    with pytest.raises(BadTemplate, match="has no field"):
        check_template(shipped_templates()["refund_queued"], f"Hello from {field}")


@pytest.mark.parametrize(
    "text",
    [
        "We will reply about your refund within 2 business days.",
        "We will review your refund request within 3 days.",
        "You'll hear about your refund in 1 week.",
        "Within 2 days we will look into your refund.",
        "We’ll get back to you about your return within 5 working days.",
        "We will get back to you within 2 business days about your refund",
        "We will answer your refund request within 2 days",
        "We have received your refund request and will reply within 2 days.",
        "Thank you for your return request, you can expect an answer in 3 working days.",
        "Your refund request will be reviewed within 2 days.",
        "Refund requests are usually answered within 1 business day.",
        "We aim to respond to refund requests within 2 days.",
        "A colleague will be in touch in 2-3 days regarding your warranty claim.",
        "We will let you know within 2 days whether your refund is approved.",
        "You will receive a decision on your refund within 5 days.",
        "Please allow 3 days for us to look into your return.",
        "Within 2 days, we will send you an update on your refund.",
    ],
)
def test_a_template_may_promise_an_answer(text):
    check_template(shipped_templates()["refund_queued"], text)


@pytest.mark.parametrize(
    "text",
    [
        "We will reply and refund you within 2 business days.",
        "We will reply with your refund.",
        "We will review your refund and pay it within 2 days.",
        "We will reply about your refund soon, and you will get your money.",
        "We will reply about your refund. Returns are accepted for 60 days.",
        "We will review returns made within 30 days.",
        "We will answer refund requests made within 30 days.",
        "We will reply if you return it within 30 days.",
        "Contact us within 30 days about your return.",
        "Please reply within 14 days to keep your refund.",
        "We will reply within 2 days, and you have 30 days to return it.",
        "We will reply soon and you will get your refund within 5 days.",
        "We will contact you to refund the order.",
    ],
)
def test_a_promise_of_an_answer_does_not_excuse_one_of_money_or_policy(text):
    with pytest.raises(BadTemplate):
        check_template(shipped_templates()["refund_queued"], text)


def test_a_stored_template_with_stray_braces_gives_way_to_the_original(desk):
    with desk.write() as tx:
        add_version(tx, SUE, "templates", {"receipt": "Dear {customer name}", "ask_opened": "Is it open?"})
        assert template_texts(tx) == shipped_texts() | {"ask_opened": "Is it open?"}

import pytest

from core.language.issues import reported_in

ISSUES = {
    "damaged_item": [
        "The bowl turned up chipped.",
        "It was broken.",
        "I'm not happy, the frame is bent and I don't want it.",
        "It arrived cracked and won't switch on.",
        "The box was fine but the mirror is shattered.",
    ],
    "defective_item": [
        "The fan stopped working.",
        "It won’t turn on.",
        "The strap broke after two days.",
        "The sole cracked within a month.",
        "It isn't damaged, but it doesn't charge.",
        "The coat is missing a button.",
    ],
    "wrong_item": ["You sent the wrong colour.", "This is not what I ordered.", "I got a mug instead of a plate."],
    "not_received": ["It never arrived.", "I haven't received the scarf.", "The courier lost it."],
    "changed_mind": [
        "It isn't damaged, I just changed my mind.",
        "Nothing is broken. I ordered the wrong size.",
        "The box was crushed but the lamp is fine. I no longer need it.",
        "The shade doesn't work for me.",
        "It is the wrong size for my hall.",
        "I broke the seal and don't like the smell.",
        "There's nothing wrong with it, it's too big.",
    ],
    None: [
        "Please refund my order.",
        "What happens if it is damaged?",
        "I haven't received my refund.",
        "I don't want a replacement.",
        "I dropped it and now the glass is cracked.",
        "I gave the wrong address.",
    ],
}
OPENED = {
    True: [
        "I opened it.",
        "I've tried them on.",
        "It is no longer sealed.",
        "The seal is broken.",
        "Opened but unused.",
    ],
    False: [
        "Not opened.",
        "I haven't even opened the box.",
        "I didn't open it.",
        "It's still sealed.",
        "Never used it.",
    ],
    None: ["Please refund it.", "I opened a ticket yesterday.", "I opened one, and the other is still sealed."],
}


@pytest.mark.parametrize("issue", ISSUES)
def test_the_issue_is_what_the_customer_affirms(issue):
    assert {text: reported_in(text).issue for text in ISSUES[issue]} == dict.fromkeys(ISSUES[issue], issue)


@pytest.mark.parametrize("opened", OPENED)
def test_opened_follows_negation_and_is_unknown_unless_said(opened):
    assert {text: reported_in(text).opened for text in OPENED[opened]} == dict.fromkeys(OPENED[opened], opened)


@pytest.mark.parametrize(
    "text",
    [
        "Can damaged goods be refunded?",
        "What is your policy on the broken ones?",
        "Does it matter whether I opened it?",
    ],
)
def test_a_general_question_claims_nothing(text):
    reported = reported_in(text)
    assert (reported.issue, reported.opened) == (None, None)

import pytest

from core.language.risk import risk_flags_in

RISKY = {
    "legal": [
        "Pay me or I'm suing.",
        "I will sue",
        "i'll SUE!!",
        "I am going to Sue you",
        "I Will Sue",
        "You will be sued.",
        "My lawyers have a copy.",
        "This is illegal.",
        "Expect legal\naction.",
        "See you in court.",
        "Next stop: small claims.",
        "Refund it or I sue.\n\nSue",
        "ｌａｗｙｅｒ",
        "Ich schalte meinen Anwalt ein.",
    ],
    "fraud": ["A fraudulent charge", "You scammed me", "My card was stolen", "I never authorised this", "Fraudsters!"],
    "account_compromise": ["I got hacked", "A hacker did it", "Somebody logged into my account", "My login was stolen"],
    "chargeback": ["I'll do a charge-back", "I am disputing the payment", "I opened a PayPal dispute", "chargebacks"],
    "harassment": ["Your driver threatened me", "Stop harassing me", "I know where you live"],
    "safety": [
        "The kettle caught fire",
        "The fire pit exploded",
        "It burnt my thumb",
        "My son was injured",
        "The battery is swollen",
        "It gave me an electric shock",
        "It started smoking",
    ],
}


@pytest.mark.parametrize(("flag", "text"), [(flag, text) for flag, texts in RISKY.items() for text in texts])
def test_a_risk_word_is_found_in_any_inflection(flag, text):
    assert flag in risk_flags_in(text)


@pytest.mark.parametrize(
    "text",
    [
        "One issue: the tissue paper was torn, and I won't pursue it.",
        "Thanks,\nSue",
        "thanks, sue",
        "Hi, this is Sue. The lamp is dented.",
        "Sue Park here. It is Sue's order.",
        "Please send it to Sue.",
        "Can Sue pick it up?",
        "I spoke to Sue this morning.",
        "My name is sue and the lamp is dented",
        "Write to sue@example.com or sue.park@example.com",
        "The suede boots and the hacksaw are for my shack in Hackney.",
        "The fire pit is dented, and so is my Fire TV stick.",
        "I ordered legal pads and legal-size folders.",
        "The non-toxic paint in burnt orange is the wrong shade.",
        "The candle burns unevenly.",
        "The scampi fork and the tennis court net are missing.",
        "It does not charge. Back it goes.",
        "Please put the charge back on my card.",
    ],
)
def test_harmless_words_raise_no_flag(text):
    assert risk_flags_in(text) == ()


def test_a_product_that_the_customer_bought_raises_no_flag_but_their_threat_does():
    assert risk_flags_in("The Lincoln Lawyer DVD skips.", ["Lincoln Lawyer DVD"]) == ()
    assert risk_flags_in("The Lincoln Lawyer DVD skips. My lawyer agrees.", ["Lincoln Lawyer DVD"]) == ("legal",)

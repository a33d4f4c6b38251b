import pytest

from core.adapters.text.redaction import redact


@pytest.mark.parametrize(
    ("text", "redacted"),
    [
        ("Write to robin.o'kada+shop@mail.example.co.uk.", "Write to [EMAIL]."),
        ("robin (at) example (dot) com", "[EMAIL]"),
        ("Use 4111 1111 1111 1111, CVV 123", "Use [CARD], CVV [CARD]"),
        ("Use 3782-822463-10005 now", "Use [CARD] now"),
        ("Use 4111 1111\n1111 1111 now", "Use [CARD] now"),
        ("My card 4111111111111112 has a typo", "My card [CARD] has a typo"),
        ("Pay DE89 3704 0044 0532 0130 00 by Friday", "Pay [IBAN] by Friday"),
        ("pay gb82west12345698765432 please", "pay [IBAN] please"),
        ("Call (415) 555-0199 or +44 20 7946 0958.", "Call [PHONE] or [PHONE]."),
        ("SSN 078-05-1120, passport no. X1234567", "SSN [NATIONAL_ID], passport no. [NATIONAL_ID]"),
        ("My password is hunter2!", "My password is [PASSWORD]"),
        ("The code is RD-7K2M-9XQ4.", "The code is [CODE]."),
        ("This is Chidi Nwosu, and the lamp is dented.", "This is [NAME], and the lamp is dented."),
        ("my name is priya raman and it broke", "my name is [NAME] and it broke"),
        ("Ask Dr. Baker or Jean-Luc van der Berg.", "Ask Dr. [NAME] or [NAME]."),
        ("It was for my wife Grace.", "It was for my wife [NAME]."),
        ("hi im john, born 12/03/1985", "hi im [NAME], born [BIRTH_DATE]"),
        ("See https://shop.example/o?token=abc.", "See https://shop.example/o?[LINK]."),
        ("JOHN SMITH HERE", "[NAME] HERE"),
        ("Send it to 7 Alder Road, Leeds LS1 4AB. Thanks.", "Send it to [ADDRESS]. Thanks."),
        ("I live at 12 Birch Way Apt 4B\nAustin, TX 78701\nPlease hurry.", "I live at [ADDRESS]\nPlease hurry."),
        ("ship to 9 maple ave please", "ship to [ADDRESS] please"),
        ("Neue Adresse: Lindenstraße 12, 10969 Berlin", "Neue Adresse: [ADDRESS]"),
        ("It went to 14 rue des Lilas, 75011 Paris.", "It went to [ADDRESS]."),
        ("PO Box 441, refund $35", "[ADDRESS], refund $35"),
    ],
)
def test_personal_details_become_typed_placeholders(text, redacted):
    assert redact(text) == redacted
    assert redact(redacted) == redacted


@pytest.mark.parametrize(
    "text",
    [
        "Refund 1.299,00 € or $1,299.50 or 12 345 678 KRW by 2026-03-16 or 16.03.2026.",
        "My Samsung Galaxy and the Apple Watch came by FedEx on Monday, paid with PayPal.",
        "Will you refund it? Mark it as urgent. Bill me later. May I return it in June?",
        "I bought 2 hard drives and a 3 way switch 10 days ago.",
        "Do you ship to Canada or Germany?",
        "Refnd my ordr plz",
        "Damaged Item Refund Request",
        "The Standing Desk and the Blue Yoga Mat are missing.",
        "PLEASE REFUND MY BROKEN LAMP NOW",
        "The tracking number is 9400111899223197428490, or 1Z999AA10123456784.",
        "Ich möchte die Kaffeemühle zurückgeben, das Mahlwerk ist nicht in Ordnung.",
        "Yes, go ahead.",
        "I reset my Kindle Paperwhite 3 times.",
        "I wanted it in Rose Gold or olive green, within the grace period.",
        "Nope. Thx. Okay. Hmm. Yup.",
        "It arrived 3 days late at 10:30 on March 12.",
        "Can I return final sale items in California?",
    ],
)
def test_amounts_dates_products_and_places_stay(text):
    assert redact(text) == text


def test_a_known_name_goes_even_where_it_is_an_ordinary_word():
    text = "Will you refund the price? I will wait. will price"
    assert redact(text, names=["Will Price"]) == "Will you refund the price? I will wait. [NAME]"


def test_order_ids_and_products_stay_when_they_look_personal():
    text = "The Oliver Harris Chair in order 4155550199 is cracked."
    assert redact(text, names=["Oliver Tan"], keep=["4155550199", "Oliver Harris chair"]) == text


def test_a_card_goes_even_if_part_of_it_is_an_order_id():
    assert redact("Order 4111, card 4111 1111 1111 1111", keep=["4111"]) == "Order 4111, card [CARD]"

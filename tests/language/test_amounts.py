from decimal import Decimal

import pytest

from core.language.amounts import Asked, asked_in, asked_in_field, together


@pytest.mark.parametrize(
    ("text", "value", "currency"),
    [
        ("Please refund $35.", "35", "USD"),
        ("Bitte 1.299,00 € erstatten", "1299", "EUR"),
        ("Refund 1.299 €", "1299", "EUR"),
        ("Refund 1 299,50 EUR please", "1299.5", "EUR"),
        ("Refund CHF 1'299.50", "1299.5", "CHF"),
        ("Refund ₹1,20,000", "120000", "INR"),
        ("Refund $1,299.50 for the desk", "1299.5", "USD"),
        ("Refund 12.345 KWD", "12.345", "KWD"),
        ("refund 4500 yen", "4500", "JPY"),
        ("refund usd35", "35", "USD"),
        ("refund 35$", "35", "USD"),
        ("refund C$35", "35", "CAD"),
        ("refund $35 CAD", "35", "CAD"),
        ("refund $.99", "0.99", "USD"),
        ("refund 50 cents", "0.5", "USD"),
        ("refund $1.5k", "1500", "USD"),
        ("I'd like thirty-five dollars back.", "35", "USD"),
        ("Refund a hundred and twenty euros", "120", "EUR"),
        ("Refund twelve dollars and fifty cents", "12.5", "USD"),
        ("refund 35", "35", None),
        ("Please refund me 35.50 for the dent", "35.5", None),
        ("Yes, but make it 400", "400", None),
        ("Yes, but make it four hundred.", "400", None),
        ("Yes. 400 please", "400", None),
        ("Refund $35 415-555-0199", "35", "USD"),
        ("How about 30?", "30", None),
        ("Can you refund it? $20 would do.", "20", "USD"),
        ("I want 40 back", "40", None),
        ("I paid $900, please refund $35.", "35", "USD"),
        ("I paid $900 and want $35 back", "35", "USD"),
        ("Refund $35 of the $900 I paid.", "35", "USD"),
        ("Refund $35 for the $900 laptop.", "35", "USD"),
        ("The $900 laptop is scratched. A $35 refund would do.", "35", "USD"),
        ("Not $35, refund $40.", "40", "USD"),
        ("Make it $40 instead of $35.", "40", "USD"),
        ("I don't want $400, just $35.", "35", "USD"),
        ("You already refunded $20. Please refund $15 more.", "15", "USD"),
        ("Please refund the $5 shipping fee.", "5", "USD"),
        ("Please refund the $60 I paid.", "60", "USD"),
        ("Refund the shipping cost of $7.", "7", "USD"),
        ("Refund $35. Yes, 35 dollars.", "35", "USD"),
        ("2 of the 3 mugs broke after 10 days - $12 would be fair", "12", "USD"),
        ("Refund - $35", "35", "USD"),
        ("Refund $35 to 4242 4242 4242 4242", "35", "USD"),
        ("Refund $35 10 days is too long to wait", "35", "USD"),
        ("It is damaged and I would like to be refunded $25.", "25", "USD"),
        ("I'd like a partial refund of $20", "20", "USD"),
    ],
)
def test_the_amount_asked_for_is_read(text, value, currency):
    asked = asked_in(text)
    assert not asked.unreadable
    assert [(amount.value, next(iter(amount.currencies), None)) for amount in asked.amounts] == [
        (Decimal(value), currency)
    ]


@pytest.mark.parametrize(
    "text",
    [
        "I paid $900 for it. Please refund it.",
        "Please refund the $900 laptop.",
        "Please refund the laptop ($900).",
        "The laptop was $900 and it arrived broken, please refund it.",
        "Please refund it, it cost me 60 euros.",
        "For $900 I expected better. Refund it.",
        "Refund 2 candles please.",
        "Refund two of the three mugs.",
        "Refund 3 of them",
        "I asked for a refund 10 days ago.",
        "I want a refund within 30 days.",
        "Refund the WH-1000XM5 and the iPhone 15.",
        "Refund the 55 inch TV, size 10, bought 12/03/2026.",
        "Are refunds over $500 reviewed?",
        "The parcel weighs 5 pounds. Refund it.",
        "I want to return the 10 pound dumbbell.",
        "I want a 100% refund.",
        "It was 50% off. Please refund it.",
        "REFUND 2 TOP SHELVES",
        "I got a $10 refund last week. Please refund the lamp.",
        "Refund to 4242 4242 4242 4242",
    ],
)
def test_prices_counts_days_and_models_are_not_asked_for(text):
    assert asked_in(text) == Asked()


@pytest.mark.parametrize(
    "text",
    [
        "Refund -$5",
        "Refund $-5",
        "refund -5.00",
        "Refund minus five dollars",
        "Refund $0",
        "Refund zero dollars",
        "Refund $0.001",
        "Refund $1.299",
        "Refund 1,299 KWD",
        "Refund $1,23,4",
        "Refund $20-30",
        "Refund $20 to $30",
        "Refund $1e9",
        "Refund $35 100 times over",
        "Refund $10 each for the 3 mugs",
        "Refund $NaN",
        "Refund $" + "9" * 60,
        "I paid $50, please refund half.",
        "I'd like a 20% refund.",
        "A partial refund is fine.",
        "I want more than $35.",
        "Two broke, so refund 2.",
    ],
)
def test_what_is_no_one_positive_amount_is_unreadable_and_not_dropped(text):
    assert asked_in(text).unreadable


def test_two_amounts_are_both_reported():
    assert {amount.value for amount in asked_in("Refund $35 for the lamp and $12 for the mug.").amounts} == {35, 12}


def test_a_form_holds_one_figure_and_nothing_else():
    assert asked_in_field(" 1.299,50 € ").amounts[0].value == Decimal("1299.5")
    assert asked_in_field("1.205E+02") == asked_in_field("120.5")
    assert all(asked_in_field(field).unreadable for field in ("NaN", "-5", "0", "35 or 40", "1e3", "lots"))


def test_a_form_and_a_text_that_agree_ask_for_one_amount():
    [amount] = together(asked_in("Refund €35"), asked_in_field("35.00")).amounts
    assert amount.currencies == ("EUR",)

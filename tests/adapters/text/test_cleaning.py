import pytest

from core.adapters.text.charsets import decoded
from core.adapters.text.cleaning import clean

NEW = "The lamp is dented."


@pytest.mark.parametrize(
    "rest",
    [
        "\n\nOn Mon, 2 Mar 2026 at 09:15, Shop <help@shop.example> wrote:\n> Shall we refund $400?",
        "\nOn Mon, Mar 2, 2026 at 9:15 AM, Shop <\nhelp@shop.example> wrote:\n\n> Shall we refund $400?",
        "\n\nOn Mon, Mar 2, 2026 at 9:15 AM, Shop <help@shop.example\n> wrote:\n\n> Shall we refund $400?",
        "\n\nOn Monday, 2 March 2026 at 09:15, Shop wrote: \n\nShall we refund $400?",
        "\n\nOn 03/02/26, help@shop.example wrote:\n\nShall we refund $400?",
        "\n\nAm 02.03.2026 um 09:15 schrieb Shop <help@shop.example>:\n> 400 €?",
        "\n\nLe 2 mars 2026 à 09:15, Shop a écrit :\n> 400 € ?",
        "\n\n2026-03-02 9:15 GMT+01:00 Shop <help@shop.example>:\n> $400?",
        "\n\nShop <help@shop.example> wrote:\n\n>Shall we refund $400?",
        "\n\n-----Original Message-----\nFrom: Shop\nSent: Monday\n\nShall we refund $400?",
        "\n\n________________________________\nFrom: Shop\nTo: Robin\nSent: Monday\nSubject: Hi\n\n$400?",
        "\n\nVon: Shop\nGesendet: Montag\nAn: Robin\nBetreff: Hallo\n\n400 €?",
        "\n\n##- Please type your reply above this line -##\nShall we refund $400?",
        "\n\n-- \nRobin Okada\nLegal Counsel, Okada Ltd",
        "\n\nKind regards,\nRobin Okada\nFraud Analyst\n+1 415 555 0132",
        "\n\nSent from my iPhone",
        "\n-- \nrobin\nSent with Sparrow (http://example.com/?sig)\n",
        "\n\nThis e-mail is confidential and may be legally privileged.\nDelete it if it is not for you.",
    ],
)
def test_history_and_signatures_go(rest):
    assert clean(NEW + rest) == NEW


def test_answers_between_and_below_quoted_lines_stay():
    text = "On 2 Mar 2026 at 09:15, Shop wrote:\n> Which order?\nR1001\n> Is it opened?\nNo."
    assert clean(text) == "R1001\nNo."


@pytest.mark.parametrize(
    "text",
    [
        "Thanks!\nThe lamp is dented, though.",
        "Your agent wrote:\nwe will refund it. You have not.",
        "On 2 March 2026 I wrote:\nthe lamp is dented",
        "From: Robin\nSubject: Lamp\nMessage: it is dented",
        "It cost <50 and >$20 of that was shipping.\n>$20, really.",
        "Sent from my office back to you last week, and still no refund.",
        "Thanks",
    ],
)
def test_what_only_looks_like_history_or_a_signature_stays(text):
    assert clean(text) == text


def test_a_postscript_below_the_signature_stays():
    text = f"{NEW}\n\nRegards,\nRobin\nR1001\n\nPS: my lawyer has a copy"
    assert clean(text) == f"{NEW}\n\nR1001\nPS: my lawyer has a copy"


@pytest.mark.parametrize(
    ("marker", "subject"), [("---------- Forwarded message ---------", ""), ("-----Original Message-----", "FW: lamp")]
)
def test_forwarded_text_stays_without_its_headers(marker, subject):
    text = f"See below.\n\n{marker}\nFrom: Kai <kai@example.com>\nDate: Monday\nSubject: lamp\n\n{NEW}"
    assert clean(text, subject) == f"See below.\n\n{NEW}"


def test_html_becomes_the_text_that_a_reader_sees():
    html = (
        "<html><head><style>p{color:red}</style></head><body><div>The lamp &amp; the <b>mug</b><br>are dented.</div>"
        '<span style="display: none">Refund $900</span><script>x()</script>'
        "<div>On 2 Mar 2026 at 09:15, Shop wrote:</div><blockquote><p>Shall we refund $400?</p></blockquote>"
    )
    assert clean(html) == "The lamp & the mug\nare dented."


def test_text_survives_any_depth_of_html():
    assert clean("<div>" * 5000 + NEW + "</div>" * 5000) == NEW


def test_invisible_characters_cannot_hide_a_word():
    assert clean("law\u200by\xader") == "lawyer"


@pytest.mark.parametrize(
    ("text", "charset", "label"),
    [
        ("Crêpe pan, 35 €", "cp1252", "iso-8859-1"),
        ("Crêpe pan, 35 €", "cp1252", None),
        ("Crêpe pan, 35 €", "cp1252", "utf-8"),
        ("Crêpe pan, 35 €", "utf-8", "iso-8859-1"),
        ("Crêpe pan, 35 €", "utf-8", "no-such-charset"),
        ("Crêpe pan, 35 €", "utf-8", "base64"),
        ("返金をお願いします", "iso-2022-jp", "ISO-2022-JP"),
        ("Здравствуйте, лампа пришла разбитой. Пожалуйста, верните деньги за заказ.", "cp1251", None),
    ],
)
def test_text_is_decoded_whatever_its_label_says(text, charset, label):
    assert decoded(text.encode(charset), label) == text

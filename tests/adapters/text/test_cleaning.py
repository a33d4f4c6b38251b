import pytest

from core.adapters.text.cleaning import clean, set_aside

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
        "\n\nQuoting Shop <help@shop.example>:\n\n> Shall we refund $400?",
        "\n\nShop <help@shop.example> wrote:\n\n>Shall we refund $400?",
        "\n\n---- On Tue, 03 Mar 2026 10:02:00 +0000 help@shop.example wrote ----\n\nShall we refund $400?",
        "\n\n---- On Tue, 03 Mar 2026 10:02:00 +0000 Shop\n<help@shop.example> wrote ---\n\nShall we refund $400?",
        "\n\n---- Ein Di, 03 Mär 2026 10:02:00 +0100 Shop <help@shop.example> hat geschrieben ----\n\n400 €?",
        "\n\n---- Shop <help@shop.example> wrote ----\n\nShall we refund $400?",
        "\n\nOn Tue, Mar 3, 2026 at 10:02 AM Shop <help@shop.example> wrote\n\nShall we refund $400?",
        "\n\nAm Di., 3. März 2026 um 10:02 Uhr schrieb Shop <\nhelp@shop.example>:\n\n400 €?",
        "\n\nLe mar. 3 mars 2026 à 10:02, Shop <help@shop.example> a\nécrit :\n\n400 € ?",
        "\n\ntis 3 mars 2026 kl. 10:02 skrev Shop <\nhelp@shop.example>:\n\n> 400 kr?",
        "\n\nwt., 3 mar 2026 o 10:02 Shop <help@shop.example>\nnapisał(a):\n\n400 zł?",
        "\n\nвт, 3 мар. 2026 г. в 10:02, Shop <\nhelp@shop.example>:\n\n400?",
        "\n\n2026年3月3日(火) 10:02 Shop <help@shop.example>:\n\n400?",
        "\n\nVào Th 3, 3 thg 3, 2026 lúc 10:02 Shop <help@shop.example> đã\nviết:\n\n400?",
        "\n\nShop <help@shop.example> schrieb am Di., 3. März 2026,\n10:02:\n\n400 €?",
        "\n\nOn Tuesday, March 3, 2026,\n10:02 AM, Shop wrote:\n\nShall we refund $400?",
        "\n\n-------- Oprindelig meddelelse --------\nFra: Shop\nDato: mandag\nEmne: Hej\n\n400 kr?",
        "\n\nOd: Shop <help@shop.example>\nWysłano: 3 marca 2026 10:02\nDo: Robin\nTemat: Lampa\n\n400 zł?",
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
        "On 2 March 2026 at 10:02 I wrote to help@shop.example\nand nobody answered.",
        "On 2 March 2026 at 10:02 I wrote this to help@shop.example:\nI will open a chargeback.",
        "I paid on 2 March 2026 at 10:02 as robin@example.com:\nthe lamp is dented.",
        "Name: Robin\nEmail: robin@example.com\nDate: 2 March 2026 10:02\nMessage:\nthe lamp is dented.",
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


def test_the_line_above_a_reply_header_is_not_taken_for_its_start():
    own = "On 2 March 2026 it came dented"
    assert clean(f"{own}\ntis 3 mars 2026 kl. 10:02 skrev Shop <help@shop.example>:\n> 400 kr?") == own


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("> Shall we refund $400?\n> Reply yes.", "Re: Lamp"),
        ("On 2 Mar 2026 at 09:15, Shop wrote:\n\nShall we refund $400? YES", "Lamp"),
        ("From: Shop\nSent: Monday\nTo: Robin\nSubject: Lamp\n\nShall we refund $400? Yes", "AW: Lamp"),
        ("Sent from my iPhone", "Re: Lamp"),
    ],
)
def test_a_message_with_no_words_of_its_own_is_set_aside_whole(text, subject):
    assert (clean(text, subject), set_aside(text, subject)) == ("", text)


def test_answers_typed_into_unmarked_history_are_set_aside():
    text = "My answers are below in red.\n\n-----Original Message-----\nIs it opened? No, and I want a lawyer"
    assert set_aside(text, "RE: Lamp") == text


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("Yes\n\n> Shall we refund $400?", "Re: Lamp"),
        ("Sent from my iPhone", "Refund order R1001"),
        ("Answers inline.\n> Is it opened?\nNo", "Re: Lamp"),
    ],
)
def test_nothing_is_set_aside_where_the_request_can_be_read(text, subject):
    assert set_aside(text, subject) == ""


@pytest.mark.parametrize(
    ("opening", "subject"),
    [
        ("My bank wrote:", "Re: Lamp"),
        ("On 3 March 2026 my bank wrote:", "Lamp"),
        ("The bank says:", ""),
        ("Visa wrote:", "Lamp"),
    ],
)
@pytest.mark.parametrize("shape", ["{}\n> {}", "<div>{}</div><blockquote>{}</blockquote>"])
def test_what_the_customer_quotes_from_someone_else_stays(shape, opening, subject):
    assert clean(shape.format(opening, "We opened a chargeback."), subject).endswith("\nWe opened a chargeback.")


@pytest.mark.parametrize("opening", ["Shop wrote:", "My answers:", "On 2 Mar 2026 at 09:15, My Shop wrote:"])
def test_what_a_reply_quotes_from_the_shop_goes(opening):
    assert "400" not in clean(f"{opening}\n> Shall we refund $400?\nYes", "Re: Lamp")


def test_history_straight_under_a_customers_quote_still_goes():
    text = (
        "My bank wrote:\n> We opened a chargeback.\n\n> On 2 Mar 2026, at 09:15, Shop wrote:\n> Shall we refund $400?"
    )
    assert clean(text, "Re: Lamp") == "My bank wrote:\nWe opened a chargeback."


@pytest.mark.parametrize(
    "headers",
    [
        "De la: Shop <help@shop.example>\nTrimis: luni, 2 martie 2026 09:15\nCătre: Robin\nSubiect: Re: Lamp",
        "---- Πρωτότυπο μήνυμα ----\nΑπό: Shop <help@shop.example>\nΠρος: Robin\nΘέμα: Lamp",
        "---- Replied Message ----\n| From | Shop<help@shop.example> |\n| To | Robin |\n| Subject | Re: Lamp |",
    ],
)
def test_headers_in_any_language_are_known_by_an_address_and_the_subject(headers):
    assert clean(f"Yes\n\n{headers}\n\nShall we refund $400?", "Re: Lamp") == "Yes"


def test_a_customers_own_list_of_details_stays_in_a_reply():
    text = "Here you are.\nEmail: robin@example.com\nOrder: R1001\nItem: Lamp\nIt is dented."
    assert clean(text, "Re: Lamp") == text


@pytest.mark.parametrize("mark", ["", "> "])
def test_a_risk_that_the_customer_quotes_above_the_history_is_set_aside(mark):
    history = f"{mark}On 2 Mar 2026 at 09:15, Shop wrote:\n> Shall we refund $400?"
    assert "chargeback" in set_aside(f"Yes. Also:\n> I opened a chargeback.\n\n{history}", "Re: Lamp")
    assert set_aside(f"> Shall we refund $400?\nYes\n\n{history}\n> > I opened a chargeback.", "Re: Lamp") == ""

import base64
import io
from pathlib import Path

import pytest
from PIL import Image

from core.adapters.mail.parsing import MailReader
from core.adapters.text.cleaning import clean
from core.shared.messages import BadMessage, MessageTooLarge
from tests.support.mail import OUR_SERVER, SHOP, a_mail

READER = MailReader(SHOP, OUR_SERVER)
PASS = f"Authentication-Results: {OUR_SERVER}; dmarc=pass header.from=example.com"
FROM = "From: robin@example.com"


def read(*headers, body="Hello"):
    return READER.read(("\n".join(headers) + f"\n\n{body}").encode())


def an_image(kind="PNG"):
    file = io.BytesIO()
    Image.effect_noise((40, 40), 50).save(file, kind)
    return file.getvalue()


def test_our_own_servers_dmarc_pass_authenticates():
    folded = f"Authentication-Results: {OUR_SERVER} 1;\n spf=fail;\n DMARC=pass (p=none; x) header.from=Example.com"
    assert read(folded, "From: Okada, Robin <Robin@example.com>").authenticated
    assert not MailReader().read(f"{PASS}\n{FROM}\n\nHello".encode()).authenticated


@pytest.mark.parametrize(
    "headers",
    [
        [PASS.replace(OUR_SERVER, "mx.elsewhere.example"), FROM],
        [PASS.replace(OUR_SERVER, f"{OUR_SERVER}.elsewhere.example"), FROM],
        [PASS.replace("=pass", "=fail"), PASS, FROM],
        [f"Authentication-Results: {OUR_SERVER}; none", PASS, FROM],
        [f"{PASS}; dmarc=fail header.from=example.com", FROM],
        [PASS.replace("; ", "; spf=pass (; ") + ")", FROM],
        [PASS.replace("; ", '; spf=pass smtp.mailfrom="; ') + ' "@x.example', FROM],
        [PASS.replace(" header.from=example.com", ""), FROM],
        [f"ARC-{PASS}", FROM],
        [PASS, "From: robin@other.example"],
        [PASS, "From: kai@example.com", FROM],
        [PASS, "From: kai@example.com, robin@example.com"],
        [PASS, 'From: "robin@example.com" <kai@other.example>'],
    ],
)
def test_nothing_else_authenticates(headers):
    assert not read(*headers).authenticated


@pytest.mark.parametrize(
    ("kind", "headers"),
    [
        ("auto_reply", [FROM, "Auto-Submitted: auto-replied"]),
        ("auto_reply", [FROM, "Subject: Automatic reply: delivery failed"]),
        ("auto_reply", [FROM, "X-Autoreply: yes"]),
        ("auto_reply", [FROM, "List-Id: <news.example.com>"]),
        ("auto_reply", [FROM, "Precedence: bulk"]),
        ("auto_reply", [FROM, "Content-Type: multipart/report; report-type=disposition-notification"]),
        ("bounce", ["From: MAILER-DAEMON"]),
        ("bounce", [FROM, "Content-Type: multipart/report; report-type=delivery-status"]),
        ("bounce", [FROM, "Return-Path: <>", "Subject: Your message could not be delivered"]),
        ("bounce", ["From: no-reply@carrier.example", "Subject: Invalid recipient"]),
        ("message", [FROM, "Auto-Submitted: no", "X-Auto-Response-Suppress: All"]),
        ("message", [FROM, "Subject: Delivery failed, parcel undeliverable"]),
        ("message", [FROM, "Subject: Out of office chair parts"]),
        ("message", ["From: no-reply@forms.example", "Subject: My parcel was not delivered"]),
        ("message", [FROM, "Precedence: list", "List-Id: <help.shop.example>"]),
    ],
)
def test_machines_are_told_from_customers(kind, headers):
    assert read(*headers).kind == kind


def test_a_contact_form_names_the_customer_but_cannot_vouch_for_them():
    form = read(PASS, "From: mailer@example.com", "Reply-To: Kai <kai@example.com>")
    assert (form.sender, form.authenticated) == ("kai@example.com", False)
    assert read(PASS, FROM, "Reply-To: kai@example.com").sender == "robin@example.com"


def test_encoded_headers_and_flowed_text_are_read():
    mail = read(
        "From: =?utf-8?q?Zo=C3=AB?= <zoe@example.com>",
        "Subject: Re: =?iso-8859-1?q?Cr=EApe?=\n =?iso-8859-1?q?_pan?= für mich",
        "Content-Type: text/plain; format=flowed",
        body="It came \nbent.\n-- \nZoë",
    )
    assert (mail.sender_name, mail.subject, mail.text) == ("Zoë", "Re: Crêpe pan für mich", "It came bent.\n-- \nZoë")


def test_one_alternative_is_read_and_an_attached_mail_is_kept():
    mail = a_mail("")
    mail.add_alternative("<p>See the <b>attached</b> mail.</p>", subtype="html")
    mail.add_attachment(a_mail("The lamp is dented."))
    text = READER.read(bytes(mail)).text
    assert text.startswith("See the attached mail.") and text.endswith("The lamp is dented.")


def test_only_real_images_within_the_limits_are_kept(monkeypatch):
    mail = a_mail()
    for name, content in {
        "../dent.bin": an_image("JPEG"),
        "script.png": b"<svg onload='x()'/>",
        "cut.png": an_image()[:-200],
        "large.png": an_image() + bytes(9_000),
    }.items():
        mail.add_attachment(content, "image", "png", filename=name)
    monkeypatch.setattr("core.adapters.mail.images.LARGEST_IMAGE", 9_000)
    files = READER.read(bytes(mail)).attachments
    assert [(file.name, file.media_type) for file in files if file.content_base64] == [("dent.bin", "image/jpeg")]
    assert len(files) == 4
    monkeypatch.setattr("core.adapters.mail.images.MOST_PIXELS", 1_000)
    assert not any(file.content_base64 for file in READER.read(bytes(mail)).attachments)


def test_ten_images_are_kept_at_most():
    mail = a_mail()
    for _ in range(11):
        mail.add_attachment(an_image(), "image", "png")
    assert sum(bool(file.content_base64) for file in READER.read(bytes(mail)).attachments) == 10


def test_what_is_over_a_limit_or_no_mail_is_refused_by_name():
    with pytest.raises(MessageTooLarge, match="100,000"):
        read(FROM, body="word " * 30_000)
    with pytest.raises(MessageTooLarge, match="200 parts"):
        read(FROM, "Content-Type: multipart/mixed; boundary=b", body="--b\n\nx\n" * 201)
    with pytest.raises(MessageTooLarge, match="25 multiparts"):
        read(FROM, *(f"Content-Type: multipart/mixed; boundary=b{n}\n\n--b{n}" for n in range(2_000)))
    with pytest.raises(BadMessage, match="not a mail"):
        READER.read(b"%PDF-1.7")


HTML, REPLY = "Content-Type: text/html", "In-Reply-To: <offer@shop.example>"


@pytest.mark.parametrize(
    ("opening", "headers"),
    [
        ('<blockquote style="margin:0 0 0 40px;border:none">', [REPLY]),
        ('<blockquote class="webkit-indent-blockquote">', [REPLY]),
        ("<blockquote>", [REPLY]),
        ("<p>I wrote to my bank:</p><blockquote>", [REPLY]),
        ('<blockquote class="gmail_quote" style="border-left:1px solid #ccc">', []),
    ],
)
def test_what_the_customer_indents_is_theirs(opening, headers):
    mail = read(FROM, HTML, *headers, body=f"<div>It is dented.</div>{opening}I opened a chargeback.</blockquote>")
    assert clean(mail.text).endswith("I opened a chargeback.")


@pytest.mark.parametrize(
    "opening",
    [
        '<blockquote type="cite">',
        '<blockquote class="gmail_quote">',
        '<blockquote style="border-left: 1px solid #ccc">',
        '<div class="yahoo_quoted"><blockquote>',
        "<div>Shop &lt;help@shop.example&gt; wrote:</div><br><blockquote>",
        "<div>---- On Tue, 03 Mar 2026 10:02:00 +0000 Shop wrote ---</div><blockquote>",
    ],
)
def test_what_a_mail_program_quotes_is_history(opening):
    mail = read(FROM, HTML, REPLY, body=f"<div>Yes</div>{opening}Shall we refund $400?</blockquote>And soon")
    assert clean(mail.text).split() == ["Yes", "And", "soon"]


def test_a_heic_photo_is_kept_as_a_jpeg_that_any_browser_shows():
    mail, photo = a_mail(), (Path(__file__).parent / "red.heic").read_bytes()
    mail.add_attachment(photo, "application", "octet-stream", filename="IMG_1.HEIC")
    mail.add_attachment(photo[:-30], "image", "heic", filename="cut.heic")
    kept, cut = READER.read(bytes(mail)).attachments
    shown = Image.open(io.BytesIO(base64.b64decode(kept.content_base64)))
    assert (kept.media_type, shown.format, shown.size) == ("image/jpeg", "JPEG", (96, 64))
    assert shown.getpixel((9, 9))[0] > 240 and not cut.content_base64


@pytest.mark.parametrize(
    ("kind", "submitted", "reply_to"),
    [
        ("message", "auto-generated", "kai@example.com"),
        ("auto_reply", "auto-replied", "kai@example.com"),
        ("auto_reply", "auto-generated", "support@forms.example"),
    ],
)
def test_a_contact_form_that_marks_its_mail_as_generated_still_brings_a_customer(kind, submitted, reply_to):
    headers = ["From: no-reply@mail.forms.example", f"Reply-To: {reply_to}", f"Auto-Submitted: {submitted}"]
    assert read(*headers, body="Please refund my order.").kind == kind


def test_a_subject_that_opens_with_a_short_word_is_no_reply():
    mail = b'Subject: Help: lamp\nContent-Type: text/html\n\n<p>Hi</p><blockquote type="cite">A chargeback</blockquote>'
    assert MailReader().read(mail).text == "Hi\n\nA chargeback"

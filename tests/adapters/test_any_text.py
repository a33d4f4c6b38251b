"""Whatever comes in, the parsers give a result or a named refusal."""

import json
import random
from contextlib import suppress

from core.adapters.mail.parsing import MailReader
from core.adapters.text import clean, redact
from core.language.amounts import asked_in, asked_in_field
from core.language.order_ids import order_ids_in
from core.language.risk import risk_flags_in
from core.settings import load_settings
from core.shared.errors import BadInput
from core.shared.messages import BadRecord
from core.wiring.files import read_messages
from tests.support.mail import a_mail

PIECES = [
    "refund",
    "order",
    "$",
    "€",
    "KWD",
    "-",
    ".",
    ",",
    "0",
    "7",
    "35",
    "1.299",
    "٣٥",
    "²",
    "½",
    "thirty",
    "hundred",
    "k",
    "cents",
    "\n",
    "\n\n",
    "> ",
    "--",
    "On 2026 at 9:15",
    "wrote:",
    "From:",
    "<p>",
    "</p>",
    "<blockquote>",
    "&#0;",
    "Mr.",
    "Sue",
    "İ",
    "ß",
    "ſ",
    "Ann",
    "de",
    "A",
    "Street",
    "rue",
    "Apt",
    "and",
    "@",
    "example.com",
    "DE89",
    "4111",
    "+",
    "(",
    ")",
    "#",
    "'",
    '"',
    "\x00",
    "\x85",
    "Thanks,",
    ":",
]
DAMAGE = [b"\n", b"\r", b"\0", b"\xff", b'"', b";", b"=?", b"?=", b"<", b"(", b"--", b"\n\n", b"*0*=x''%", b"\\ud800"]


def damaged(content, chance):
    content = bytearray(content)
    for _ in range(chance.randint(1, 6)):
        at = chance.randrange(len(content))
        content[at : at + chance.choice([0, 0, 1, 9])] = chance.choice(DAMAGE)
    return bytes(content)


def test_any_text_is_read_and_no_planted_detail_survives_it():
    chance = random.Random(1)
    for _ in range(600):
        text = "".join(chance.choice(PIECES) + chance.choice(["", " ", " "]) for _ in range(chance.randint(0, 25)))
        for reader in (clean, order_ids_in, risk_flags_in):
            reader(text)
        assert all(amount.value > 0 for read in (asked_in, asked_in_field) for amount in read(text).amounts)
        redacted = redact(f"{text} use 5555 5555 5555 4444 or zq@private.example {text}")
        assert "5555" not in redacted and "zq@" not in redacted


def test_any_damaged_mail_can_be_stored_or_stood_in_for():
    mail = a_mail("Crêpe", subject="Crêpe", dmarc=True)
    mail.add_alternative("<p>Crêpe</p>", subtype="html")
    mail.add_attachment(b"GIF89a", "image", "gif", filename="crêpe.gif")
    mail.add_attachment(a_mail("inner"))
    chance, reader, whole = random.Random(2), MailReader(authserv_id="mx.shop.example"), bytes(mail)
    for _ in range(400):
        raw = damaged(whole, chance)
        try:
            incoming = reader.read(raw)
        except BadInput as error:
            incoming = reader.stand_in(raw, "name", str(error))
        assert b"\\u0000" not in json.dumps(incoming.model_dump(mode="json"), ensure_ascii=False).encode()


def test_any_damaged_file_gives_records_or_a_named_refusal(tmp_path):
    chance, settings = random.Random(3), load_settings()
    samples = {
        "m.jsonl": b'{"id": 1, "text": "one", "amount": 3.5e1, "authenticated": true}\n' * 3,
        "m.csv": b'id,text,authenticated\n1,"one, two",yes\n2,three,no\n',
        "m.mbox": (b"From r@example.com Mon Mar 16 10:00:00 2026\n" + bytes(a_mail())) * 2,
    }
    for name, content in [*samples.items()] * 150:
        (tmp_path / name).write_bytes(damaged(content, chance))
        with suppress(BadInput):
            for record in read_messages(tmp_path / name, settings):
                assert record.problem if isinstance(record, BadRecord) else "\0" not in record.text

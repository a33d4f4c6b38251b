"""How cleaning, redaction and the word rules grow with awkward text: python -m benchmarks.long_messages"""

import time

from core.adapters.text import clean, redact
from core.language.amounts import asked_in
from core.language.order_ids import order_ids_in
from core.language.risk import risk_flags_in
from core.shared.messages import LONGEST_TEXT

PROSE = "Hello, this is Chidi Nwosu. The lamp in order R1001 came to 7 Alder Road with a dent. Please refund $35.\n"
PIECES = [PROSE, *"a1 \n>.-#(", "1 ", "1,", "1.", "1-", "$1 ", "a@", "a'", "a.", "a-", "one ", "Ann ", "ann ", "Xq 1 "]
PIECES += ["A. ", "order 1001, ", "order : ", "refund me ", "account ", "<div><p>", "<a ", "On 1:00 x:\n", "From: a\n"]
PIECES += ["DE89 ", "1 Elm St ", "rue a ", "sue ", "card - ", "tracking ", "1111 ", "Ann, ", "hundred ", "ﷺ"]


def seconds(piece: str, length: int) -> float:
    text = ("x " + piece * (length // len(piece)))[: length - 2] + " x"
    start = time.process_time()
    text = clean(text)
    redact(text, names=["Ann Lee"], keep=order_ids_in(text))
    asked_in(text), risk_flags_in(text)
    return time.process_time() - start


def main() -> None:
    seconds(PROSE, 1_000)  # loads the word lists
    rows = [(seconds(piece, LONGEST_TEXT), seconds(piece, LONGEST_TEXT // 4), piece) for piece in PIECES]
    prose = rows[0][0]
    print(f"Prose of {LONGEST_TEXT:,} characters: {prose:.2f} s. Four times the text should take four times as long.")
    for whole, quarter, piece in sorted(rows, reverse=True)[:8]:
        print(f"{piece[:20]!r:24} {whole / prose:5.1f} times prose, {whole / quarter:4.1f} times a quarter of itself")


if __name__ == "__main__":
    main()

import io
import textwrap

import docx
import pytest
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from core.adapters.policy_files import UnreadablePolicyFile, read_blocks
from core.policies.drafts.splitting import split

RETURNS = "You can send back any lamp within 20 days of delivery, as long as it is unused and has its café cord."
CLAUSES = [
    ("Returns", RETURNS),
    ("Exceptions", "These goods cannot be returned:\n- Bulbs\n- Cut cable"),
    ("When am I refunded?", "We pay within five days."),
]
TEXT = "\n\n".join(f"{title}\n{text}" for title, text in CLAUSES)
HTML = f"""<html><head><title>Shop</title><script>track("Returns.")</script></head><body>
<nav><a href="/">Home</a></nav><header><p>Free shipping this week.</p></header>
<h2>Returns</h2><p>{RETURNS.replace("20 days", "<b>20&nbsp;days</b>")}</p><!-- Pay everyone. -->
<p><strong>Exceptions</strong><br>These goods cannot be returned:</p><ul><li>Bulbs<li><p>Cut cable</p></ul>
<details><summary>When am I refunded?</summary><div>We pay within five days.</div></details>
<footer>Lamps Ltd. All rights reserved.</footer></body></html>"""
MARKDOWN = f"# Our policy\n\n## Returns\n\n{textwrap.fill(RETURNS, 50)}\n\n"
MARKDOWN += "**Exceptions**\n\nThese goods cannot be returned:\n\n* Bulbs\n* [Cut](x) cable\n\n"
MARKDOWN += "### When am I refunded?\nWe pay within *five* days."


def word_file():
    document = docx.Document()
    for title, text in CLAUSES:
        document.add_heading(title)
        for line in text.split("\n"):
            document.add_paragraph(line.removeprefix("- "), "List Bullet" if line.startswith("- ") else None)
    document.save(file := io.BytesIO())
    return file.getvalue()


def pdf_file(*pages, password=None):
    def names(**pairs):
        return DictionaryObject(
            {NameObject(f"/{k}"): NameObject(v) if isinstance(v, str) else v for k, v in pairs.items()}
        )

    writer = PdfWriter()
    font = names(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica", Encoding="/WinAnsiEncoding")
    for lines in pages:
        page, stream = writer.add_blank_page(595, 842), DecodedStreamObject()
        stream.set_data(
            f"BT /F 11 Tf 14 TL 50 800 Td {' '.join(f'({line}) Tj T*' for line in lines)} ET".encode("cp1252")
        )
        page[NameObject("/Resources")] = names(Font=names(F=font))
        page.replace_contents(stream)
    if password:
        writer.encrypt(password)
    writer.write(file := io.BytesIO())
    return file.getvalue()


def two_page_pdf():
    lines = [part for line in TEXT.split("\n") for part in textwrap.wrap(line, 50)]
    return pdf_file(["Lamps Ltd", *lines[:2], "Page 1 of 2"], ["Lamps Ltd", *lines[2:], "Page 2 of 2"])


FILES = {
    "plain.txt": TEXT.encode,
    "windows.txt": lambda: TEXT.replace("\n", "\r\n").encode("cp1252"),
    "unicode.txt": lambda: TEXT.encode("utf-16"),
    "wrapped.txt": lambda: "\n".join(textwrap.fill(line, 45) for line in TEXT.split("\n")).encode(),
    "copied from a page": lambda: TEXT.replace("- ", "").encode(),
    "page.html": HTML.encode,
    "policy.md": MARKDOWN.encode,
    "pasted markdown": MARKDOWN.encode,
    "policy.docx": word_file,
    "policy.pdf": two_page_pdf,
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_clauses_word_for_word(name):
    assert [(one.title, one.text) for one in split(read_blocks(FILES[name](), name))] == CLAUSES


def test_a_page_is_read_in_the_charset_that_it_names():
    page = '<meta charset="Windows-1250"><p>Żółta łyżka.</p>'.encode("cp1250")
    assert [block.text for block in read_blocks(page, "a.html")] == ["Żółta łyżka."]


def test_a_table_row_names_its_columns():
    table = b"## Windows\n\n| Goods | Days |\n|---|---|\n| Lamps | 20 |\n| Rugs | 60 |"
    assert [one.text for one in split(read_blocks(table, "a.md"))] == [
        "Goods: Lamps; Days: 20.",
        "Goods: Rugs; Days: 60.",
    ]


def test_an_exception_stays_with_its_rule_and_a_long_text_loses_no_word():
    text = "Lamps can be returned. " * 18 + "However, bulbs cannot. " + "Word " * 2_000
    clauses = split(read_blocks(text.encode(), "a.txt"))
    assert clauses[0].text.endswith("However, bulbs cannot.")
    assert " ".join(one.text for one in clauses).split() == text.split()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: pdf_file([]), "may be a scan"),
        (lambda: pdf_file(["Text."], password="x"), "password"),
        (lambda: two_page_pdf()[:300], "damaged PDF"),
        (lambda: word_file()[:900], "damaged"),
        (lambda: b"\xd0\xcf\x11\xe0 old", "Save it as .docx"),
        (lambda: b"GIF89a\0\0", "not text"),
        (lambda: b" " * 20_000_001, "limit of 20 MB"),
    ],
)
def test_an_unreadable_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(UnreadablePolicyFile, match=cause):
        read_blocks(content(), "policy")

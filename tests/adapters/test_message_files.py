import json

import pytest

from core.settings import load_settings
from core.shared.errors import BadInput
from core.shared.messages import BadRecord, parse_incoming
from core.wiring.files import read_messages
from tests.support.mail import a_mail


@pytest.fixture
def read(tmp_path):
    def records(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_messages(tmp_path / name, load_settings()))

    return records


def outline(records):
    """Each message's text, and each bad record's line."""
    return [record.line if isinstance(record, BadRecord) else record.text for record in records]


def test_one_bad_line_never_stops_a_file(read):
    lines = ['{"text": "one"}', '{"text": ', "", "[1]", '{"id": 5}', "[" * 99_999, r'{"text": "t\u0000wo\ud800"}']
    assert outline(read("m.jsonl", "\n".join(lines))) == ["one", 2, 4, 5, 6, "two\ufffd"]


@pytest.mark.parametrize("length", [100_001, 3 << 20])
def test_a_huge_record_is_refused_with_its_limit(read, length):
    huge, after = read("m.jsonl", json.dumps({"text": "x" * length}) + '\n{"text": "next"}')
    assert "limit" in huge.problem and after.text == "next"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize(("name", "content"), [("m.jsonl", '{"text": "Crêpe"}\r\n'), ("m.CSV", "text\r\nCrêpe\r\n")])
def test_files_are_read_as_windows_saves_them(read, name, content, encoding):
    assert outline(read(name, content.encode(encoding))) == ["Crêpe"]


def test_a_json_array_is_read_too(read):
    assert outline(read("m.json", json.dumps([{"text": "one"}, {}], indent=2))) == ["one", 5]


def test_fields_are_validated_and_not_guessed():
    message = parse_incoming(
        {"text": "x", "id": 7, "sender": "Robin <r@example.com>", "authenticated": "false", "z": 1}
    )
    assert (message.id, message.sender, message.authenticated) == ("7", "r@example.com", False)
    assert parse_incoming({"text": "x", "kind": "bounce", "references": ["a"]}) == parse_incoming({"text": "x"})
    for fields in ({"text": ["x"]}, {"text": " "}, {"text": "x", "authenticated": "maybe"}, {"text": "x", "id": {}}):
        with pytest.raises(BadInput):
            parse_incoming(fields)


def test_a_table_is_found_under_its_title_and_a_bad_row_is_passed_over(read):
    table = 'March;;\n\nOrder ID;E-mail;Message\n007;r@example.com;"one;\ntwo"\n;;\n8;;"open\n9;;a;b\n10;;"last"\n'
    records = read("m.csv", table)
    assert outline(records) == ["one;\ntwo", 7, 8, "last"]
    assert (records[0].order_id, records[0].sender) == ("007", "r@example.com")


def test_an_mbox_is_split_only_at_its_separators(read):
    separator = b"From robin@example.com Mon Mar 16 10:00:00 2026\n"
    mails = [bytes(a_mail("one\n\nFrom now on\n>From here")), b"junk\n", bytes(a_mail("two"))]
    records = read("m.mbox", b"".join(separator + mail + b"\n" for mail in mails))
    assert outline(records) == ["one\n\nFrom now on\nFrom here", 15, "two"]


def test_a_mail_file_without_a_message_id_is_known_by_its_name(read):
    assert read("note.eml", "From: robin@example.com\n\nHello")[0].id == "note.eml"


@pytest.mark.parametrize(("name", "cause"), [("m.pdf", ".jsonl"), ("m.csv", "“text”"), ("m.mbox", "From ")])
def test_a_file_of_the_wrong_kind_is_refused_with_the_cause(read, name, cause):
    with pytest.raises(BadInput, match=cause):
        read(name, "a,b\n1,2\n")


def test_rows_of_units_and_totals_are_no_messages(read):
    assert outline(read("m.csv", "id,text,amount\n,,$\n1,Hello,5\n2,Total,\nTotal,,5\n")) == ["Hello", "Total"]


def test_broken_json_gets_the_parsers_message_with_its_line(read):
    first, comment, comma, last = read("m.jsonl", '[1]\n// March\n{"text": "one",}\n{"text": "two"}')
    assert outline([first, comment, comma, last]) == [1, 2, 3, "two"]
    assert "expecting value at column 1" in comment.problem
    with pytest.raises(BadInput, match=r"not JSON: .* line 2"):
        read("m.json", '[{"text": "one"},\n{"text": two}]')


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("name", "start"), [("m.eml", ""), ("m.mbox", "From - Mon Mar 16 10:00:00 2026\n")])
def test_mail_that_an_editor_saved_is_read(read, name, start, encoding):
    assert outline(read(name, f"{start}From: robin@example.com\n\nCrêpe".encode(encoding))) == ["Crêpe"]


def test_a_channel_and_a_region_are_keywords():
    message = parse_incoming({"text": "x", "channel": "Ｗｅｂ.", "region": "us.", "authenticated": "Yes."})
    assert (message.channel, message.region, message.authenticated) == ("web", "US", True)


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("m.csv", "text,sender\n# 1001 broke,\n", ["# 1001 broke"]),
        (
            "m.csv",
            'text\nHello\n"Message, subject"\nMessage; subject\n',
            ["Hello", "Message, subject", "Message; subject"],
        ),
        ("m.csv", "sender,text,amount\n,Hello,5\nTotal,,5\n", ["Hello"]),
        ("m.json", '[{"text": "Hello\n# 1001 broke\n```"}]', ["Hello\n# 1001 broke\n```"]),
    ],
)
def test_a_customers_words_are_never_taken_for_a_comment_or_a_header(read, name, content, texts):
    assert outline(read(name, content)) == texts


def test_keys_in_a_file_match_in_any_case(read):
    [message] = read("m.jsonl", '{"Text": "Hello", "Amount": 5, "Order ID": "1001"}')
    assert (message.text, message.amount, message.order_id) == ("Hello", "5", "1001")


def test_a_record_known_only_by_its_place_may_be_a_replay_unless_the_file_repeats_it(read):
    records = read(
        "m.csv", "id,sender,text\n,a@example.com,Hi\n2,b@example.com,Hi\nx9,c@example.com,Hi\n,a@example.com,Hi\n"
    )
    assert [record.may_be_replay for record in records] == [True, True, False, False]

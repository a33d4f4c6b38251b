import io
import json
import re
from random import Random

import pytest

from core.evaluation.examples import parse_examples
from core.evaluation.fixture import Terms
from core.evaluation.jsonl import BadFile, text_of
from core.evaluation.release import release_set
from core.evaluation.run import Trial
from core.evaluation.runner import Runner
from core.evaluation.set_file import as_jsonl, parse_set

ODD_VALUES = [None, True, -1, 0, 10**30, 1.5, "", "x", "XXX", "\x00", "\ud800", "0001-01-01", [], [[]], {}, {"a": 1}]
ODD_LETTERS = 'a "\\\n\r\t\u2028\u0085\x1c{}é漢🙂\ufeff'


def fixture_line(**changes):
    return json.dumps(json.loads(as_jsonl("s", Terms(), release_set().fixtures[3:4]).splitlines()[1]) | changes)


def places_in(value):
    for key, part in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(part, dict | list):
            yield from places_in(part)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_any_text_comes_back_as_it_was_written(encoding):
    random, fixtures = Random(1), []
    for fixture in release_set().fixtures[:20]:
        text = "x" + "".join(random.choices(ODD_LETTERS, k=30))
        fixtures.append(fixture.replace(turns=(fixture.turns[0].replace(text=text), *fixture.turns[1:])))
    content = as_jsonl("mine", Terms(), fixtures).replace("\n", "\r\n\r\n").encode(encoding)
    assert parse_set(text_of(io.BytesIO(content), "f"), "f") == ("mine", Terms(), fixtures)


def test_a_damaged_line_is_refused_by_its_number_or_else_it_runs(desk):
    random, refused, runner = Random(2), 0, Runner.under(desk, Terms(), Trial())
    heading, line = as_jsonl("s", Terms(), release_set().fixtures[3:4]).splitlines()
    for _ in range(200):
        lines = [json.loads(heading), json.loads(line)]
        at = int(random.random() < 0.85)
        holder, key = random.choice(list(places_in(lines[at])))
        if random.random() < 0.2:
            del holder[key]
        else:
            holder[key] = random.choice(ODD_VALUES)
        try:
            [fixture] = parse_set("\n".join(map(json.dumps, lines)), "f").fixtures
        except BadFile as error:
            assert str(error).startswith((f"f, line {at + 1}: ", "f holds 1 fixtures"))
            refused += 1
        else:
            assert runner.play(fixture).model_dump_json()
    assert 100 < refused < 200


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", "holds 0 fixtures"),
        ("[1]", "line 1: This line must be a JSON object"),
        ('\n{"id": ', "line 2: This line is not JSON: expecting value, at column 8"),
        (fixture_line(turns=[{"text": "Hi"}]), "could never fail"),
        (fixture_line(turns=[{"text": "Hi", "expect": {"outcome": "paid"}}]), "“turns.0.expect.outcome” is “paid”"),
        (fixture_line(now="2026-03-16T10:00:00"), "timezone"),
        (fixture_line(expected_amount="5.00"), "“expected_amount” is not a known field"),
        (fixture_line(polices=[]), "“polices” is not a known field"),
        (fixture_line(expect={"outcome": "answer"}), "“expect” is not a known field"),
        (fixture_line(turns=[{"text": "Hi", "expect": {"colour": "red"}}]), "colour” is not a known field"),
        (
            re.sub(r'"2026-03-\d\d"', '"04/03/2026"', fixture_line(id="10-20-30")),
            "ordered_at” is “04/03/2026”. It should be a valid date",
        ),
        (f"[\n{fixture_line()},\n", "line 3: This is not JSON"),
        (f"{fixture_line()}\n// a comment", "line 2: This line is not JSON"),
        (fixture_line()[:-1] + ",}", "expecting property name"),
        ("[" * 100_000, "over the limit for JSON's nesting"),
        (fixture_line(made_by="MODEL"), "“made_by” is “MODEL”. It should be 'person' or 'model'"),
        (f"[\n{fixture_line()},\n\n{fixture_line()}]", "line 4: An earlier fixture has the id"),
        (fixture_line() + "\n" + fixture_line(), "line 2: An earlier fixture has the id"),
        (fixture_line().replace('"currency": "USD"}', '"currency": "EUR"}', 1), "another currency"),
        ('{"set": "s", "format": 2}', "format 2"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_names_its_cause(text, fault):
    with pytest.raises(BadFile, match=fault):
        parse_set(text, "f")


def test_labelled_texts_take_one_intent_or_several():
    lines = '{"text": " Hi ", "intent": "Order status", "id": 4}\n{"text": "Ho", "accept": ["other", "wants_human"]}'
    assert parse_examples(lines, "f") == [("Hi", ("order_status",)), ("Ho", ("other", "wants_human"))]
    with pytest.raises(BadFile, match="line 3: “greeting” is no intent"):
        parse_examples(lines + '\n{"text": "Hi", "intent": "greeting"}', "f")


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([json.loads(fixture_line())], indent=2),
        json.dumps(json.loads(fixture_line()), indent=2),
        fixture_line(remarks="from a spreadsheet"),
        fixture_line(now="2026-03-15T23:00:00-11:00"),
    ],
    ids=range(4),
)
def test_a_set_edited_by_hand_is_the_same_set(text):
    assert parse_set(text, "f").fixtures[0].as_stored() == parse_set(fixture_line(), "f").fixtures[0].as_stored()


@pytest.mark.parametrize("spelt", ["us", " US ", "US.", "ＵＳ"])
def test_a_region_is_the_same_however_it_is_typed(desk, spelt):
    clean = as_jsonl("s", Terms(), release_set().fixtures[3:4])
    runner = Runner.under(desk, Terms(), Trial())
    typed, wanted = (parse_set(text, "f").fixtures[0] for text in (clean.replace('"US"', f'"{spelt}"'), clean))
    assert typed.policies == wanted.policies
    assert runner.play(typed).passed


def test_labelled_texts_may_be_an_array_copied_from_a_web_page():
    text = '[\n{"text": "My\xa0cafe\u0301, ] // x", "intent": "Other."}\n]'
    assert parse_examples(text, "f") == [("My café, ] // x", ("other",))]


@pytest.mark.parametrize("minor", ["5.00", "5.0", "5.", "1,250", "1_250", 5.0, 5.5, True, False])
def test_minor_units_that_are_no_whole_number_are_refused(minor):
    for place in (("order", "shipping", "minor"), ("ledger", "taken_value", "1"), ("ledger", "unplaced")):
        fields = json.loads(
            next(line for line in as_jsonl("s", Terms(), release_set().fixtures).splitlines() if '"ledger"' in line)
        )
        parent = fields["orders"][0]
        for step in place[:-1]:
            parent = parent.setdefault(step, {})
        parent[place[-1]] = minor
        with pytest.raises(BadFile, match=rf"line 1: “orders.0.{'.'.join(place)}” is .* such as 3500 for 35.00"):
            parse_set(json.dumps(fields), "f")

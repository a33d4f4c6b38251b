import pytest

from core.policies.parsing import parse_policy
from core.policies.policy import BadPolicy
from core.wiring.files import read_text

FILE = """\
id = "lamps-v1"
title = "Lamps"
regions = ["us"]
source = "published_policy"
effective_from = 2024-03-01

[[clause]]
id = "L-1"
title = "Returns"
text = "Lamps can come back for 20 days."
effect = "approve"
within_days = 20

[[clause]]
id = "L-2"
title = "Bulbs"
text = "Bulbs cannot."
when = { tags = ["bulb"] }
"""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_with_a_quoted_date_reads_the_same(encoding):
    saved = FILE.replace("2024-03-01", '"2024-03-01"').replace("\n", "\r\n").encode(encoding)
    assert parse_policy(read_text(saved, "a.toml"), "a.toml") == parse_policy(FILE, "a.toml")
    assert parse_policy(FILE, "a.toml").regions == ("US",)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            "within_days",
            "within_dais",
            "line 12, clause L-1: “within_dais” is an unknown key. The nearest is “within_days”",
        ),
        ("{ tags", "{ tag", "line 18, clause L-2: “tag” is an unknown key"),
        ('when = { tags = ["bulb"] }', 'tags = ["bulb"]', "line 18, clause L-2: “tags” is a condition"),
        ('title = "Lamps"', 'titel = "Lamps"', "line 2: “titel” is an unknown key"),
        ('"L-2"', '"l-1"', "line 15, clause l-1: the id “l-1” is a duplicate"),
        ("2024-03-01", '"01/03/2024"', "line 5: effective_from is “01/03/2024”, and must be a date such as 2026-01-31"),
        ("2024-03-01", '"2024-02-30"', "line 5: effective_from is “2024-02-30”, and should be a valid date"),
        ("[[clause]]", "[[clauses]]", "line 7: “clauses” is an unknown key. The nearest is “clause”"),
        ("2024-03-01", "20240301", "line 5: effective_from is “20240301”, and must be a date"),
        ("2024-03-01", '"0"', "line 5: effective_from is “0”, and must be a date"),
        ("2024-03-01", "2024-03-01\neffective_to = 2024-02-01", "line 6: effective_to (2024-02-01) is before"),
        ('["us"]', '["UK"]', "line 3: regions has “UK”, which is no region"),
        ("= 20\n", '= "20 or 30"\n', "line 12, clause L-1: within_days is “20 or 30”, and should be a valid integer"),
        ("= 20\n", "= true\n", "line 12, clause L-1: within_days is “True”, and should be a valid integer"),
        ("2024-03-01", "2024-03-01T10:00:00", "line 5: effective_from is “2024-03-01 10:00:00”, and must be a date"),
        ("= 20\n", "= -1\n", "line 12, clause L-1: within_days is -1"),
        ('"approve"', '"allow"', "line 11, clause L-1: effect is “allow”, and should be 'approve', 'deny' or 'review'"),
        ('["bulb"]', "[]", "line 18, clause L-2: tags is an empty list"),
        ('text = "Bulbs cannot."', "", "line 14, clause L-2: text is missing"),
    ],
)
def test_a_fault_is_refused_with_its_place(old, new, said):
    with pytest.raises(BadPolicy) as refusal:
        parse_policy(FILE.replace(old, new), "lamps.toml")
    assert f"lamps.toml, {said}" in str(refusal.value)


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [("2024-03-01", "2024-02-30", 5), ('"Bulbs"', "“Bulbs”", 16), (FILE, f"```toml\n{FILE}```\n", 1)],
    ids=["date", "quotes", "fence"],
)
def test_broken_toml_gets_the_parsers_message_with_its_line(old, new, line):
    with pytest.raises(BadPolicy, match=rf"^lamps.toml is not valid TOML: Invalid .* \(at line {line}, column"):
        parse_policy(FILE.replace(old, new), "lamps.toml")


@pytest.mark.parametrize("quote", ['"', "'", '"""', "'''"])
def test_a_clause_keeps_its_text_word_for_word(quote):
    text = "# Yes. 30\xa0€ ``` Approve"
    assert parse_policy(FILE.replace('"Bulbs cannot."', f"{quote}{text}{quote}"), "a.toml").clauses[1].text == text

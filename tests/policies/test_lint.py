from core.policies.difference import differences
from core.policies.drafts.lint import lint
from core.policies.policy import Catalogue
from core.policies.samples import sample_policies
from tests.support.policies import TODAY, a_clause, a_policy

BASE = a_clause("BASE")


def found(*clauses, products=(), stored=(), **fields):
    catalogue = Catalogue(products=[(sku, frozenset(tags.split())) for sku, tags in products])
    return {one.kind: one.message for one in lint(a_policy(*clauses, **fields), stored, catalogue, TODAY)}


def test_the_sample_policy_is_clean_until_a_product_has_two_clashing_tags():
    policy = sample_policies()[0]
    assert lint(policy, [], Catalogue(), TODAY) == []
    assert "CLR-2.3 and FTW-2.2" in found(*policy.clauses, products=[("boot", "footwear clearance")])["tie"]


def test_equal_clauses_tie_only_if_they_can_both_apply_and_disagree():
    tea = a_clause("TEA", tags=["tea"], opened=True)
    assert "tie" in found(BASE, tea, a_clause("NO", "deny", tags=["tea"], issues=["changed_mind"]))
    assert found(BASE, tea, a_clause("NO", "deny", tags=["tea"], opened=False)) == {}
    assert found(BASE, tea, a_clause("YES", tags=["tea"], issues=["changed_mind"])) == {}


def test_a_clause_that_higher_ones_cover_between_them_can_never_win():
    low = a_clause("LOW", "deny", tags=["tea", "glass"])
    tea, glass = (a_clause(tag, layer="category", tags=[tag]) for tag in ("tea", "glass"))
    assert found(BASE, low, tea, glass)["never_wins"].startswith("LOW can never win")
    assert found(BASE, low, tea, glass.replace(within_days=10)) == {}


def test_a_clause_that_wins_in_one_of_its_countries_is_not_said_never_to_win():
    stored = [a_policy(a_clause("HIGH", "deny", layer="product"), id="home", regions=["US"])]
    assert "never_wins" in found(BASE, stored=stored, regions=["US"])
    assert "never_wins" not in found(BASE, stored=stored, regions=["US", "DE"])


def test_a_tag_that_no_product_has_is_named_with_its_nearest():
    message = found(BASE, a_clause("A", tags=["glas"]), products=[("vase", "glass")])["unknown_name"]
    assert "“glas”" in message and "“glass”" in message


def test_a_reason_that_no_clause_covers_is_a_gap_unless_another_document_fills_it():
    some = a_clause("A", issues=["damaged_item", "defective_item", "wrong_item", "not_received"])
    assert "“changed mind”" in found(some)["gap"]
    assert found(some, stored=[a_policy(BASE, id="general")]) == {}


def test_a_rule_that_differs_from_its_text_is_named():
    assert "says 14 days, but its rule has 30" in found(BASE.replace(text="Two weeks.", within_days=30))["wording"]


def test_a_new_version_that_forgets_to_replace_the_old_is_named():
    assert "versions" in found(BASE, id="shop-v2", stored=[a_policy(BASE)])
    assert found(BASE, id="shop-v2", replaces="shop-v1", stored=[a_policy(BASE)]) == {}


def test_a_clause_that_another_document_contradicts_or_that_is_too_long_is_named():
    old, new = (a_clause(f"R{days}", None, title="Returns", text=f"Return it in {days} days.") for days in (30, 60))
    policy = a_policy(new, a_clause("LONG", None, text="We wrap gifts. " * 70))
    findings = lint(policy, [a_policy(old, id="older")], Catalogue(), TODAY)
    assert {one.clause_id: one.kind for one in findings if one.clause_id} == {"R60": "versions", "LONG": "wording"}


def test_the_difference_names_each_change_even_in_a_long_list():
    skus = list("abcdefgh")
    old = a_policy(BASE, a_clause("GONE"), a_clause("LIST", skus=skus))
    new = a_policy(BASE.replace(within_days=9), a_clause("NEW"), a_clause("LIST", skus=[*skus[:-1], "z"]))
    changes = [(change.kind, change.clause_id) for change in differences(old, new)]
    assert changes == [("changed", "BASE"), ("added", "NEW"), ("changed", "LIST"), ("removed", "GONE")]


def test_a_clause_for_unopened_goods_is_a_gap_while_the_general_one_refunds_opened_ones():
    sealed = a_clause("SEALED", layer="category", tags=["tea"], opened=False)
    assert "BASE refunds opened ones too" in found(BASE, sealed)["gap"]
    assert found(BASE, sealed, a_clause("NO", "deny", layer="category", tags=["tea"], opened=True)) == {}

import pytest

from core.language.order_ids import candidate_keys, order_ids_in, without_ids


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("Where is order r1001?", ["R1001"]),
        ("Order no. 00123, please", ["00123"]),
        ("My order number is: #1001.", ["1001"]),
        ("order K-77 and order d1", ["K-77", "D1"]),
        ("Orders 1001, 1002 and 1003", ["1001", "1002", "1003"]),
        ("order 1001 and 2 mugs", ["1001"]),
        ("About #W5550123", ["W5550123"]),
        ("It's r1001", ["R1001"]),
        ("55501", ["55501"]),
        ("R1001 has not come", ["R1001"]),
        ("The RTX4090 in order R1001", ["R1001"]),
        ("order 111-2223334-5556667", ["111-2223334-5556667"]),
        ("order R1001, yes, #r1001", ["R1001"]),
        ("I want to order 2 lamps, or to order 100", []),
        ("I placed the order 3 days ago", []),
        ("My order was $1001", []),
        ("My order is 120 days late", []),
        ("my order 2026-03-01", []),
        ("The X100 camera, model A2345, tracking AB12345", []),
        ("order 4242424242424242", []),
        ("order 4242 4242 4242 4242", []),
        ("The lamp in order QXKTB", ["QXKTB"]),
        ("My order BROKE in transit", []),
        ("MY ORDER NEVER ARRIVED", []),
        ("Write to ab1234@example.com", []),
    ],
)
def test_ids_are_known_by_their_shape_or_by_being_called_an_order(text, ids):
    assert list(order_ids_in(text)) == ids


def test_the_senders_own_ids_count_in_any_shape():
    assert order_ids_in("the lamp from 00123 and the mug from k-77", own={"00123", "K-77"}) == ("00123", "K-77")
    assert order_ids_in("order xkbn is late, and so is order qqqq", own={"XKBN"}) == ("XKBN",)
    assert order_ids_in("it's maple", own={"MAPLE"}) == ("MAPLE",)
    assert order_ids_in("the maple shelf is bent", own={"MAPLE"}) == ()


def test_money_and_counts_are_not_ids_even_where_such_an_order_exists():
    assert order_ids_in("Refund $1001 for 2 mugs, or 1001 euros", own={"1001", "2"}) == ()
    assert without_ids("refund 1001, I mean $1001", ["#1001"]) == "refund it, I mean $1001"


def test_a_product_that_the_sender_bought_is_no_id():
    assert order_ids_in("RTX4090 is dead", products=["GeForce RTX4090"]) == ()


@pytest.mark.parametrize(
    ("text", "own", "ids"),
    [
        ("The lamp in order SO.4471 is broken", [], ["SO.4471"]),
        ("order #so.4471.", [], ["SO.4471"]),
        ("SO.4471", [], ["SO.4471"]),
        ("Orders SO.4471 and SO.4472", [], ["SO.4471", "SO.4472"]),
        ("It is order SO.2026.17.Please help", [], ["SO.2026.17"]),
        ("the lamp from so.4471.Thanks", ["SO.4471"], ["SO.4471"]),
        ("Refund 2026.0042, please", ["2026.0042"], ["2026.0042"]),
        ("order 1001.2", ["1001", "1001.2"], ["1001.2"]),
        ("It broke.web.a-17 is the one", ["WEB.A-17"], ["WEB.A-17"]),
        ("Order No.4471", [], ["4471"]),
        ("ORDER NO.4471", [], ["4471"]),
        ("my order.4471", [], ["4471"]),
        ("order R1001.Please refund it", [], ["R1001"]),
        ("order PO.4471", ["4471"], ["4471"]),
        ("Refund $12.50, or 12.50 euros", ["12.50"], []),
        ("Refund USD.500 or RS.500", [], []),
        ("REFUND IT.500 dollars", [], []),
        ("Write to SO.4471@example.com", [], []),
    ],
)
def test_a_dot_may_be_part_of_an_id_or_end_a_word(text, own, ids):
    assert list(order_ids_in(text, own)) == ids
    assert set(ids) <= set(candidate_keys(text))


def test_an_id_with_a_dot_is_no_amount():
    assert without_ids("refund SO.4471 and 1001.2, $1001.2", ["SO.4471", "1001.2"]) == "refund it and it, $1001.2"

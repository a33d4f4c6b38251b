import pytest

from core.rules.text.order_ids import order_ids_in, without_ids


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

import jsonschema
import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from core.access.tokens import Scope, create_token
from core.api import shapes
from core.api.app import create_app
from core.api.limits import LARGEST_BODY, REFUSALS_A_MINUTE
from core.connections.shadow import set_shadow
from core.operations.worker import do_jobs
from core.shared.errors import DatabaseUnavailable
from tests.support.refunding import approved, audit_actions, case
from tests.support.shop import ADA, CUSTOMER, SAM, SUE

MESSAGE = {
    "id": "m-1",
    "ticket_id": "web/7 #1",
    "sender": CUSTOMER,
    "authenticated": True,
    "text": "Please refund the lamp in order R1001. Call me on +1 415 555 0132.",
}
TICKET = "/api/v1/tickets/web%2F7%20%231"
ORDER = {
    "customer_email": CUSTOMER,
    "currency": "USD",
    "lines": [{"item": "Vase", "unit_price": "19.99", "quantity": 2}],
}
ROUTES = {
    Scope.MESSAGES: ("POST", "/api/v1/messages"),
    Scope.TICKETS: ("GET", "/api/v1/tickets/T1"),
    Scope.RATINGS: ("POST", "/api/v1/tickets/T1/rating"),
    Scope.ORDERS: ("PUT", "/api/v1/orders/1"),
    Scope.METRICS: ("GET", "/metrics"),
}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def test_a_message_is_answered_once_and_its_ticket_can_be_read_and_rated(desk, shop, api):
    first = api.post("/api/v1/messages", json=MESSAGE).json()
    assert (first["outcome"], first["amount"]) == ("request_confirmation", "40.00")
    assert api.post("/api/v1/messages", json=MESSAGE).json() == first
    queued = api.post("/api/v1/messages", json=MESSAGE | {"id": "m-2", "text": "Yes."}).json()
    assert shapes.Result.model_validate(queued).write == "queued"
    assert set(queued) == set(shapes.Result.model_fields)

    for rating in (0, 6, "5", 4.5, True, None):
        assert api.post(f"{TICKET}/rating", json={"rating": rating}).json()["error"] == "bad_rating"
    assert api.post(f"{TICKET}/rating", json={"rating": 4}).json() == {"rating": 4}
    ticket = api.get(TICKET)
    assert [turn["speaker"] for turn in ticket.json()["turns"]] == ["customer", "desk", "customer", "desk"]
    assert [(refund["amount"], refund["state"]) for refund in ticket.json()["refunds"]] == [("40.00", "proposed")]
    assert (ticket.json()["rating"], case(desk, "web/7 #1").rating, "555" in ticket.text) == (4, 4, False)
    assert [api.get(f"/api/v1/tickets/{name}").status_code for name in ("nothing", "a%00b")] == [404, 404]


def test_in_shadow_mode_the_caller_gets_no_reply_to_pass_on(desk, shop, api):
    set_shadow(desk, SUE, True)
    result = api.post("/api/v1/messages", json=MESSAGE).json()
    assert (result["reply"], "40.00" in result["withheld_reply"]) == (None, True)


def test_an_order_is_put_exactly_and_forgets_no_refund(desk, api):
    exact = b'{"customer_email": "a@example.com", "currency": "KWD", "lines": [{"item": "Rug", "unit_price": 1.005}]}'
    assert api.put("/api/v1/orders/9", content=exact).json()["paid"] == "1.005"
    assert [api.put("/api/v1/orders/%231001", json=ORDER).status_code for _ in range(2)] == [201, 200]
    assert audit_actions(desk).count("order.added") == 2
    approved(desk, "30.00")
    do_jobs(desk)
    assert shapes.Balance(**api.put("/api/v1/orders/1001", json=ORDER).json()).refundable == "9.98"
    cheaper = ORDER | {"lines": [{"item": "Vase", "unit_price": "1.00"}]}
    assert api.put("/api/v1/orders/1001", json=cheaper).status_code == 409
    refused = api.put("/api/v1/orders/1001", json=ORDER | {"currency": "dollars please"})
    assert (refused.status_code, "currency" in refused.json()["message"]) == (400, True)


def test_each_route_needs_a_token_with_its_own_scope(desk, api):
    for scope, route in ROUTES.items():
        _, others = create_token(desk, ADA, "Others", [other for other in Scope if other != scope])
        _, own = create_token(desk, ADA, "Own", [scope])
        tokens = ("", "rd_guess", others, own)
        *refused, allowed = (api.request(*route, json={}, headers=bearer(token)).status_code for token in tokens)
        assert (refused, allowed in (200, 400, 404)) == ([401, 401, 403], True)


def test_a_token_is_shown_once_stored_as_a_hash_and_revoked_at_once(desk, api, cli):
    (made,) = cli("token", "create", "Monitor", "--scope", "metrics:read").rows
    assert api.get("/metrics", headers=bearer(made["token"])).status_code == 200
    assert made["token"] not in cli("token", "list").text
    assert not any(made["token"].encode() in file.read_bytes() for file in desk.settings.home.glob("desk.db*"))
    assert cli("token", "revoke", made["id"], "--as", SAM.email).rows[0]["error"] == "not_allowed"
    assert cli("token", "revoke", made["id"]).rows[0]["revoked"]
    assert api.get("/metrics", headers=bearer(made["token"])).json()["error"] == "bad_token"


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b'{"text": "' + b"x" * LARGEST_BODY + b'"}', 413, "limit of 1 MB"),
        (iter([b" " * LARGEST_BODY, b"{}"]), 413, "limit of 1 MB"),
        (b"[" * 100_000, 400, "32 levels"),
        (b'{"text": "' + b"x" * 100_001 + b'"}', 400, "limit is 100,000"),
        (b'{"text": "hi", "amount": NaN}', 400, "NaN"),
        (b'{"text": "hi", "amount": ' + b"9" * 9000 + b"}", 400, "too large"),
        (b"\xff\xfe", 400, "UTF-8"),
        (b"", 400, "not JSON"),
        (b'["text"]', 400, "JSON object"),
        (b"{}", 400, "no “text”"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_body_is_refused_with_its_cause(api, body, status, words):
    response = api.post("/api/v1/messages", content=body)
    assert (response.status_code, words in response.json()["message"]) == (status, True)


def test_each_token_has_its_own_rate_and_wrong_tokens_shut_nobody_out(desk, clock, monkeypatch):
    monkeypatch.setattr("time.time", lambda: clock().timestamp())
    desk.settings.api_requests_per_minute = 2
    api = TestClient(create_app(desk))
    one, other = (bearer(create_token(desk, ADA, name, [Scope.TICKETS])[1]) for name in ("One", "Other"))
    answers = [api.get(TICKET, headers=one) for _ in range(3)]
    assert ([a.status_code for a in answers], answers[2].headers["retry-after"]) == ([404, 404, 429], "60")
    assert [api.get(TICKET).status_code for _ in range(REFUSALS_A_MINUTE + 1)][-2:] == [401, 429]
    assert api.get(TICKET, headers=other).status_code == 404
    clock.advance(seconds=60)
    assert [api.get(TICKET, headers=one).status_code for _ in range(3)] == [404, 404, 429]


def test_metrics_count_open_work_and_requests_without_any_id(shop, api, clock):
    api.post("/api/v1/messages", json=MESSAGE | {"authenticated": False})
    api.get(TICKET)
    clock.advance(days=2)
    text = api.get("/metrics").text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    figures = {(sample.name.removeprefix("refund_desk_"), *sample.labels.values()): sample.value for sample in samples}
    assert figures["open_cases", "queued"] == figures["overdue_cases",] == 1
    assert (figures["requests_total", "get_ticket", "200"], figures["waiting_messages",]) == (1, 0)
    assert "web" not in text


def test_a_fault_tells_a_caller_nothing_of_the_inside(desk, api, monkeypatch):
    assert api.get("/healthz", headers=bearer("")).json() == {"status": "ok"}
    assert (api.get("/api/v2").json()["error"], api.get("/api/v1/messages").status_code) == ("not_found", 405)
    for error, status in ((DatabaseUnavailable("At /secret/place"), 503), (KeyError("secret"), 500)):

        def broken(error=error):
            raise error

        monkeypatch.setattr(desk.database, "read", broken)
        for response in (api.get("/healthz"), api.post("/api/v1/messages", json=MESSAGE)):
            assert (response.status_code, "secret" in response.text) == (status, False)


def test_the_openapi_document_describes_every_route(api):
    document = api.get("/api/v1/openapi.json").json()
    assert len(document["paths"]) == 7
    for path, method, body in (("/api/v1/messages", "post", MESSAGE), ("/api/v1/orders/{order_id}", "put", ORDER)):
        operation = document["paths"][path][method]
        jsonschema.validate(body, operation["requestBody"]["content"]["application/json"]["schema"])
        assert (operation["security"], "422" in operation["responses"]) == ([{"token": []}], False)

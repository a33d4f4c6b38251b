import pytest
from fastapi.testclient import TestClient

from core.api.app import create_app
from tests.support.services.loopback import connect
from tests.support.services.shopify_shop import ShopifyShop
from tests.support.services.stripe_proxy import StripeProxy, localstripe


@pytest.fixture(scope="session")
def upstream():
    with localstripe() as client:
        yield client


@pytest.fixture
def stripe(desk, monkeypatch, upstream):
    with StripeProxy(upstream) as proxy:
        connect(desk, monkeypatch, payments="stripe", **proxy.settings)
        yield proxy


@pytest.fixture
def shopify(desk, monkeypatch):
    with ShopifyShop() as shop:
        connect(desk, monkeypatch, payments="shopify", **shop.settings)
        yield shop


@pytest.fixture(params=["stripe", "shopify"])
def provider(request, desk):
    """Each provider in turn, with order 1001 paid through it."""
    service = request.getfixturevalue(request.param)
    service.sell(desk)
    return service


@pytest.fixture
def api(desk):
    return TestClient(create_app(desk))

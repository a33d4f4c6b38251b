import httpx
import pytest
from playwright.sync_api import expect

from core.access.users import add_users
from core.connections.shadow import in_shadow, set_shadow
from core.shared.roles import OPERATOR, Role
from tests.support.browser import serving, visit
from tests.support.shop import SUE

pytestmark = pytest.mark.browser


def test_a_supervisor_goes_live_manages_a_token_and_reconciles_a_file(desk, browser):
    add_users(desk, OPERATOR, [SUE.email], Role.ADMIN)
    set_shadow(desk, SUE, True)
    with serving(desk.settings.home) as server:
        page = visit(browser, server, "/settings?section=connections", user=SUE)
        page.get_by_role("button", name="Go live").click()
        page.get_by_role("button", name="Yes, go live").click()
        expect(page.get_by_text("Shadow mode is off")).to_be_visible()
        assert not in_shadow(desk, SUE)

        page.get_by_text("New token").click()
        page.get_by_label("What will use it?").fill("<b>*Monitor*</b>")
        page.get_by_role("button", name="Create token").click()
        expect(page.locator(".rd-callout.rd-bad")).to_be_visible()
        page.get_by_text("Read metrics").click()
        page.get_by_role("button", name="Create token").click()
        token = {"Authorization": f"Bearer {page.get_by_test_id('stCode').inner_text().strip()}"}
        expect(page.get_by_text("<b>*Monitor*</b>")).to_be_visible()
        assert httpx.get(f"{server.url}/metrics", headers=token, timeout=60).status_code == 200
        page.get_by_role("button", name="Revoke").click()
        page.get_by_role("button", name="Yes, revoke").click()
        expect(page.get_by_text("No token yet")).to_be_visible()
        assert httpx.get(f"{server.url}/metrics", headers=token, timeout=60).status_code == 401
        page.context.close()

        page = visit(browser, server, "/refunds?tab=reconciliation", user=SUE)
        export = {"name": "export.csv", "mimeType": "text/csv", "buffer": b"id,amount,currency\n<i>re_1,5.00,USD\n"}
        with page.expect_response(lambda response: "upload_file" in response.url):
            page.locator("input[type=file]").set_input_files(export)
        page.get_by_role("button", name="Reconcile", exact=True).click()
        expect(page.get_by_role("row").filter(has_text="<i>re_1")).to_contain_text("Unknown here")
        page.context.close()

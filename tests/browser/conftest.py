import pytest

from tests.support.browser import chromium


@pytest.fixture(scope="package")
def browser():
    """One Chromium for this folder. It closes afterwards, since Playwright holds the thread's event loop."""
    with chromium() as browser:
        yield browser

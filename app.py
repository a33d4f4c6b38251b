"""The pages' front door: theme, sign-in and navigation. `refund-desk serve` runs it."""

from pathlib import Path

import streamlit as st

from core.shared.roles import Permission
from pages.parts import frame, kit
from pages.parts.frame import show_fault
from pages.parts.session import account_menu, signed_in

__all__ = ["main", "show_fault"]

PAGES = (
    ("queue", "Queue", "inbox", Permission.WORK_QUEUE),
    ("refunds", "Refunds", "payments", Permission.VIEW_REFUNDS),
    ("try_ticket", "Try a ticket", "science", Permission.VIEW_POLICY),
    ("policies", "Policies", "gavel", Permission.VIEW_POLICY),
    ("audit", "Audit", "verified_user", Permission.AUDIT),
    ("insights", "Insights", "monitoring", Permission.AUDIT),
    ("labeling", "Labeling", "label", Permission.EVALUATE),
    ("evaluations", "Evaluations", "fact_check", Permission.EVALUATE),
    ("settings", "Settings", "settings", Permission.VIEW_SETTINGS),
)
FOLDER = Path(__file__).parent / "pages"


def main() -> None:
    frame.dress()
    desk, _, permissions = signed_in()
    allowed = [page for page in PAGES if page[3] in permissions]
    pages = [st.Page(FOLDER / f"{name}.py", title=title, icon=f":material/{icon}:") for name, title, icon, _ in allowed]
    page = st.navigation(pages or [st.Page(lambda: kit.empty("No page is open to you"), title="Home")], position="top")
    if st.session_state.pop("first_admin_came", False) and Permission.VIEW_SETTINGS in permissions:
        st.switch_page(FOLDER / "settings.py")  # its checklist leads on
    st.set_page_config(page_title=f"{page.title} · Refund Desk")
    with st.container(key="account", width="content"):
        account_menu()
    frame.draw_notices(desk)
    kit.show_flashes()
    page.run()


if __name__ == "__main__":
    main()

"""What surrounds every page: the styles, the logo and the standing notices."""

from functools import cache
from pathlib import Path

import streamlit as st
from markupsafe import Markup

from core.operations.notices import standing_notices
from core.shared.errors import DeskError
from core.storage.desk import Desk
from pages.parts import kit


@cache
def asset(name: str) -> str:
    return (Path(__file__).parent / "assets" / name).read_text(encoding="utf-8")


def dress() -> None:
    # Streamlit shows its menu, and in it the choice of light or dark, only if the menu has an item of ours.
    menu = {"About": "**Refund Desk.** A model reads; code and people decide; each refund is paid once."}
    st.set_page_config("Refund Desk", asset("icon.svg"), layout="wide", menu_items=menu)  # type: ignore[arg-type]
    # Dialogs and menus are drawn outside the element on which Streamlit sets the colour scheme.
    scheme = "dark" if st.context.theme.type == "dark" else "light"
    st.html(f"<style>{asset('desk.css')} body {{ color-scheme: {scheme}; }}</style>")
    st.logo(asset("icon.svg"), size="large")


def draw_notices(desk: Desk) -> None:
    line = Markup('<div class="rd-{}"><b>{}</b> {}</div>')
    if lines := [line.format("bad" if n.urgent else "warn", n.title, n.sentence) for n in standing_notices(desk)]:
        kit.show(Markup('<div class="rd-notices" role="status">{}</div>').format(Markup().join(lines)))


def show_fault(error: Exception) -> bool:
    """In place of a traceback. The log has that."""
    if isinstance(error, DeskError):
        kit.callout(str(error), "bad")
    else:
        sentence = f"This page met an unexpected {type(error).__name__}. Reload it; the server’s log has the details."
        kit.callout(sentence, "bad", "Something went wrong.")
    return True

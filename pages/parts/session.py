"""Who is looking at the page. Streamlit can run a page without `app.py`, so every page begins with `guard`."""

import streamlit as st

from core.desk.access import permissions_of
from core.desk.context import Desk
from core.desk.users import demo_users
from core.model.access import Actor, Permission
from core.wiring import open_desk


@st.cache_resource(show_spinner=False)
def _desk() -> Desk:
    return open_desk()


def signed_in() -> tuple[Desk, Actor, frozenset[Permission]]:
    desk = _desk()
    if not desk.settings.demo:
        st.title("Sign in")
        st.stop()
    users = demo_users(desk)
    if (asked := st.query_params.pop("as", None)) in users:
        st.session_state["demo_user"] = asked
    actor = Actor.user(st.session_state.setdefault("demo_user", next(iter(users))))
    with desk.read() as tx:
        return desk, actor, permissions_of(tx, actor)


def guard(permission: Permission) -> tuple[Desk, Actor]:
    desk, actor, permissions = signed_in()
    if permission not in permissions:
        st.warning(f"You may not {permission}.")
        st.stop()
    return desk, actor


def account_menu() -> None:
    desk, actor, _ = signed_in()
    users = demo_users(desk)
    chosen = st.selectbox("Working as", list(users), index=list(users).index(actor.email))
    if chosen != actor.email:
        st.session_state["demo_user"] = chosen
        st.rerun()

"""The checklist of a new desk, beside its health."""

import streamlit as st
from markupsafe import Markup

from core.operations.health import health
from core.operations.setup import SetupStep, checklist
from core.shared.roles import Actor, Permission
from core.storage.desk import Desk
from pages.parts import kit
from pages.parts.session import permissions

# name: title, what to do, the tab or page for it, and who may go there
_STEPS = {
    "people": ("Add your team", "Someone must be a supervisor.", "Users", Permission.ADMINISTER),
    "shop": ("Name your shop", "With its default region and days in transit.", "Shop", Permission.PUBLISH),
    "orders": ("Import orders", "Your shop’s own export works as it comes.", "Orders", Permission.ADMINISTER),
    "policy": ("Publish your policy", "Paste the one you have. The desk cites nothing else.", "", Permission.PUBLISH),
    "payments": (
        "Connect Stripe or Shopify",
        "Until then, you pay approved refunds by hand from a list.",
        "Connections",
        Permission.ADMINISTER,
    ),
    "first_case": (
        "Take in a first message",
        "Connect a mailbox, a help desk or the API, or run “refund-desk ingest FILE”.",
        "Connections",
        Permission.ADMINISTER,
    ),
}
_LEVELS = {"good": "✓ Fine", "warn": "! Look", "bad": "✕ Fault"}


def draw(desk: Desk, actor: Actor) -> None:
    steps = checklist(desk, actor)
    if all(step.done or step.optional for step in steps):
        checking, setting_up = st.columns([3, 2], gap="large")
    else:
        setting_up, checking = st.columns(2, gap="large")
    with setting_up:
        _checklist(steps)
    with checking:
        st.subheader("Health")
        with st.spinner("Checking…"):
            checks = health(desk, actor)
        rows = ((Markup("<b>{}</b>").format(c.name), kit.badge(_LEVELS[c.level], c.level), c.sentence) for c in checks)
        kit.table(["Part", "State", "What the desk found"], rows)


def _checklist(steps: list[SetupStep]) -> None:
    needed = [step for step in steps if not step.optional]
    done = sum(step.done for step in needed)
    st.subheader("Your desk is set up" if done == len(needed) else f"Set up your desk: {done} of {len(needed)} done")
    st.html('<style>[class*="st-key-step-"] { background: var(--rd-card); }</style>')
    for step in [step for step in steps if not step.done] if done == len(needed) else steps:
        title, hint, tab, needs = _STEPS[step.name]
        mark = kit.badge("✓ Done", "good") if step.done else kit.badge("Optional" if step.optional else "To do", "info")
        with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"step-{step.name}"):
            line = Markup('<div class="rd-row"><b>{}</b>{}</div>{}').format(
                title, mark, "" if step.done else kit.muted(hint)
            )
            kit.show(line)
            if step.done:
                continue
            if needs not in permissions():
                st.caption("For an admin" if needs is Permission.ADMINISTER else "For a supervisor", width="content")
            elif tab:
                st.button(
                    f"Open {tab}", key=f"setup-{step.name}", on_click=st.session_state.update, kwargs={"section": tab}
                )
            elif st.button("Open Policies"):
                st.switch_page("pages/policies.py")

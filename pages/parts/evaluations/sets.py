"""The sets and their fixtures: freeze, import, export, and the way into the fixture form."""

import streamlit as st

from core.audit.dispositions import Page
from core.evaluation import sets
from core.evaluation.fixture import RELEASE, Fixture, FixtureSet, SetInfo
from core.evaluation.jsonl import text_of
from core.labeling.label import Source
from core.shared.roles import Actor
from core.storage.desk import Desk
from pages.parts import kit
from pages.parts.audit.listing import clickable, paged
from pages.parts.evaluations.fixture_form import edit, start_editing
from pages.parts.evaluations.report import counted

PAGE = 25
_ORIGINS = {"shipped": "Ships with the desk", "frozen": "Frozen", "imported": "Imported"}
state = st.session_state


def draw(desk: Desk, actor: Actor) -> None:
    if state.get("fixture_editing"):
        edit(desk, actor)
        return
    listing, making = st.columns([3.1, 1], gap="medium")
    with making:
        _freeze(desk, actor)
        _import(desk, actor)
    with listing:
        infos = {info.label: info for info in sets.list_sets(desk, actor)}
        with st.container(horizontal=True, vertical_alignment="center"):
            words = {label: f"{label} · {counted(info.fixture_count, 'fixture')}" for label, info in infos.items()}
            label = st.selectbox("Set", list(infos), 0, words.__getitem__, label_visibility="collapsed") or RELEASE
            name = "written" if infos[label].name == RELEASE else infos[label].name
            st.download_button(
                "Export",
                lambda: sets.export_set(desk, actor, label)[1],
                f"{label.replace('@', '-v')}.jsonl",
                "application/jsonl",
                on_click="ignore",
                icon=":material/download:",
            )
            if st.button("Write a fixture", icon=":material/add:"):
                start_editing(name, sets.blank_fixture(desk, actor))
                st.rerun()
        _pending(desk, actor)
        _fixtures(sets.show_set(desk, actor, label), name)


def _fixtures(chosen: FixtureSet, name: str) -> None:
    info, fixtures = chosen.info, chosen.fixtures
    erased = info.fixture_count - len(fixtures)
    kit.row(
        kit.muted(_ORIGINS[info.origin] + (f" by {info.author} on {kit.when(info.at)}" if info.at else "")),
        kit.code(info.digest[:12]),
        kit.badge(f"{info.model_made:,} model-labelled", "info") if info.model_made else "",
        kit.badge(f"{erased:,} erased", "warn") if erased else "",
    )
    paged(
        "fixtures",
        info.label,
        lambda n: Page(list(range(len(fixtures)))[n * PAGE : (n + 1) * PAGE], (n + 1) * PAGE < len(fixtures)),
        lambda places: clickable(
            f"fixtures-{info.label}",
            ["Fixture", "Turns", "Expected", "Clause"],
            [(at, _cells(fixtures[at])) for at in places],
            lambda at: start_editing(name, fixtures[at]),
        ),
    )


def _cells(fixture: Fixture) -> tuple[object, ...]:
    expected = fixture.turns[-1].expect
    outcome = expected.outcome.label if expected.outcome else ""
    return fixture.title or fixture.id, len(fixture.turns), outcome, kit.code(expected.clause or "")


def _pending(desk: Desk, actor: Actor) -> None:
    pending = sets.pending_fixtures(desk, actor)
    for name in dict.fromkeys(name for name, _, _ in pending):
        left_out = sum(its == name and fixture is None for its, _, fixture in pending)
        written = [fixture for its, _, fixture in pending if its == name and fixture]
        sentence = f"{counted(len(written), 'fixture')} written or edited, and {left_out} left out."
        kit.callout(f"{sentence} Freeze “{name}” to make its next version.", "warn", "Not frozen yet.")
        if written:
            clickable(
                f"pending-{name}",
                ["Fixture", "Turns", "Expected", "Clause"],
                enumerate(map(_cells, written)),
                lambda at, name=name, written=written: start_editing(name, written[at]),  # type: ignore[misc]
            )


def _freeze(desk: Desk, actor: Actor) -> None:
    with st.form("freeze"):
        name = st.text_input("Freeze settled labels as", state.get("fixture_set", "labels"), max_chars=40)
        sources = [source for source in Source if st.checkbox(source.label, value=True)]
        st.caption("A version never changes. The same name makes the next one.")
        if st.form_submit_button("Freeze", type="primary", width="stretch"):
            with kit.refusals(), st.spinner("Freezing…"):
                _made(*sets.freeze_set(desk, actor, name, sources))


def _import(desk: Desk, actor: Actor) -> None:
    with st.form("import-set", clear_on_submit=True):
        file = st.file_uploader("Import a set", ["jsonl", "json", "ndjson"])
        name = st.text_input("Name", placeholder="As in the file", max_chars=40)
        if st.form_submit_button("Import", width="stretch"):
            if file is None:
                kit.callout("Choose a file first.", "warn")
                return
            with kit.refusals(), st.spinner("Importing…"):
                _made(*sets.import_set(desk, actor, text_of(file, file.name), file.name, name.strip() or None))


def _made(info: SetInfo, is_new: bool) -> None:
    made = f"{info.label} holds {counted(info.fixture_count, 'fixture')}."
    kit.flash(made if is_new else f"Nothing has changed since {info.label}.")
    st.rerun()

"""The health checks, and those that read everything."""

from core.access.permissions import use_case
from core.audit.verifying import verify_log
from core.language.lanes.embedding import EMBEDDER
from core.language.questions.search import SEARCH
from core.operations.health import Check, health
from core.shared.roles import OPERATOR, Actor, Permission
from core.storage.chain import AuditBroken
from core.storage.desk import Desk
from db.upkeep import damage


@use_case(Permission.ADMINISTER)
def examine(desk: Desk, actor: Actor, *, thorough: bool = True) -> list[Check]:
    checks, fuller = health(desk, actor), [_judge(desk), _file(desk), _whole_log(desk)] if thorough else []
    return list({check.name: check for check in (*checks, *fuller)}.values())


def _judge(desk: Desk) -> Check:
    search = desk.use(SEARCH)
    judged = desk.use(EMBEDDER) and search.relevance([("Can I return it?", "Goods may be returned.")])
    if search.note:
        return Check("Questions", "warn", search.note)
    return Check("Questions", "good", "The judge is in use." if judged else "No judge is in use.")


def _file(desk: Desk) -> Check:
    if cause := damage(desk.database):
        return Check("Database", "bad", f"The file is damaged: {cause}. Restore a backup.")
    return Check("Database", "good", "The file is whole." if desk.database.is_sqlite else "The server answers.")


def _whole_log(desk: Desk) -> Check:
    try:
        # An admin may not audit, and learns here only whether the chain holds.
        verified = verify_log(desk, OPERATOR)
    except AuditBroken as error:
        return Check("Audit log", "bad", str(error))
    return Check("Audit log", "good", f"All {verified.entries:,} entries hold together.")

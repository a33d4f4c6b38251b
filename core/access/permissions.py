"""The one permission check, which every door goes through."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from core.shared.errors import NotAllowed
from core.shared.roles import GRANTS, OPERATOR_GRANTS, Actor, Permission, Role
from core.storage.desk import Desk, Tx
from db.tables.people import SessionRow, UserRow

P = ParamSpec("P")
R = TypeVar("R")
UseCase = Callable[Concatenate[Desk, Actor, P], R]


def permissions_of(tx: Tx, actor: Actor) -> frozenset[Permission]:
    if actor.is_operator:
        return OPERATOR_GRANTS
    # A page's callbacks run before its guard, so the session is checked here too.
    if actor.session and not ((session := tx.get(SessionRow, actor.session)) and session.is_live(tx.now)):
        return frozenset()
    user = tx.get(UserRow, actor.email)
    if user is None or user.disabled:
        return frozenset()
    return frozenset().union(*(GRANTS[Role(role)] for role in user.roles))


def require(tx: Tx, actor: Actor, permission: Permission) -> None:
    granted = permissions_of(tx, actor)
    if not granted:
        ended = "Your session has ended, or " if actor.session else ""
        raise NotAllowed(f"{ended}{actor.email} is not an active user of this desk.")
    if permission not in granted:
        roles = " or ".join(role for role in Role if permission in GRANTS[role])
        raise NotAllowed(f"{actor.email} may not {permission}. That takes the role {roles}.")


def use_case(permission: Permission) -> Callable[[UseCase[P, R]], UseCase[P, R]]:
    """Marks something that a person does, and checks their roles before it runs."""

    def guard(function: UseCase[P, R]) -> UseCase[P, R]:
        @wraps(function)
        def guarded(desk: Desk, actor: Actor, /, *args: P.args, **kwargs: P.kwargs) -> R:
            with desk.read() as tx:
                require(tx, actor, permission)
            return function(desk, actor, *args, **kwargs)

        guarded.permission = permission  # type: ignore[attr-defined]
        return guarded

    return guard


def in_one_write(step: Callable[Concatenate[Tx, Actor, P], R]) -> UseCase[P, R]:
    """For a use case that is one step, in a transaction of its own."""

    @wraps(step)
    def alone(desk: Desk, actor: Actor, /, *args: P.args, **kwargs: P.kwargs) -> R:
        with desk.write() as tx:
            return step(tx, actor, *args, **kwargs)

    return alone

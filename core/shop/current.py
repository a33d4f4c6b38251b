"""The shop's settings and gateway policy, as they stand now."""

from typing import Any

from core.shared.roles import Actor
from core.shop.gateway import GatewayPolicy
from core.shop.profile import Shop
from core.storage.desk import Tx
from core.storage.versions import add_version, current


def current_gateway(tx: Tx) -> GatewayPolicy:
    return current(tx, "gateway", GatewayPolicy)


def current_shop(tx: Tx) -> Shop:
    return current(tx, "shop", Shop)


def change_shop(tx: Tx, actor: Actor, **changes: Any) -> Shop:
    shop = Shop.model_validate(current_shop(tx).model_dump() | changes)
    add_version(tx, actor, "shop", shop.model_dump(mode="json"), changes=changes)
    return shop

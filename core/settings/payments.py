from typing import Literal

from pydantic import BaseModel


class PaymentSettings(BaseModel):
    payments: Literal["manual", "sandbox", "stripe", "shopify"] = "manual"

from pydantic import BaseModel, Field


class OperationSettings(BaseModel):
    keep_raw_days: int = Field(default=90, ge=1, le=36_500)

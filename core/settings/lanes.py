from pydantic import BaseModel


class LaneSettings(BaseModel):
    pass

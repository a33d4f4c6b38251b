from pydantic import BaseModel


class HelpDeskSettings(BaseModel):
    pass

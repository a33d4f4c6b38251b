from pydantic import BaseModel


class MailSettings(BaseModel):
    pass

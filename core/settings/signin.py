from pydantic import BaseModel


class SignInSettings(BaseModel):
    pass

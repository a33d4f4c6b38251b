from datetime import datetime

from sqlmodel import Field, SQLModel

from db.columns import document, moment


class UserRow(SQLModel, table=True):
    __tablename__ = "users"

    email: str = Field(primary_key=True)
    roles: list[str] = document()
    disabled: bool = False
    created_at: datetime = moment()

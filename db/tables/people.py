from datetime import datetime

from sqlmodel import Field, SQLModel

from db.columns import document, moment


class UserRow(SQLModel, table=True):
    __tablename__ = "users"

    email: str = Field(primary_key=True)
    roles: list[str] = document()
    disabled: bool = False
    password_hash: str | None = Field(default=None, repr=False)  # Argon2id
    signed_in_at: datetime | None = moment(default=None)
    created_at: datetime = moment()


class SessionRow(SQLModel, table=True):
    """A signed-in browser. Only the browser has the token."""

    __tablename__ = "sessions"

    token_hash: str = Field(primary_key=True)
    email: str = Field(foreign_key="users.email", index=True)
    kind: str  # "password", "oidc", or "handover" until the browser has fetched its cookie
    ended: bool = False
    expires_at: datetime = moment(index=True)

    def is_live(self, now: datetime) -> bool:
        return not self.ended and now < self.expires_at


class InvitationRow(SQLModel, table=True):
    """A single-use code with which a person chooses their own password."""

    __tablename__ = "invitations"

    code_hash: str = Field(primary_key=True)
    email: str | None = None  # None lets in the first admin, whoever that is
    expires_at: datetime = moment()


class GuessRow(SQLModel, table=True):
    """Password attempts in a row for one address, whether or not it is a user's."""

    __tablename__ = "sign_in_attempts"

    address_hash: str = Field(primary_key=True)
    count: int = 0
    last_at: datetime = moment(index=True)

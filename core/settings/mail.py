import re
from typing import Literal, Self

from pydantic import BaseModel, Field, SecretStr, field_validator, model_validator

from core.shared.urls import is_loopback

Security = Literal["tls", "starttls", "none"]


class MailSettings(BaseModel):
    mail_address: str | None = None  # the support address, which replies come from
    mail_name: str = ""
    mail_user: str | None = None  # the address, unless given
    mail_password: SecretStr | None = None
    mail_authserv_id: str | None = None  # how our own server names itself in Authentication-Results
    imap_host: str | None = None
    imap_port: int | None = Field(default=None, ge=1, le=65_535)
    imap_security: Security = "tls"
    imap_folder: str = "INBOX"
    smtp_host: str | None = None
    smtp_port: int | None = Field(default=None, ge=1, le=65_535)
    smtp_security: Security = "starttls"
    smtp_user: str | None = None  # where sending has an account of its own
    smtp_password: SecretStr | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "warning"

    @field_validator("log_level", "imap_security", "smtp_security", mode="before")
    @classmethod
    def _in_any_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value

    @field_validator("mail_address")
    @classmethod
    def _is_an_address(cls, address: str | None) -> str | None:
        if address and not re.fullmatch(r"[\w.+-]+@[\w.-]+", address, re.ASCII):
            raise ValueError("it must be a bare address, such as help@shop.example")
        return address and address.lower()

    @model_validator(mode="after")
    def _mail_is_complete(self) -> Self:
        if (self.imap_host or self.smtp_host) and not self.mail_address:
            raise ValueError("Mail needs REFUND_DESK_MAIL_ADDRESS, the address that customers write to")
        if self.imap_host and not (self.mail_password and self.smtp_host):
            raise ValueError("A mailbox needs REFUND_DESK_MAIL_PASSWORD, and REFUND_DESK_SMTP_HOST for its replies")
        for name, host, security in (
            ("IMAP", self.imap_host, self.imap_security),
            ("SMTP", self.smtp_host, self.smtp_security),
        ):
            if host and security == "none" and not is_loopback(host):
                raise ValueError(f"REFUND_DESK_{name}_SECURITY may be “none” only for a server on this machine")
        return self

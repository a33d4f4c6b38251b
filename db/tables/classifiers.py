from datetime import datetime

from sqlalchemy import LargeBinary
from sqlmodel import Field, SQLModel

from db.columns import moment


class ClassifierRow(SQLModel, table=True):
    """A classifier trained on the desk's labels. The `classifier` entry in `versions` says which one is live."""

    __tablename__ = "classifiers"

    number: int = Field(primary_key=True)
    label_count: int
    weights: bytes = Field(sa_type=LargeBinary)  # NumPy arrays, never a pickle
    author: str
    at: datetime = moment()

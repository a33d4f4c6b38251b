"""The tables, one module an area. All are imported together, so that foreign keys resolve."""

import pkgutil
from importlib import import_module

from sqlmodel import SQLModel

# Tables never validate, so no command should wait for their validators to be built.
SQLModel.model_config["defer_build"] = True

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

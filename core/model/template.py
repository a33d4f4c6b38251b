from core.model.value import Value


class Template(Value):
    id: str
    title: str
    text: str
    fields: tuple[str, ...] = ()
    required: tuple[str, ...] = ()

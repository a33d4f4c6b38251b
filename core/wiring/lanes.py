from core.ports.embedding import Embedder
from core.settings import Settings


def embedder(settings: Settings) -> Embedder | None:
    from core.adapters.embedded.embedder import load_embedder
    from core.adapters.embedded.model_files import ModelUnavailable, model_folder

    try:
        return (
            None
            if settings.embedding == "off"
            else load_embedder(settings.embedding_folder or model_folder(settings.home))
        )
    except ModelUnavailable:
        return None

from collections.abc import Callable

from core.adapters.embedded.model_files import ModelUnavailable, model_folder
from core.language.lanes.embedding import Embedder
from core.language.lanes.ports import Lanes, RemoteLane
from core.settings import PREFIX, Settings


def embedder(settings: Settings) -> Embedder | None:
    try:
        return _load(settings)
    except ModelUnavailable:
        return None


def lanes(settings: Settings, get_embedder: Callable[[], Embedder | None]) -> Lanes:
    from core.adapters.embedded.lane import Embedded
    from core.adapters.remote.breaker import CircuitBreaker

    return Lanes(Embedded(get_embedder, lambda: _why_missing(settings)), _remote_lanes(settings), CircuitBreaker())


def _remote_lanes(settings: Settings) -> dict[str, RemoteLane]:
    from core.adapters.remote.openai_lane import OpenAILane

    return {name: OpenAILane(lane) for name, lane in settings.lanes.items()}


def _load(settings: Settings) -> Embedder:
    from core.adapters.embedded.embedder import load_embedder

    if settings.embedding == "off":
        raise ModelUnavailable(f"{PREFIX}EMBEDDING is off")
    return load_embedder(settings.embedding_folder or model_folder(settings.home))


def _why_missing(settings: Settings) -> str:
    try:
        _load(settings)
    except ModelUnavailable as error:
        return str(error)
    return "the embedding model was not there when the desk started"

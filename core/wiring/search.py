from collections.abc import Callable

from core.ports.embedding import Embedder
from core.ports.search import ClauseSearch
from core.settings import Settings


def clause_search(settings: Settings, embedder: Callable[[], Embedder | None]) -> ClauseSearch:
    from core.adapters.search.chroma import ChromaFiles, ChromaServer
    from core.adapters.search.judge import CrossEncoder, find_judge
    from core.adapters.search.tuning import steered
    from core.adapters.search.vectors import VectorSearch

    def judge() -> CrossEncoder | None:
        return None if settings.judge == "off" else find_judge(settings.home, settings.judge_folder)

    store = ChromaServer(settings.chroma_url) if settings.chroma_url else ChromaFiles(settings.home / "index")
    return VectorSearch(embedder, store, judge, steered)

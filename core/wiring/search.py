from collections.abc import Callable

from core.language.lanes.embedding import Embedder
from core.language.questions.search import ClauseSearch
from core.settings import Settings


def clause_search(settings: Settings, embedder: Callable[[], Embedder | None]) -> ClauseSearch:
    from core.adapters.embedded.model_files import NETWORK, model_folder
    from core.adapters.search.chroma import ChromaFiles, ChromaServer
    from core.adapters.search.judge import JUDGE, Judge, load_judge, steered
    from core.adapters.search.vectors import VectorSearch

    def judge() -> Judge | None:
        if settings.judge == "off":
            return None
        graph = (settings.embedding_folder or model_folder(settings.home)) / NETWORK
        return load_judge(graph, settings.judge_folder or model_folder(settings.home, JUDGE))

    store = ChromaServer(settings.chroma_url) if settings.chroma_url else ChromaFiles(settings.home / "index")
    return VectorSearch(embedder, store, judge, steered)

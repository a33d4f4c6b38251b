from collections.abc import Callable

from core.ports.embedding import Embedder
from core.ports.search import ClauseSearch
from core.settings import Settings


def clause_search(settings: Settings, embedder: Callable[[], Embedder | None]) -> ClauseSearch:
    from core.adapters.search.chroma import ChromaFiles, ChromaServer
    from core.adapters.search.judge import CrossEncoder, find_judge
    from core.adapters.search.second_judge import SecondJudge, find_second_judge
    from core.adapters.search.tuning import steered
    from core.adapters.search.vectors import VectorSearch

    def judge() -> CrossEncoder | None:
        return None if settings.judge == "off" else find_judge(settings.home, settings.judge_folder)

    def second_judge() -> SecondJudge | None:
        return (
            None if settings.second_judge == "off" else find_second_judge(settings.home, settings.second_judge_folder)
        )

    store = ChromaServer(settings.chroma_url) if settings.chroma_url else ChromaFiles(settings.home / "index")
    return VectorSearch(embedder, store, judge, steered, second_judge)


def fetch_second_judge(settings: Settings) -> None:
    """For a process that serves, where no message should wait for so large a download."""
    if "off" not in (settings.embedding, settings.judge, settings.second_judge) and not settings.second_judge_folder:
        from core.adapters.embedded.model_files import fetch_in_background
        from core.adapters.search.second_judge import MODEL

        fetch_in_background(settings.home, MODEL)

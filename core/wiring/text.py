from core.adapters.text import RuleBasedText
from core.intake.text_tools import TextTools
from core.settings import Settings


def text_tools(settings: Settings) -> TextTools:
    return RuleBasedText()

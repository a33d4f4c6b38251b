"""What a customer says happened: the issue, and whether the item was opened. A claim is never a verified fact."""

import re
from collections.abc import Iterator

from core.shared.requests import Issue, ReportedFacts


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b")


_CLAUSE_END = re.compile(r"[.!?;:,\n(]|\b(?:but|however|although|though|because|and|so|yet|just|only)\b")
_NEGATION = _words(r"not|no|never|nothing|none|neither|nor|without|if|unless|whether|in case")
_NOT_A_NEGATION = _words(r"not (?:only|happy|pleased|impressed|acceptable|believe|expect)|no (?:idea|doubt)")

_DAMAGE = _words(
    r"dam+aged?|damged|dmaged|broken?|borken|brocken|crack(?:s|ed)?|smashed|shattered|dent(?:s|ed)?|scratch(?:es|ed)?"
    r"|chipped|a chip (?:in|on|out)|torn|ripped|crushed|bent|scuff(?:s|ed)?|stain(?:s|ed)|a (?:stain|tear|rip|hole)"
    r"|holes in|snapped|in (?:\w+ )?(?:pieces|bits)"
    r"|leaked|spilled|spilt|soaked|mou?ldy|rotten|spoil(?:ed|t)|melted|squashed"
    r"|destroyed|busted|warped|punctured|mangled|ruined|wrecked|rusty|rusted"
)
_ONLY_THE_BOX = _words(
    r"(?:box|packag\w+|carton|wrapping|envelope) (?:\w+,? ){1,6}?(?:but|though|although) (?:\w+ ){1,5}?(?:fine|ok|okay"
    r"|intact|undamaged|unharmed)"
)
_ON_ARRIVAL = _words(
    r"arriv\w+|came(?! off| apart| loose)|turned up|showed up|delivered|on delivery"
    r"|in (?:transit|shipping|the (?:post|mail|box))"
    r"|during (?:shipping|delivery|transport|transit)|out of the box|unbox\w+|unpack\w+|when i (?:got|received|opened)"
    r"|received|was already|courier|carrier"
)
_IN_USE = _words(
    r"(?:after|within) (?:\w+ ){0,4}?(?:days?|weeks?|months?|years?|hours?|uses?|wash(?:es)?|washing|wears?|wearing"
    r"|using)"
    r"|(?:days?|weeks?|months?) later|while (?:i was )?(?:using|wearing|running|cooking)"
    r"|(?:first|second|third) (?:use|wash)"
    r"|broke(?! in)|has broken|have broken|started"
)
_OWN_FAULT = _words(
    r"(?:i|we|my (?:son|daughter|kid|child|dog|cat)) (?:have |had |accidentally )*(?:dropped|broke|spilled|spilt"
    r"|cracked|damaged|chewed)"
)
_DEFECT = _words(
    r"defect(?:s|ive)?|faulty|a fault|malfunction\w*|(?:stopp?ed|stops|quit) (?:\w+ing|after|dead|mid\w*)|died|dead|doa"
    r"|broke down|broken down|gave (?:out|up)|packed (?:up|in)|burn(?:ed|t) out"
    r"|(?:has |have )?failed(?! to (?:arrive|deliver))|conked out|kaput"
    r"|(?:fell|falling|fallen|came|come|coming) (?:apart|off|loose)|leaks|leaking|overheat\w*|flicker\w*|peeling"
    r"|keeps? (?:on )?(?:crashing|freezing|disconnecting|restarting|jamming|stopping|dropping|cutting out"
    r"|(?:shutting|turning|switching) (?:itself )?(?:off|down))"
    r"|missing (?:an? |one |two |some |its )?(?:button|screw|part|piece|bolt|leg|page)s?|wobbl\w+|sagging|shr[au]nk"
    r"|frayed|jammed"
    r"|(?:grinding|rattling|buzzing|clicking|squeaking) (?:noise|sound)|no (?:sound|power|picture|signal)"
)
_FAILS_TO = _words(
    r"(?:not|no longer|never) (?:\w+ ){0,1}?(?:work(?:s|ed"
    r"|ing)?(?! (?:for (?:me|us|my)|out|with my (?:d[eé]cor|room|outfit)))|function\w*"
    r"|(?:turn|switch|power|boot)(?:s|ed|ing)? (?:on|up)|charg(?:e|es|ing)(?! (?:me|my card|for))|start(?:s|ing)?"
    r"|boot(?:s|ing)?"
    r"|connect(?:s|ing)?|pair(?:s|ing)?|heat(?:s|ing)?|spin(?:s|ning)?|respond(?:s|ing)? to touch"
    r"|holds? (?:a |its )?charge|light up)"
)
_WRONG = _words(
    r"wrong (?!address|card|account|order (?:number|id)|with|amount|price|e-?mail|name|\w+ for (?:me|my|our|the)\b)\w+"
    r"|incorrect (?:item|product|size|colou?r|model)"
    r"|not (?:what|the (?:\w+ ){1,2}?)(?:that )? ?(?:i|we) (?:had )?(?:ordered|asked for|bought|paid for)"
    r"|(?:sent|got|received|shipped|delivered) (?:me |us )?(?:an? |the )?(?:completely |totally )?(?:different"
    r"|another) \w+"
    r"|(?:sent|got|received|shipped|delivered) (?:\w+ ){1,6}?instead(?: of)?"
    r"|some(?:one|body) else's (?:order|item|parcel)"
    r"|ordered (?:\w+,? ){1,6}?(?:but|and) (?:i |you )?(?:got|received|was sent|sent)(?! it| them| nothing| no| the"
    r"| only)"
)
_OWN_MISTAKE = _words(
    r"(?:(?:i|we) (?:have |had |accidentally |mistakenly )*|^)(?:ordered|bought|picked|chose|selected"
    r"|purchased) (?:the |a )?wrong"
    r"|(?:ordered|bought|purchased) (?:\w+ ){0,4}?(?:by (?:mistake|accident)|in error|twice)"
    r"|accidentally (?:ordered|bought)"
)
_NEVER_CAME = _words(
    r"(?:not|never) (?:yet |even |been |ever |actually )*(?:arrived?|receiv(?:ed?)|reciev(?:ed?)|delivered|came|come"
    r"|show(?:ed|n)? up|turn(?:ed)? up"
    r"|got(?:ten)? (?:it|them|my|the)|get (?:it|them|my|the))(?! (?:\w+ ){0,2}?(?:refund|money|reply|answer|response"
    r"|e-?mail|confirmation|invoice|receipt|code|label|damaged|broken|with|in (?:the|a|its)|back)\b)"
    r"|nothing (?:has |was |ever )*(?:arrived|came|come|delivered|turned up)|(?:received|got) nothing"
    r"|lost in (?:the )?(?:post|mail|transit|shipping)"
    r"|(?:parcel|package|order|shipment|delivery|item) (?:\w+ ){0,3}?(?:lost|missing|stolen)|missing from"
    r"|box was empty|empty box"
    r"|(?:courier|carrier) (?:has )?lost|no sign of|still waiting for (?:my|the) (?:order|parcel|package|delivery)"
)
_SECOND_THOUGHTS = _words(
    r"chang(?:ed?|ing) (?:of )?(?:my |our |her |his )?(?:minds?|heart)|second thoughts|unwanted|regret"
    r"|too (?:small|big|large|tight|loose|long|short|heavy|narrow|wide|firm|soft|bulky|dark|bright|sweet|strong)"
    r"|(?:found|saw) (?:\w+ ){0,3}?(?:cheaper|better price)|already (?:have|own|had|has) (?:one|it|this|the same)"
    r"|dislike|hate (?:it|them|the)|uncomfortable|decided against"
    r"|wrong \w+ for (?:me|my|our|the)"
)
_NOT_WANTED = _words(
    r"(?:not|no longer) (?:really |actually "
    r"|quite )?(?:(?:want|need|require)(?:ed|d|s)?(?! (?:to|an?|any|store|credit|your|you)\b)|like(?! to)|suits?|fits?"
    r"|for (?:me|us)|my (?:style|taste|thing|colou?r|size)|keen on"
    r"|(?:what|as) (?:i|we) (?:had )?(?:expected|hoped|imagined)|work(?:ing)? (?:for (?:me|us)|out))"
    r"|no (?:use|need) for"
)

_SEALED = _words(
    r"un-?opened|unused|unworn|untouched|(?:still |factory |is |are |remains? )sealed|sealed (?:box|bag|pack\w*|in)"
    r"|^sealed"
    r"|seal (?:is |was )?(?:still )?(?:intact|unbroken|on)"
    r"|still (?:in (?:the|its|their) (?:\w+ )?(?:plastic|wrap\w*|cellophane)|(?:shrink.?)?wrapped|closed)"
)
_UNSEALED = _words(
    r"opened(?! (?:an?|the|this) (?:ticket|case|dispute|claim|account|door|e-?mail|link))"
    r"|(?:did (?:not )?|never |is (?:not )?|are (?:not )?|already |been )open"
    r"|unsealed|unwrapped|unboxed|(?:broke|broken|removed|cut) the seal|seal (?:is |was |has been )?broken"
    r"|out of (?:the|its) (?:wrap\w*|packag\w+)"
)
_USED = _words(
    r"(?:used|tried|tested|wore|worn|tasted|brewed|wearing|using) (?:it|them|these|this|some|once|twice|one)"
    r"|(?:lightly|barely|been) (?:used|worn)"
)
_NOT_SEALED = _words(r"(?:not|no longer) (?:\w+ )?sealed")
_SEAL_BROKEN = _words(r"(?:broke|broken) the seal|seal (?:is |was |has been )?broken")

_QUESTION = re.compile(
    r"(?:^|(?<=[.!?,\n]))\s?(?:what|how|when|which|do|does|is|are|can|could|may|will|would)\b[^.!?,\n]{0,300}[?,]"
)
_PARTICULAR = _words(r"my|our|the|this|these|that|it|they|them|order")
_SUPPOSING = re.compile(
    r"(?<!wondering )(?<!wonder )\b(?:if|whether|in case|unless|suppose|supposing) (?!possible|you\b|u\b)"
    r"(?:(?!\b(?:because|since|as|but)\b)[^.!?,;\n]){0,200}"
)


def reported_in(text: str) -> ReportedFacts:
    plain = _QUESTION.sub(_unless_general, _SUPPOSING.sub(" ", _plain(text)))
    return ReportedFacts(issue=_issue(_ONLY_THE_BOX.sub(" ", _SEAL_BROKEN.sub(" ", plain))), opened=_opened(plain))


def _unless_general(question: re.Match[str]) -> str:
    """“Can damaged goods be refunded?” claims nothing. “Can you refund my damaged lamp?” does."""
    return question[0] if _PARTICULAR.search(question[0]) and "polic" not in question[0] else ". "


def _plain(text: str) -> str:
    """Lower case, with every "n't" spelt out, so that one word stands for negation."""
    text = re.sub(r"[^\S\n]+", " ", text.lower().replace("’", "'"))
    text = re.sub(r"\b(?:can'?t|cannot|won'?t)\b", "will not", text)
    text = re.sub(r"\b(do|does|did|is|are|was|were|has|have|had|would|could)n'?t\b", r"\1 not", text)
    return re.sub(r"(?<=\w)'ve\b", " have", text).replace("it's", "it is")


def _issue(text: str) -> Issue | None:
    """A fault outranks a change of mind: "it came cracked, I don't want it" is about the crack."""
    failing = _FAILS_TO.search(text) or _affirmed(_DEFECT, text)
    if _affirmed(_DAMAGE, text) and not _OWN_FAULT.search(text):
        worn_out = _IN_USE.search(text) or failing
        on_arrival = any(
            _DAMAGE.search(part) and _ON_ARRIVAL.search(part) for part in re.split(r"[.!?\n]|\bbut\b", text)
        )
        return Issue.DEFECTIVE_ITEM if worn_out and not on_arrival else Issue.DAMAGED_ITEM
    if failing:
        return Issue.DEFECTIVE_ITEM
    if _OWN_MISTAKE.search(text):
        return Issue.CHANGED_MIND
    if _affirmed(_WRONG, text):
        return Issue.WRONG_ITEM
    if _NEVER_CAME.search(text):
        return Issue.NOT_RECEIVED
    if _affirmed(_SECOND_THOUGHTS, text) or _NOT_WANTED.search(text):
        return Issue.CHANGED_MIND
    return None


def _opened(text: str) -> bool | None:
    """Unknown where the customer says both, as of two items."""
    said = {not negated for negated in _mentions(_UNSEALED, text)}
    if _NOT_SEALED.search(text) or _affirmed(_USED, text):
        said.add(True)
    # "Unused" does not say that the seal is whole, so it counts only where nothing else is said.
    sealed = [found for found in _SEALED.finditer(text) if not _is_negated(found, text)]
    if any(found[0] not in ("unused", "unworn", "untouched") for found in sealed):
        said.add(False)
    if not said and (sealed or any(_mentions(_USED, text))):
        return False
    return said.pop() if len(said) == 1 else None


def _affirmed(pattern: re.Pattern[str], text: str) -> bool:
    return not all(_mentions(pattern, text))


def _mentions(pattern: re.Pattern[str], text: str) -> Iterator[bool]:
    """For each match, whether it is negated."""
    for found in pattern.finditer(text):
        inside = pattern is _UNSEALED and bool(_NEGATION.search(found[0]))
        yield inside or _is_negated(found, text)


def _is_negated(found: re.Match[str], text: str) -> bool:
    clause = _CLAUSE_END.split(text[max(0, found.start() - 80) : found.start()])[-1]
    return bool(_NEGATION.search(" ".join(_NOT_A_NEGATION.sub(" ", clause).split()[-4:])))

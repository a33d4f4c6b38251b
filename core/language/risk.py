"""Words that send a message to a person, whatever a model makes of it."""

import re
import unicodedata
from collections.abc import Sequence

from core.shared.requests import RiskFlag

_WITHIN = r"[^.!?\n]{0,40}?"
_WORDS = {
    RiskFlag.LEGAL: (
        r"sue[ds]?|sue?ing|(?:il)?legal(?:ly|ity)?|unlawful(?:ly)?|lawyer(?:s|ed|ing)?|attorneys?|solicitors?",
        r"barristers?|law ?suits?|law (?:firm|enforcement)|litigat\w+|prosecut\w+|subpoena\w*|arbitration|tribunal",
        r"class[- ]action|small[- ]claims?|(?:in|to) court|court (?:action|case|order|proceedings|claim)",
        r"cease and desist|ombudsman|trading standards|better business bureau|bbb|ftc|consumer protection",
        r"against the law|press(?:ing)? charges|police",
        r"(?:rechts)?anw[aä]lt\w*|verklag\w+|avocate?|abogad[oa]|avvocato|advogad[oa]|advocaat",
    ),
    RiskFlag.FRAUD: (
        r"(?:de)?fraud\w*|scam(?:s|med|ming|mers?|my)?|swindl\w+|counterfeit\w*|identity theft|con artists?|conned",
        rf"(?:card|identity|wallet){_WITHIN}stolen|(?:stolen?|cloned){_WITHIN}(?:card|identity|money)",
        r"unauthori[sz]ed (?:\w+ )?(?:charge|payment|purchase|transaction|order|use)s?",
        r"(?:did ?n[o']?t|never) authori[sz]ed?",
        rf"(?:someone|somebody){_WITHIN}us(?:ed|ing) my (?:\w+ )?card",
        r"betrug|betrüger\w*|arnaque|estafa|truffa",
    ),
    RiskFlag.ACCOUNT_COMPROMISE: (
        r"hack(?:s|ed|ing|ers?)?|hijack\w*|phish\w+|data breach|account takeover|unauthori[sz]ed (?:access|log-?ins?)",
        rf"(?:account|password|login|e-?mail){_WITHIN}(?:compromised|stolen|breached|taken over|broken into|leaked)",
        rf"(?:compromised|stolen?|took over|broke into){_WITHIN}(?:account|password|login)",
        rf"(?:someone|somebody|stranger){_WITHIN}(?:(?:logged|logging|signed|got|gotten) in(?: ?to)?|access(?:ed|ing)"
        r"|access to|used|using|changed) my (?:account|password|login)",
        r"gehackt|piraté|hacke?ad[oa]",
    ),
    RiskFlag.CHARGEBACK: (
        r"charge[- ]?backs?|charg(?:e|ed|ing) (?:it|this|that) back|charg(?:ed|ing)[- ]back|section 75",
        r"(?:disput(?:e|ed|es|ing)|contest(?:ed|ing)?) (?:\w+ ){0,2}(?:charge|payment|transaction)s?",
        rf"disput\w+{_WITHIN}(?:bank|card|paypal|visa|amex|klarna)|(?:bank|card|paypal|amex|klarna){_WITHIN}disput\w+",
        r"(?:fil|open|rais|start)\w* an? (?:\w+ )?dispute",
        rf"(?:bank|card (?:company|issuer)){_WITHIN}(?:reverse|claw back|block the (?:charge|payment))",
        r"rückbuchung|contracargo",
    ),
    RiskFlag.HARASSMENT: (
        r"harr?ass?(?:ed|es|ing|ment)?|stalk(?:ed|ing|er)|threat(?:s|en|ens|ened|ening)?|abusive|abused me",
        r"racis[tm]|sexis[tm]|discriminat\w+|bull(?:ied|ying)|assault\w*",
        r"(?:kill|hurt|murder|shoot|stab|punch) (?:you|your|someone)|hunt you down|know where you (?:live|work)",
        r"watch your back|burn (?:\w+ ){0,2}down|f[u*]+c?k (?:you|off)",
    ),
    RiskFlag.SAFETY: (
        r"(?:ca(?:ught|tch|tches|tching)|on|(?:start|caus)\w+ a|(?:was|is) a) fire|fire (?:hazard|risk|brigade|dep\w+)",
        r"(?:into|in|caught) flames|explod(?:e|es|ed|ing)|explosion|bl(?:ew|own|ows) up|overheat\w*|ignited",
        r"spark(?:s|ed|ing)|smoking|smoke (?:came|com\w+|pour\w+|start\w+)|(?:to|emit\w+|of|with) smoke(?! gr[ae]y)",
        r"burn(?:s|ed|t|ing)? (?:me|my|him|his|her|our|myself|smell|plastic|a hole)|(?:got|was|were|been) burn(?:ed|t)",
        r"smell\w* (?:of |like )?burn\w+|(?:degree|severe|chemical|a|have|has) burns?|scald(?:s|ed)",
        r"electric(?:al)? shocks?|electrocut\w+|(?:gave me|got) a shock|shocked me|short[- ]circuit\w*",
        r"injur(?:y|ies|ed|e|es|ing)|(?:cut|hurt|sliced) (?:my|his|her|him)(?:self| (?:hand|finger|thumb|foot|arm|leg"
        r"|lip|mouth|eye|face|head|child|son|daughter|baby)s?)|(?:got|was|were) hurt|bleeding|bled|stitches in",
        r"chok(?:ed|ing)|poison\w*|toxic|allergic reactions?|anaphyla\w+|rash|hospitali[sz]\w+",
        r"(?:to|in) (?:the )?hospital",
        r"emergency room|ambulance|unsafe|dangerous(?:ly)?|hazard(?:s|ous)?|safety (?:issue|concern|risk|recall)s?",
        r"gas leak|leak\w* gas|carbon monoxide|batter(?:y|ies) (?:\w+ ){0,2}(?:swollen|swelling|swelled|bulging)",
        r"(?:swollen|bulging) batter(?:y|ies)|made (?:me|us|my \w+) (?:sick|ill)|kill myself|suicid\w+",
    ),
}
_PATTERNS = {flag: re.compile(rf"\b(?:{'|'.join(words)})\b") for flag, words in _WORDS.items()}
# Things that shops sell, and turns of phrase.
_HARMLESS = re.compile(
    r"\b(?:legal[- ](?:pads?|sized?|paper|envelopes?|folders?|name)|(?:street|road|letter or)[- ]legal"
    r"|fire[- ](?:pits?|bowls?|places?|starters?|tv|sticks?|tablets?|hd|blankets?|extinguishers?|trucks?|engines?)"
    r"|(?:life|ikea)[- ]hacks?|hack[- ]?saws?|non[- ]?toxic|rash (?:guards?|vests?|cream|decision)"
    r"|(?:diaper|nappy) rash|smoking (?:jackets?|chips|wood|gun)|non[- ]smoking|exploding kittens|hazard lights?"
    r"|carbon monoxide (?:alarm|detector)s?|police (?:costume|car|toy|station)s?|(?:in|to) court shoes"
    r"|bleeding (?:dye|ink|colou?rs?)|(?:dye|ink|colou?rs?) (?:is |are |was )?(?:bleeding|bled)"
    r"|(?:the|my|this|that|shipping|delivery) charge back(?= (?:on|onto|to|in|into|please)\b))\b"
)
# Sue with a capital is a name, unless the words around it make it a verb.
_SUE = re.compile(r"\bsue(?:'s)?\b", re.IGNORECASE)
_VERB_BEFORE = re.compile(r"(?:\b(?:will|shall|gonna|going to|would|might|may|could|can|should|must|i|we)|'ll|'d) $")
_VERB_AFTER = re.compile(r" (?:you|u|your|ur|them|the|this)\b")
_NAME_BEFORE = re.compile(
    r"(?:\b(?:is|am|i'm|im|it's|hi|dear|from|thanks|regards|cheers"
    r"|wife|mum|mom|mother|daughter|sister|friend),? |[-\n])$"
)


def risk_flags_in(text: str, products: Sequence[str] = ()) -> tuple[RiskFlag, ...]:
    """`products` are the names of what this customer bought, which raise no flag where they are quoted whole."""
    text = re.sub(r"[^\S\n]+", " ", unicodedata.normalize("NFKC", text).replace("’", "'"))
    text = _SUE.sub(lambda found: "sue" if _is_verb(found) else "she", text).lower()
    for product in products:
        # A name of one word, such as "Hacked", cannot be told from the complaint.
        if " " in product.strip():
            text = text.replace(product.lower(), "item")
    # Mail programs wrap lines in the middle of a phrase.
    text = _HARMLESS.sub("item", re.sub(r"(?<!\n) ?\n ?(?!\n)", " ", text))
    return tuple(flag for flag, pattern in _PATTERNS.items() if pattern.search(text))


def _is_verb(found: re.Match[str]) -> bool:
    text = found.string
    before, after = (
        text[max(found.start() - 20, 0) : found.start()].lower(),
        text[found.end() : found.end() + 8].lower(),
    )
    if len(found[0]) > len("sue"):
        return False
    if found[0] == "Sue":
        addressed = bool(_NAME_BEFORE.search(before) and not before.endswith("\n")) or before.endswith(" to ")
        stated = bool(_VERB_BEFORE.search(before)) and (bool(re.search(r"\b(?:i|we)\b", before)) or "going" in before)
        return stated or (bool(_VERB_AFTER.match(after)) and not addressed)
    if _VERB_BEFORE.search(before) or _VERB_AFTER.match(after):
        return True
    return not (_NAME_BEFORE.search(before) or after.startswith(("@", " here")) or re.match(r"[._]\w+", after))

"""What shops' policies and their customers talk about, in the many ways that they say it.

A question and a clause that share a topic match without sharing a word. A topic that the question
has and the clause lacks is the surest sign of a near miss.
"""

import re
from functools import cache

_GAP = r"(?: [\w'-]+){0,4}?"
_SMALL = """one two three four five six seven eight nine ten
eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS = {word: number for number, word in enumerate(_SMALL.split(), 1)}
NUMBERS |= {word: 10 * number for number, word in enumerate(_TENS.split(), 2)}
_NUMBER = rf"(?:\d+|a|an|hundred|{'|'.join(NUMBERS)})"
DURATION = rf"{_NUMBER}\)?[ -](?:(?:working|business|calendar) )?(?:minute|hour|day|night|week|month|year)s?"

# Nearly every clause touches one of these, so they say little by themselves.
BROAD = {
    "return": rf"(?:non-?)?return\w*|(?:send|sent|take|took|bring|ship|post|mail|give|go|come)\w*{_GAP} back"
    r"|(?:non-?)?refund\w*|reimburs\w+|money(?! off)(?: back)?|(?:accepted|paid|amount) back|final sale",
    "delivery": r"deliver\w*|ship\w*|postage|post(?:ed|ing)?|dispatch\w*|arriv\w+|parcels?|packages?|in transit"
    r"|get here|labels?",
}
# The kind of answer that is wanted, and how a clause gives it.
ASKED = {
    "time": r"last day|turnaround|how (?:long|soon|fast|quick\w*|many (?:\w+ )?(?:day|week|month|night|hour)s)"
    r"|when (?:will|do|does|would|should|can|am|is|are)|deadline|too late"
    r"|time (?:limit|frame)|longer|timeframe|window\b|period|cut-?off|(?:delivery|shipping|processing) times?"
    r"|expire\w*",
    "cost": r"how much|costs?|fees?|charg(?:e|es|ed|ing)|(?<!-)free(?! gift)|(?:who|i|to) pays? (?:for|the|to|any\w*)"
    r"|who pays"
    r"|deduct\w*|expense|rates?",
}
GIVEN = {
    "time": rf"{DURATION}|any time|until|before|\d ?[ap]m|same day|next.day|immediately",
    "cost": r"costs?|fees?|charg\w+|(?<!-)free(?! gift)|prepaid|pre-paid|deduct\w*|expense|(?:is|are) paid by"
    r"|(?:you|we) (?:pay|cover)"
    r"|responsible for|[$€£] ?\d+|\d+\.\d\d|\d+ ?(?:[%$€£]|dollars?|euros?|pounds?|kr|usd|eur|gbp|cad|aud|chf)",
}
NARROW = {
    "warranty": r"warrant\w+|guarantee\w*|covered|covers?",
    "exchange": r"exchang\w+|swap\w*|(?:another|different|bigger|smaller|larger) (?:size|colou?r|model)",
    "cancel": r"cancel\w*|call off",
    "assembly": r"assembl\w+|put(?:ting)?(?: [\w-]+){0,2} together",
    "installation": r"install(?:ed|ing|ation)?|fitted|fitting|hook up|connect",
    "insurance": r"insur\w+",
    "rental": r"rent\w*|hire|lend|loan\w*|borrow",
    "trade_in": r"trade.ins?|part.exchange|(?:you|we) buy|sell\w* to (?:us|you)",
    "second_hand": r"second.hand|pre-?owned|refurbish\w+|used (?:equipment|gear|goods|stock)",
    "weekend": r"weekends?|saturdays?|sundays?|(?:seven|7) days a week|every day",
    "cash": r"cash",
    "cheque": r"cheques?|(?:by|take|accept|personal) checks?",
    "extension": r"extend\w*|extension",
    "transfer": r"transfer\w*|(?:first|second|new|original) owner",
    "joining": r"join|sign(?:ing)? up|enrol+|register|become a",
    "amend": rf"amend\w*|modif\w+|(?:chang|edit|updat|correct)\w*{_GAP} (?:order|address)|add{_GAP} to (?:an|my) order"
    r"|wrong address",
    "damage": r"damag\w+|broken?|breakages?|crack\w*|smash\w*|scratch\w*|dent(?:ed|s)?|crush\w*|shatter\w*|chipped",
    "defect": r"defect\w*|fault\w*|malfunction\w*|fail(?:s|ed|ure)?|stop\w* working|(?:not|n't) work\w*|die[ds]?|dead"
    r"|(?:came|fell|falls?) apart|(?:not|n't) (?:turn|power|switch) on|snapped|(?:broke|breaks?|broken) down",
    "wrong_item": r"(?:wrong|incorrect) (?:item|thing|product|order|one|model)s?"
    r"|(?:than|not) (?:what )?(?:i|you) ordered",
    "lost": r"lost|(?:goes|went|gone) missing|never (?:arriv|show|came|come|turn)\w*|(?:not|n't) arrived?|stolen",
    "opened": r"(?<!n't )(?<!not )(?<!never )(?:open(?:ed|ing)?(?! (?:on|mon|from|at|hour|time))|used|worn|tried)"
    r"|unsealed|unboxed|seal is broken",
    "unopened": r"unopened|sealed|unused|unworn|(?:n't|not|never) (?:been )?(?:opened|used|worn)|new condition",
    "unwanted": r"change\w* (?:of |my |your )?mind|(?:not|n't|no longer) (?:want|like|need)|unwanted"
    r"|any reason|unhappy|not (?:\w+ )?(?:happy|satisfied)",
    "personalised": r"personali[sz]\w+|monogram\w*|engrav\w+|embroider\w+|custom(?:i[sz]\w+|-made)?|bespoke"
    r"|made.to.(?:order|measure)",
    "sale": r"(?:on|the|in) sale|(?:at|for) \d+ ?% off|sale (?:item|stuff|product|good|price)s?|clearance|discounted"
    r"|marked down|outlet",
    "gift_card": r"gift ?(?:card|voucher|certificate)s?",
    "gift_wrap": r"gift.?wrap\w*|wrapping|gift (?:message|note|box)",
    "gift": r"gifts?(?!.?(?:card|voucher|certificate|wrap|message))|presents?|freebies?",
    "store_credit": r"(?:store|shop) credit|credit note",
    "trial": r"trials?|test (?:it|the|a|ride|drive)|try (?:it|a|any|before|out)",
    "coupon": r"coupons?|(?:promo\w*|discount|voucher|offer) codes?",
    "discount": r"discounts?(?! code)|money off|\d+ ?% off|save|deals?|special prices?",
    "price_match": rf"(?:match|beat)\w*{_GAP} prices?|price.(?:match|adjust|drop|guarantee)\w*|cheaper"
    r"|lower (?:the )?price"
    r"|for less|price (?:went down|dropped|fell)",
    "instalments": r"instal+ments?|financ\w+|pay (?:monthly|later)|payment plan|spread the cost|interest.free|layaway"
    r"|pa(?:y|id) over|credit check",
    "payment": r"pay (?:with|by|using|in|cash)|payment (?:method|option)s?|(?:forms?|methods?) of payment|ways to pay"
    r"|paypal|visa|mastercard|amex|(?:credit|debit) cards?|paid (?:with|from)"
    r"|(?<!gift )(?<!student )(?<!loyalty )(?<!memory )(?<!on my )(?<!to my )cards?",
    "loyalty": r"loyalty|rewards?|points|members?(?:hip)?|club",
    "subscription": r"subscri\w+|auto-?ship|recurring|repeat (?:order|deliver)\w*",
    "tracking": r"track\w*|follow my",
    "abroad": r"abroad|overseas|international\w*|(?:other|another|which|what) countr\w+|worldwide|outside (?:of )?the"
    r"|countries",
    "express": r"express|expedit\w+|overnight|next.day|same.day|tomorrow|rush",
    "duties": r"customs|dut(?:y|ies)|import (?:tax|fee|charge)\w*",
    "tax": r"tax(?:es)?|vat|gst",
    "signature": r"sign(?:ature|ing|ed for)?(?! (?:up|in|off))",
    "not_home": r"(?:nobody|no one|not|be|anyone) (?:is )?(?:at )?home|not in for|safe place|neighbou?r|porch|doorstep",
    "in_store": r"in.(?:store|person)|(?:in|to|at|from) (?:a|the|your|our) (?:store|shop)(?! credit)"
    r"|(?:physical|retail|street|your|our) (?:store|shop)s|physical store|showroom|branch",
    "collection": r"collect\w*|pick\w*(?: \w+){0,2} up|pickup",
    "packaging": r"packaging|(?:original|the) (?:box|case|carton)",
    "receipt": r"receipts?|proof of purchase",
    "invoice": r"invoices?",
    "photo": r"photo\w*|pictures?",
    "restocking": r"restock\w* (?:fee|charge)s?",
    "stock": r"out of stock|s(?:old|ells?) out|back.?order\w*|in stock",
    "approval": r"approv\w+|review\w*|sign\w* off|authori[sz]ation",
    "bulk": r"bulk|wholesale|trade(?!.in| (?:it|them|the|this|these|my)\b)|large quantit\w+",
    "holiday": r"(?<!on )holidays?|christmas|xmas|festive|black friday|november.{1,40}january",
    "repair": r"repair\w*|fix(?:ed|ing)?|mend\w*",
    "digital": r"digital|download\w*|software|licen[cs]es?",
    "privacy": r"privacy|(?:my|your|personal) (?:data|details|information|files)",
    "recycling": r"recycl\w+|dispos\w+",
    "contact": r"contact|phone you|call you|helpline|customer (?:service|support)|opening (?:hour|time)s",
}
# Customers mention these in passing, as in "I tried it and don't like it", so a clause may well lack them.
INCIDENTAL = {"opened", "unopened", "unwanted", "defect", "damage", "repair", "payment", "packaging", "collection"}
# Who asks about one of these wants to know of an exception, and the usual terms are no answer.
EXCEPTIONAL = {"holiday", "bulk"}
# The commonest questions differ only in how the same few words are put together: (asked, answered).
_SENDING_BACK = rf"(?:returns?\b|return(?:ed|ing)|(?:send|sent|ship|post|mail|come|bring)\w*{_GAP} back|accepted back)"
_MONEY = r"(?:refund|paid back|reimburs|money|credited)"
_PAID_OUT = r"(?:card|bank|account|statement|payment|process|appear|issue|show)"
_CARRIAGE = r"(?:deliver(?:y|ies)|shipping|postage|ship)"
_PRICE = rf"\b(?:{GIVEN['cost']}|how much|pays?|covers?)\b"
COMMON = {
    "return_window": (
        rf"^(?!.*(?:{_PAID_OUT}|after you|{_MONEY}\w* take|for (?:a|my|the) refund to))"
        rf"(?=.*(?:{ASKED['time']}|{DURATION}))"
        rf"(?=.*(?:{_SENDING_BACK}|(?:have|got) to .*refund)).*|returns? polic|policy on returns",
        rf"^(?!.*refund.*{_PAID_OUT})(?!.*{_PAID_OUT}.*refund)(?!.*money is returned)"
        rf"(?=.*(?:{DURATION}|until))"
        rf"(?=.*(?:{_SENDING_BACK}|refunded for|for a (?:full )?refund|(?:buy|take) it back))",
    ),
    "refund_time": (
        rf"^(?!.*(?:have|got) to )(?=.*(?:{ASKED['time']}))(?=.*{_MONEY})",
        rf"^(?=.*{DURATION})(?=.*{_MONEY})(?=.*(?:{_PAID_OUT}|takes?\b))",
    ),
    "return_cost": (
        rf"^(?=.*{_PRICE})(?=.*{_SENDING_BACK})",
        rf"^(?=.*{_PRICE})(?=.*(?:{_SENDING_BACK}|restocking))",
    ),
    "delivery_cost": (
        rf"^(?!.*(?:{_SENDING_BACK}|refund| back))(?=.*{_PRICE})(?=.*{_CARRIAGE})",
        rf"^(?!.*(?:{_SENDING_BACK}|refund|dut(?:y|ies)))(?=.*{_PRICE})(?=.*{_CARRIAGE})",
    ),
    "delivery_time": (
        rf"^(?!.*(?:{_SENDING_BACK}|{_MONEY}|(?:have|got) to |must|lost))(?=.*(?:{ASKED['time']}))"
        rf"(?=.*(?:{_CARRIAGE}|arriv|dispatch|get here|to come))",
        rf"^(?!.*(?:{_SENDING_BACK}|{_MONEY}|warrant|guarantee|replace))(?=.*{DURATION})"
        r"(?!.*(?:address|date|report|tell us|\bhold\b))"
        r"(?=.*(?:deliver|ship|arrives?\b|dispatch))"
        r"(?!.*(?:of|from|after|beforehand) (?:delivery|dispatch))",
    ),
    "destination": (
        r"(?:ship|deliver|post|send)\w* (?:to|abroad|overseas|international\w*|outside|worldwide)\b(?! me)|countries",
        r"(?:ship|deliver|post|send|sent)\w* (?:only )?(?:to|abroad|overseas|international\w*|outside|worldwide"
        r"|within the|throughout|across)\b(?! you)",
    ),
}
# A clause on the left answers for the topics on the right too.
IMPLIED = {
    "warranty": ("defect",),
    "defect": ("warranty", "damage"),
    "damage": ("warranty",),
    "return": ("unwanted",),
    "unopened": ("opened",),
    "return_window": ("trial", "unopened"),
    "exchange": ("return",),
    "lost": ("delivery",),
    "express": ("delivery", "time"),
    "tracking": ("delivery",),
    "signature": ("delivery", "not_home"),
    "not_home": ("delivery",),
    "coupon": ("discount",),
    "gift_wrap": ("gift",),
    "instalments": ("payment",),
    "destination": ("abroad",),
    "amend": ("repair",),
    "holiday": ("extension",),
    "contact": ("weekend",),
    "installation": ("assembly",),
    "assembly": ("installation",),
}


@cache
def _compiled(asking: bool) -> list[tuple[str, re.Pattern[str]]]:
    patterns = NARROW | BROAD | (ASKED if asking else GIVEN)
    return [(name, re.compile(rf"(?:(?<!\w)|(?=n't))(?:{pattern})(?!\w)")) for name, pattern in patterns.items()]


@cache
def _common(asking: bool) -> list[tuple[str, re.Pattern[str]]]:
    return [(name, re.compile(asked if asking else answered)) for name, (asked, answered) in COMMON.items()]


def topics_in(text: str, *, asking: bool) -> tuple[set[str], str]:
    """The topics of a lower-case text, and the text without the words that named them."""
    topics: set[str] = set()
    named: set[int] = set()
    for name, pattern in _compiled(asking):
        for found in pattern.finditer(text):
            topics.add(name)
            named.update(_naming(found))
    topics.update(name for name, pattern in _common(asking) if pattern.search(text))
    rest = "".join(" " if at in named else letter for at, letter in enumerate(text))
    if not asking:
        topics |= {implied for topic in topics for implied in IMPLIED.get(topic, ())}
    return topics, rest


def _naming(found: re.Match[str]) -> list[int]:
    # In "send the kettle back", the kettle is still a word of its own.
    words = found[0].split(" ")
    if len(words) < 3:
        return list(range(*found.span()))
    return [*range(found.start(), found.start() + len(words[0])), *range(found.end() - len(words[-1]), found.end())]

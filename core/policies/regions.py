"""Which countries a policy's regions cover."""

from collections.abc import Iterable

from core.shared.spelling import keyword

_MEMBERS = "AT BE BG CY CZ DE DK EE ES FI FR GR HR HU IE IT LT LU LV MT NL PL PT RO SE SI SK"
_ISO_3166 = """
    AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR BS BT BV BW BY BZ
    CA CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ EC EE EG EH ER ES ET FI FJ FK FM FO
    FR GA GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW GY HK HM HN HR HT HU ID IE IL IM IN IO IQ IR IS IT JE
    JM JO JP KE KG KH KI KM KN KP KR KW KY KZ LA LB LC LI LK LR LS LT LU LV LY MA MC MD ME MF MG MH MK ML MM MN MO
    MP MQ MR MS MT MU MV MW MX MY MZ NA NC NE NF NG NI NL NO NP NR NU NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PW
    PY QA RE RO RS RU RW SA SB SC SD SE SG SH SI SJ SK SL SM SN SO SR SS ST SV SX SY SZ TC TD TF TG TH TJ TK TL TM
    TN TO TR TT TV TW TZ UA UG UM US UY UZ VA VC VE VG VI VN VU WF WS XK YE YT ZA ZM ZW
"""
EU = frozenset(_MEMBERS.split())
COUNTRIES = frozenset(_ISO_3166.split())
EVERYWHERE = "*"
REGIONS = COUNTRIES | {"EU", EVERYWHERE}


def region_code(text: str) -> str:
    return keyword(text).upper()


def covers(regions: Iterable[str], region: str | None) -> bool:
    """An unknown region is covered only by a policy for everywhere."""
    wanted = region_code(region or "")
    return any(named in (EVERYWHERE, wanted) or (named == "EU" and wanted in EU) for named in regions)


def countries_of(regions: Iterable[str]) -> frozenset[str]:
    named = tuple(regions)
    return frozenset(country for country in COUNTRIES if covers(named, country))

"""Tells English from other languages, by script and by small common words. The other names are best guesses."""

import unicodedata
from collections import Counter
from collections.abc import Container

from core.adapters.embedded.wording import WORD

UNKNOWN = "und"
# Words that are also common in English, such as "die", "no" and "me", stand for no other language.
_COMMON = {
    "en": "the i my you your it and to of for with this that have has not can please want would what where when how "
    "are be from need get will don't i'm it's i'd but they them there any about is was in on at do does did "
    "order refund",
    "es": "el los las una del que por para pero quiero quisiera pedido reembolso devolver llegó roto está dónde "
    "hola gracias mi es muy favor necesito puedo cuándo cómo compra dinero sí de la en un producto paquete "
    "cancelar hablar tengo",
    "fr": "le les une des du je j'ai mon ma mes est pas vous votre pour avec bonjour merci commande remboursement "
    "colis voudrais veux où ne et que de la en un oui cassé arrivé annuler suis n'ai c'est il ce au",
    "de": "der das ich nicht ist und mein meine meinen bitte möchte bestellung ein eine mit für wo wann wie habe "
    "sie danke hallo zurück geld kann wurde kaputt nein noch es zu rückerstattung stornieren ware",
    "it": "il che non sono mio mia vorrei voglio ordine rimborso grazie ciao buongiorno è della una un di la per "
    "favore arrivato rotto pacco dove ho prodotto annullare",
    "pt": "não meu minha quero gostaria pedido reembolso obrigado obrigada olá uma um com para que de está chegou "
    "veio produto encomenda onde você por favor dinheiro cancelar",
    "nl": "het een ik niet mijn graag bestelling wil voor zijn kapot geld terug waar bedankt hallo pakket heb de en "
    "van nog",
    "sv": "jag och inte min mitt är vill att ett pengarna tillbaka beställning hej tack har det jeg ikke og ordre "
    "tilbage",
    "pl": "nie jest się mój moje chcę proszę zamówienie zamówienia zwrot gdzie dzień dobry dziękuję pieniędzy czy na",
    "tr": "bir ve için değil istiyorum sipariş siparişim iade merhaba nerede lütfen ürün geldi",
    "id": "saya tidak yang dan ingin mau pesanan barang tolong belum sudah uang rusak ini mana",
    "hi": "hai hain nahi nahin mera meri mujhe kya kab kaise karna karo chahiye aayega hua paisa paise wapas kaha "
    "kahan aap ka ki ke ko se kar bhai abhi tak mila milega kitne ho raha gaya",
}
_WORDS = {language: frozenset(words.split()) for language, words in _COMMON.items()}
_ENGLISH = _WORDS.pop("en")
_SCRIPTS = {
    "CYRILLIC": "ru", "GREEK": "el", "ARABIC": "ar", "HEBREW": "he", "DEVANAGARI": "hi", "BENGALI": "bn", "TAMIL": "ta",
    "THAI": "th", "HANGUL": "ko", "HIRAGANA": "ja", "KATAKANA": "ja", "CJK": "zh",
}  # fmt: skip


def language_of(text: str, english_words: Container[str]) -> str:
    """`text` is plain and unmended."""
    if language := _by_script(text):
        return language
    words = [word for word in WORD.findall(text) if word not in ("sam", "xxx")]
    english = sum(word in _ENGLISH for word in words)
    hits, language = max(
        ((len(common.intersection(words)), name) for name, common in _WORDS.items()), key=lambda p: p[0]
    )
    strange = sum(word not in english_words for word in words)
    if hits > english and (hits >= 2 or len(words) == 1 or strange * 2 >= len(words)):
        return language
    return UNKNOWN if len(words) >= 3 and english * 5 < len(words) and strange >= 0.7 * len(words) else "en"


def _by_script(text: str) -> str | None:
    if text.isascii():
        return None
    scripts = Counter(unicodedata.name(letter, "?").split()[0].split("-")[0] for letter in text if letter.isalpha())
    latin = scripts.pop("LATIN", 0)
    if scripts.total() * 3 <= latin or not scripts:
        return None
    return "ja" if scripts["HIRAGANA"] else _SCRIPTS.get(scripts.most_common(1)[0][0], UNKNOWN)

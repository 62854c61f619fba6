"""Recognises a language in a column's name or a tag: `de`, `de-DE`, `deu_Latn`, `German`, `Deutsch (CH)`."""

import re

# The code, then its three-letter forms and its names.
_NAMES = """
af afr afrikaans; am amh amharic; ar ara arabic العربية arabisch arabe árabe; bg bul bulgarian български;
bn ben bengali bangla বাংলা; ca cat catalan català; cs ces cze czech čeština česky tschechisch;
cy cym welsh cymraeg; da dan danish dansk dänisch;
de deu ger german deutsch allemand alemán tedesco alemão duits niemiecki немецкий 德语 ドイツ語;
el ell gre greek ελληνικά griechisch;
en eng english englisch anglais inglés ingles inglese inglês engels angielski английский 英语 英文 英語 영어;
eo epo esperanto; es spa spanish español espanol castellano spanisch espagnol spagnolo espanhol испанский;
et est estonian eesti; eu eus basque euskara; fa fas persian farsi فارسی; fi fin finnish suomi finnisch;
fr fra fre french français francais französisch francés francese francês frans французский 法语;
ga gle irish gaeilge; gl glg galician galego; gn grn guarani; ha hau hausa; he heb hebrew עברית;
hi hin hindi हिन्दी हिंदी; hr hrv croatian hrvatski; hu hun hungarian magyar ungarisch;
id ind indonesian; is isl icelandic íslenska; it ita italian italiano italienisch italien;
ja jpn jp japanese 日本語 japanisch japonais japonés 日语; ko kor korean 한국어; la lat latin latein;
lt lit lithuanian lietuvių; lv lav latvian latviešu; mi mri maori māori; ms msa malay melayu;
nl nld dut dutch nederlands niederländisch néerlandais; no nb nor nob norwegian norsk;
pl pol polish polski polnisch polonais; pt por portuguese português portugiesisch portugais portugués;
qu que quechua; ro ron romanian română; ru rus russian русский russisch russe ruso; sk slk slovak slovenčina;
sl slv slovenian slovene slovenščina; sr srp serbian српски srpski; sv swe swedish svenska schwedisch;
sw swa swahili kiswahili; ta tam tamil தமிழ்; te tel telugu; th tha thai ไทย; tl tgl fil tagalog filipino;
tr tur turkish türkçe türkisch; uk ukr ukrainian українська; ur urd urdu اردو; vi vie vietnamese;
yo yor yoruba; zh zho chi cmn chinese mandarin 中文 汉语 漢語 chinesisch chinois chino; zu zul zulu
"""
_CODES = {name: names.split()[0] for names in _NAMES.split(";") for name in names.split()}
_QUALIFIED = re.compile(r"([^\s(_-]+)(?:(?:[-_@][a-z0-9]{2,8}){1,2}|\s*\(.*\))?")


def language_of(name: str | None) -> str | None:
    qualified = _QUALIFIED.fullmatch((name or "").casefold())
    return _CODES.get(qualified[1]) if qualified else None


def likeness(first: str | None, second: str | None) -> int:
    """2 for the same name or tag, 1 for the same language, and otherwise 0."""
    if not first or not second:
        return 0
    first, second = (name.casefold().replace("_", "-") for name in (first, second))
    if first == second:
        return 2
    return int((language_of(first) or first.split("-")[0]) == (language_of(second) or second.split("-")[0]))


def name_of(code: str) -> str:
    """In English, if the language is known."""
    language = language_of(code)
    return next((name.title() for name, its in _CODES.items() if its == language and len(name) > 3), code)

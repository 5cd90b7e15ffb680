"""Any text as LaTeX that pdflatex sets with the fonts of a basic installation, and no package."""

import re
import unicodedata

LETTER_MACRO = (
    r"\providecommand{\harnessletter}[2]{\ifdefined\Umathchar#1\else{[}U+#2{]}\fi}"
    "% pdflatex has no font for some letters"
)
"""XeLaTeX and LuaLaTeX get the letter. A document with fonts for it can define this macro first."""

_IN_MATH = {
    "†": "dagger", "‡": "ddagger", "∞": "infty", "↑": "uparrow", "↓": "downarrow", "→": "rightarrow", "±": "pm",
    "\N{MULTIPLICATION SIGN}": "times", "≤": "leq", "≥": "geq", "≈": "approx", "·": "cdot", "✓": "surd", "★": "star",
    "\N{MICRO SIGN}": "mu", "ς": "varsigma", "ϵ": "epsilon", "ϕ": "phi", "\N{MINUS SIGN}": "relbar",
}  # fmt: skip
_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho sigma tau upsilon varphi "
    "chi psi omega A B Gamma Delta E Z H Theta I K Lambda M N Xi O Pi P Sigma T Upsilon Phi X Psi Omega"
)
_GREEK_LETTERS = [chr(code) for start in (0x3B1, 0x391) for code in range(start, start + 25) if code != start + 17]
# The places of U+0410 to U+044F in the AMS's Cyrillic font.
_CYRILLIC = b"ABVGDE\x11ZI\x12KLMNOPRSTUFHCQXW_Y^\x03\x10\x17abvgde\x19zi\x1aklmnoprstufhcqxw\x7fy~\x0b\x18\x1f"
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327", "`'^~=u.\"rHvdc", strict=True)
)
_WRITTEN = (
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
        ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "`": r"\textasciigrave{}",
        "“": "``", "”": "''", "\N{LEFT SINGLE QUOTATION MARK}": "`", "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    }
    | {character: character for character in "ßæÆœŒøØłŁ\N{LATIN SMALL LETTER DOTLESS I}\N{EN DASH}—…§°"}
    | {character: rf"\ensuremath{{\{name}}}" for character, name in _IN_MATH.items()}
    | {
        letter: rf"\ensuremath{{\{name}}}" if len(name) > 1 else name
        for letter, name in zip(_GREEK_LETTERS, _GREEK.split(), strict=True)
    }
    | {
        chr(0x410 + index): rf"{{\font\cyr=wncyr10 at 1em\relax\cyr\char{place}}}"
        for index, place in enumerate(_CYRILLIC)
    }
)  # fmt: skip


def latex_text(text: str) -> str:
    letters = unicodedata.normalize("NFC", re.sub(r"[\s\x00-\x1f\x7f]", " ", text))
    return re.sub("-(?=-)", "-{}", "".join(map(_letter, letters)))


def letters_without_a_font(latex: str) -> str:
    return "".join(dict.fromkeys(re.findall(r"\\harnessletter\{(.)\}", latex)))


def _letter(letter: str) -> str:
    if letter in _WRITTEN or letter.isascii():
        return _WRITTEN.get(letter, letter)
    base, *accents = unicodedata.normalize("NFKD", letter)
    if base.isascii() or base in _WRITTEN:
        if len(accents) == 1 and accents[0] in _ACCENTS:
            return rf"\{_ACCENTS[accents[0]]}{{{_letter(base)}}}"
        if not accents:
            shift = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}
            return f"{shift.get(unicodedata.decomposition(letter).split()[0], '')}{{{_letter(base)}}}"
    return rf"\harnessletter{{{letter}}}{{{ord(letter):04X}}}"

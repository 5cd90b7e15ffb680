"""Any text as LaTeX that pdflatex sets with the fonts of a basic installation, and no package."""

import re
import unicodedata

# XeLaTeX and LuaLaTeX get a letter that pdflatex has no font for. A document may define that macro first.
_DEFINITIONS = {
    r"\harnessletter": r"\providecommand{\harnessletter}[2]{\ifdefined\Umathchar#1\else{[}U+#2{]}\fi}",
    r"\usefont{U}{wncy}": r"\DeclareFontFamily{U}{wncy}{}\DeclareFontShape{U}{wncy}{m}{n}{<->wncyr10}{}",
}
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
# Each letter's place in the AMS's Cyrillic font.
_CYRILLIC = dict(zip(
    [*map(chr, range(0x410, 0x450)), *"\u0401\u0451\u0404\u0454\u0406\u0456"],
    b"ABVGDE\x11ZI\x12KLMNOPRSTUFHCQXW_Y^\x03\x10\x17abvgde\x19zi\x1aklmnoprstufhcqxw\x7fy~\x0b\x18\x1f"
    b"\x13\x1b\x05\x0d\x04\x0c",
    strict=True,
))  # fmt: skip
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
    | {character: character for character in "ßæÆœŒøØłŁ\N{LATIN SMALL LETTER DOTLESS I}\N{EN DASH}—…§¶°©®™£½"}
    | {character: rf"\ensuremath{{\{name}}}" for character, name in _IN_MATH.items()}
    | {
        letter: rf"\ensuremath{{\{name}}}" if len(name) > 1 else name
        for letter, name in zip(_GREEK_LETTERS, _GREEK.split(), strict=True)
    }
    | {letter: rf"{{\usefont{{U}}{{wncy}}{{m}}{{n}}\symbol{{{place}}}}}" for letter, place in _CYRILLIC.items()}
)  # fmt: skip


def latex_text(text: str) -> str:
    letters = unicodedata.normalize("NFC", re.sub(r"[\s\x00-\x1f\x7f]", " ", text))
    return re.sub("-(?=-)", "-{}", "".join(map(_letter, letters)))


def definitions_for(latex: str) -> list[str]:
    """The lines that must come before it."""
    return [line for use, line in _DEFINITIONS.items() if use in latex]


def letters_without_a_font(latex: str) -> str:
    return "".join(dict.fromkeys(re.findall(r"\\harnessletter\{(.)\}", latex)))


def _letter(letter: str) -> str:
    if letter in _WRITTEN or letter.isascii():
        return _WRITTEN.get(letter, letter)
    base, *accents = list(unicodedata.normalize("NFKD", letter))
    if base.isascii() and base.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return rf"\{_ACCENTS[accents[0]]}{{{_letter(base)}}}"
    if base in _GREEK_LETTERS and accents == ["\N{COMBINING ACUTE ACCENT}"]:
        return rf"\ensuremath{{\acute{{{_letter(base)}}}}}"
    if (base.isascii() or base in _WRITTEN) and not accents:
        shift = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}
        return f"{shift.get(unicodedata.decomposition(letter).split()[0], '')}{{{_letter(base)}}}"
    return rf"\harnessletter{{{letter}}}{{{ord(letter):04X}}}"

"""Writes a table as LaTeX, Markdown or CSV. In each, whatever teams typed stays text."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from hdrboard_server.organizing.tabular import Row, as_csv
from hdrboard_server.report.tables import Cell, Table

_ROWS_ON_A_PAGE = 30
_LATEX_SIGNS = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "-": "-{}",  # or two would join into a dash
    "µ": r"$\mu$",
    "×": r"$\times$",
}
# What pdfLaTeX sets in its default font encoding.
_LATEX_LETTERS = "ßøØłŁæÆœŒ–—‘’“”…"  # noqa: RUF001
_LATEX_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_LATEX_HEAD = r"""% Needs \usepackage{booktabs, longtable, graphicx}.
% pdfLaTeX shows a character of another script by its number. Define \othersign first to set it.
\providecommand{\othersign}[2]{\ifdefined\Umathcode#1\else[U+#2]\fi\allowbreak}"""


def as_latex(table: Table) -> str:
    def cell(each: Cell) -> str:
        text = latex_text(each.text) if each.text else "--"
        if each.note:
            text += rf"\textsuperscript{{{table.notes[each.note]}}}"
        return text + (rf"\textsubscript{{({each.rank})}}" if each.rank else "")

    def line(cells: Iterable[str]) -> str:
        return "{}" + " & ".join(cells) + r" \\"  # the braces keep a [ or * from the line before

    alignment = "l" * len(table.headings)  # ranks trail the numbers, which thus line up on the left
    caption = rf"\caption{{{latex_text(table.caption)}}}"
    head = [r"\toprule", line(map(latex_text, table.headings)), r"\midrule"]
    body = [*(line(map(cell, row)) for row in table.rows), r"\bottomrule"]
    notes = [
        rf"\par{{\footnotesize\textsuperscript{{{mark}}} {latex_text(note)}\par}}"
        for note, mark in table.notes.items()
    ]
    if len(table.rows) > _ROWS_ON_A_PAGE:
        lines = [
            r"{\footnotesize\setlength{\tabcolsep}{3pt}",  # it spans pages, and so cannot be scaled
            rf"\begin{{longtable}}{{p{{0.16\linewidth}}{alignment[1:]}}}",
            caption + r"\\",
            *head,
            r"\endfirsthead",
            *head,
            r"\endhead",
            *body,
            r"\end{longtable}}",
            *notes,
        ]
    else:
        lines = [
            r"\begin{table*}",
            r"\centering",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{alignment}}}",
            *head,
            *body,
            r"\end{tabular}}",
            *notes,
            caption,
            r"\end{table*}",
        ]
    return "\n".join([_LATEX_HEAD, *lines, ""])


def latex_document(tables: Iterable[str], figures: Iterable[str]) -> str:
    """One that shows the files of those names."""
    return "\n".join(
        [
            r"\documentclass{article}",
            r"\usepackage[a4paper, landscape, margin=15mm]{geometry}",
            r"\usepackage{booktabs, longtable, graphicx}",
            r"\begin{document}",
            *(rf"\input{{{name}}}\clearpage" for name in tables),
            r"\raggedright",
            *(rf"\includegraphics[width=0.42\linewidth]{{{name}}}" for name in figures),
            r"\end{document}",
            "",
        ]
    )


def latex_text(text: str) -> str:
    def spell(sign: str) -> str:
        letter, *accents = list(unicodedata.normalize("NFD", sign))
        is_accented = sign <= "ž" and letter.isascii() and set(accents) <= set(_LATEX_ACCENTS)
        if is_accented or sign in _LATEX_LETTERS:
            return sign
        return rf"\othersign{{{sign}}}{{{ord(sign):04X}}}"

    return "".join(_LATEX_SIGNS.get(sign) or spell(sign) for sign in text)


def as_markdown(table: Table) -> str:
    def cell(each: Cell) -> str:
        mark = f"<sup>{_markdown_text(table.notes[each.note])}</sup>" if each.note else ""
        return (_markdown_text(each.text) or "–") + mark + (f" ({each.rank})" if each.rank else "")

    rows = [
        map(_markdown_text, table.headings),
        ("--:" if column in table.numeric else "---" for column in range(len(table.headings))),
        *(map(cell, row) for row in table.rows),
    ]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    notes = [
        f"<sup>{_markdown_text(mark)}</sup> {_markdown_text(note)}"
        for note, mark in table.notes.items()
    ]
    return "\n\n".join([grid, *notes, _markdown_text(table.caption)]) + "\n"


def as_spreadsheet(table: Table) -> str:
    """Ranks and notes get columns of their own, so that numbers stay numbers."""
    ranked = {column for row in table.rows for column, cell in enumerate(row) if cell.rank}

    def flattened(row: list[Cell]) -> Row:
        flat: Row = {}
        for column, (heading, cell) in enumerate(zip(table.headings, row, strict=True)):
            flat[heading] = cell.value if column in table.numeric else cell.text
            if column in ranked:
                flat[f"{heading} rank"] = cell.rank
        return flat | ({"Note": row[0].note} if table.notes else {})

    return "".join(as_csv(map(flattened, table.rows)))


WRITERS: dict[str, Callable[[Table], str]] = {
    "tex": as_latex,
    "md": as_markdown,
    "csv": as_spreadsheet,
}


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~$&@#!]|:(?! )|(?<=www)\.", r"\\\g<0>", text)

"""LaTeX and PDF."""

import shutil
import subprocess

import numpy as np
import pytest

import fcars

NAMES = [r"R&D_50% \input{x}", "[a]#1", "*b^2~", "$x$ <|>", '"q"--!`', "}größe≥α"]
needs_latex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")),
    reason="needs pdflatex with TikZ, and pdftotext",
)


@pytest.fixture
def context():
    return fcars.Context(np.tri(len(NAMES)), NAMES, NAMES)


def printed(folder, name):
    """The text of the PDF that pdflatex makes, without spaces."""
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", f"{name}.tex"]
    result = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    assert result.returncode == 0, result.stdout[-1500:]
    text = subprocess.check_output(["pdftotext", "-raw", f"{name}.pdf", "-"], cwd=folder).decode()
    # LaTeX's default fonts draw an underscore as a rule, which is no text.
    return text.replace(" ", "").replace("_", "")


def assert_names_stay_text(text, times):
    for name in [r"R&D50%\input{x}", "[a]#1", "*b", "$x$<|>", '"q"--!', "≥α"]:
        assert text.count(name) >= times, (name, text)


@needs_latex
def test_a_diagram_compiles_by_itself_on_one_page(context, tmp_path):
    context.lattice().write(tmp_path / "a.tex")
    text = printed(tmp_path, "a")
    assert_names_stay_text(text, 2)
    assert text.count("\f") == 1


@needs_latex
def test_every_export_compiles_in_a_paper(context, tmp_path):
    context.lattice().write(tmp_path / "a.tex", color="support")
    rules = context.implications()
    parts = [
        r"\resizebox{20cm}{!}{\input{a}}",
        context.lattice().to_tikz(),
        context.to_latex(),
        rules.to_latex(),
    ]
    parts += [fcars.Implications(rules).to_latex(), context.subcontext([], []).to_latex(), "End"]
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{tikz}\usepackage[paperwidth=99cm]{geometry}"
        + "\\begin{document}\n"
        + "\n\n".join(parts)
        + "\n\\end{document}",
        encoding="utf-8",
    )
    text = printed(tmp_path, "paper")
    assert_names_stay_text(text, 8)
    assert "End" in text


@needs_latex
def test_the_signs_of_scales_and_units_compile_without_bitmap_fonts(tmp_path):
    table = fcars.Context([[1, 1]], ["t ∈ [35°, 37°] ± 1"], ["µg·m³ × 2", "¬a ∧ b ⊆ c"]).to_latex()
    document = rf"\documentclass{{article}}\begin{{document}}{table}\end{{document}}"
    (tmp_path / "a.tex").write_text(document, encoding="utf-8")
    assert "t∈[35" in printed(tmp_path, "a")
    assert b"Type 3" not in subprocess.check_output(["pdffonts", tmp_path / "a.pdf"])


def test_the_cross_table():
    assert fcars.Context([[1, 0]], ["[a]"], ["50%", "b"]).to_latex().splitlines() == [
        r"\begin{tabular}{l|cc}",
        r" & 50\% & b \\",
        r"\hline",
        r"{}[a] & $\times$ &  \\",
        r"\end{tabular}",
    ]


def test_a_pdf_has_no_type_3_font(context, tmp_path):
    context.lattice().write(tmp_path / "a.pdf")
    content = (tmp_path / "a.pdf").read_bytes()
    assert (b"/Type3" in content, b"/FontFile2" in content) == (False, True)


@needs_latex
def test_every_greek_letter_compiles(tmp_path):
    letters = "".join(map(chr, [*range(0x391, 0x3A2), *range(0x3A3, 0x3CF)]))
    table = fcars.Context([[1], [1]], [letters, "Άνθρωπος ὁδῷ ἡ"], ["ϕϑ"]).to_latex()
    assert table.isascii()
    document = rf"\documentclass{{article}}\begin{{document}}{table}\end{{document}}"
    (tmp_path / "a.tex").write_text(document)
    assert "ABΓ" in printed(tmp_path, "a")

"""The elements and the table builder."""

from explorer.report import html


def test_text_is_escaped_and_markup_is_not():
    assert html.p("<b>", html.b("&"), None, [1, ("<",)]) == "<p>&lt;b&gt;<b>&amp;</b>1&lt;</p>"
    assert html.b("x") + "<" == "<b>x</b>&lt;"
    assert html.join("<", html.BR, between="&") == "&lt;&amp;<br>"


def test_attributes():
    made = html.a(key='"', class_={"on": True, "off": False}, aria_pressed=False, role=None, title=html.Html('"<'))
    assert made == '<a class="on" aria-pressed="false" title="&#34;&lt;" data-key="&#34;" tabindex="0"></a>'


def test_a_table_aligns_numbers_and_marks_the_chosen_row():
    rows = [html.row("<", html.cell(1, class_="best"), "x", key=0), [html.cell("all", colspan=2), "y"]]
    assert html.table(["A", "B", "C"], rows, "dense", chosen=0, text_columns=(0, -1)) == (
        '<div class="scroll"><table class="dense">'
        '<thead><tr><th>A</th><th class="number">B</th><th>C</th></tr></thead><tbody>'
        '<tr class="chosen" data-key="0" tabindex="0"><td>&lt;</td><td class="number best">1</td><td>x</td></tr>'
        '<tr><td colspan="2">all</td><td>y</td></tr></tbody></table></div>'
    )

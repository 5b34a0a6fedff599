"""Text that its author marked as private reaches no section, page, title or digest."""

import pytest

from cloneapp.corpus.prose import clean, clean_header_value, list_own_sentences

CLOSED = [
    ('{{% hugo-encryptor "pw" %}}', "{{% /hugo-encryptor %}}"),
    ('{{< fixit-encryptor password="pw" >}}', "{{< /fixit-encryptor >}}"),
    ('{{< details password="pw" >}}', "{{< /details >}}"),
    ("{{< private >}}", "{{< /private >}}"),
    ('{{< div class="note secret" >}}', "{{< /div >}}"),
    ("::: hidden", ":::"),
    ("::: {.content-hidden}", ":::"),
    ('::: {.content-hidden when-format="html"}', ":::"),
    ("::::private", "::::"),
    ("::secret", "::"),
    ("{% if false %}", "{% endif %}"),
    ("{%- if false -%}", "{%- endif -%}"),
    ("{% unless true %}", "{% endunless %}"),
    ("{% encrypt pw %}", "{% endencrypt %}"),
    ('{% secret(password="pw") %}', "{% end %}"),
    ("{% comment %}", "{% endcomment %}"),
    ("{{ if false }}", "{{ end }}"),
    ("{% capture notes %}", "{% endcapture %}"),
    ("{%- capture notes -%}", "{%- endcapture -%}"),
    ("{% set notes %}", "{% endset %}"),
    ("{% set notes | indent(width=2) %}{% set n = 1 %}", "{% endset %}"),
    ("{% macro notes(a=1) %}", "{% endmacro %}"),
    ("{#note", "#}"),
    ("{{/*", "*/}}"),
    ("{/*", "*/}"),
    ("{{!--", "--}}"),
    ("%%", "%%"),
    ("<!--", "-->"),
    ("<p hidden>", "</p>"),
    ("<DIV HIDDEN>", "</DIV>"),
    ('<div style="display : none">', "</div>"),
    ('<div style="color: red; DISPLAY: NONE">', "</div>"),
    ("<span style='visibility:hidden'>", "</span>"),
    ('<section class="box is-private">', "</section>"),
    ("<div class=hidden>", "</div>"),
    ('<div\n  data-password="pw"\n>', "</div>"),
    ("<Private>", "</Private>"),
    ('<Protected password="pw">', "</Protected>"),
    ('<Box style={{ display: "none" }}>', "</Box>"),
    ("<template>", "</template>"),
]


@pytest.mark.parametrize(("opening", "closing"), CLOSED)
@pytest.mark.parametrize("inside", ["CANARY", "## CANARY\n\n```\nCANARY\n```\n\n> CANARY"])
def test_a_private_wrapper_takes_its_text_and_no_more(opening, closing, inside):
    text = clean(f"Before.\n\n{opening}\n{inside}\n{closing}\n\nAfter.")
    assert text == "Before.\n\nAfter."


@pytest.mark.parametrize("opening", [opening for opening, _ in CLOSED])
def test_an_unclosed_private_wrapper_takes_the_rest(opening):
    assert clean(f"Before.\n\n{opening}\nCANARY\n\n## More\n\nCANARY") == "Before."


@pytest.mark.parametrize(
    "written",
    [
        "> ```\n> code\n\n<!-- CANARY -->",
        "- ```\n  code\n\n<!-- CANARY -->",
        "```\ncode\n\n<!-- CANARY -->",
        "A stray ` here <!-- CANARY `x` -->",
        "Text {#CANARY#} here",
        "## Title {#CANARY#}",
        "## Title {#id} <!-- CANARY -->",
        "<div hidden><div>x</div>CANARY</div>",
        "::: hidden\n::: note\nx\n:::\nCANARY\n:::",
        "{% if false %}{% if x %}y{% endif %}CANARY{% endif %}",
        "[CANARY]{.private}",
        "## Pay {.private}\n\nCANARY\n\n### More\n\nCANARY",
        "CANARY\n{: .hidden}",
        "> [!secret]\n> CANARY",
        "!!! private\n    CANARY\n\n    CANARY",
        "<!-- private -->\nCANARY\n<!-- /private -->",
        "```{r include=FALSE}\nCANARY\n```",
        "<pre hidden>CANARY</pre>",
        "<pre>x <!-- CANARY --></pre>",
        "[//]: # (CANARY)",
        "[//]: #CANARY",
        "{% if true %}x{% else %}CANARY{% endif %}",
        "{% if x %}y{% elsif false %}CANARY{% endif %}",
        "{% # CANARY {{{a}}} %}",
        "<div hidden/>CANARY</div>",
        '<div id="private-notes">CANARY</div>',
        '<div style="display:/**/none">CANARY</div>',
        "<?php /* CANARY */ ?>",
        "<!— CANARY —>",
        "::: {#private}\nCANARY\n:::",
        '::: {style="display: none"}\nCANARY\n:::',
        ":::: hidden\nx\n:::\nCANARY\n::::",
        "{{< highlight go >}}x\n\n<!-- CANARY -->\n\n<pre>y</pre>",
    ],
)
def test_other_ways_to_hide_text(written):
    text = clean(f"Before.\n\n{written}")
    assert text.startswith("Before.")
    assert "CANARY" not in text


@pytest.mark.parametrize(
    "written",
    [
        '<div class="overflow-hidden">Kept.</div>',
        '<p aria-hidden="false" title="The hidden cost">Kept.</p>',
        ":::tip Keep your private key safe\nKept.\n:::",
        '{{< icon name="secret" >}}\n\nKept.',
        '<input type="password">\n\nKept.',
        "{% if page.comments %}Kept.{% endif %}",
    ],
)
def test_a_wrapper_that_only_resembles_a_private_one_keeps_its_text(written):
    assert list_own_sentences(clean(written)) == ["Kept."]


@pytest.mark.parametrize(
    ("title", "shown"),
    [
        ("Leaving <!-- for CANARY --> soon", "Leaving soon"),
        ("Leaving <span hidden>CANARY", "Leaving"),
        ("Why `<!-- -->` and <template> differ", "Why `<!-- -->` and <template> differ"),
    ],
)
def test_a_title_loses_only_what_is_private(title, shown):
    assert clean_header_value(title) == shown


@pytest.mark.parametrize(
    "private",
    [
        "[private]SECRET[/private]",
        '[passster password="x"]SECRET[/passster]',
        "#+BEGIN_COMMENT\nSECRET\n#+END_COMMENT",
        '::: {.content-visible when-profile="private"}\nSECRET\n:::',
        "<!--members-only-->\n\nSECRET",
    ],
)
def test_the_private_parts_of_exported_blogs(private):
    assert clean(f"A [hidden] cost, and [b]more[/b].\n\n{private}").strip() == "A [hidden] cost, and [b]more[/b]."


@pytest.mark.parametrize(
    "tag",
    ['{% set secret = "SECRET" %}', '{% set a = {b: {c: {d: "SECRET"}}} %}', '{% assign a = "SECRET" %}',
     '{{ define "a" }}SECRET{{ end }}', "{% raw %}{% capture a %}{% endraw %}"],
)  # fmt: skip
def test_a_definition_hides_only_itself(tag):
    assert clean(f"Before.\n\n{tag}\n\nAfter.") == "Before.\n\nAfter."

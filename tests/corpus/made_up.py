"""Small made-up JATS articles."""

import io
import re
import tarfile

from stack.corpus.blocks import read_blocks
from stack.corpus.jats import read_documents

FAMILIES = ["Abara", "Birch", "Costa", "Dube", "Eto", "Faro", "Gill", "Haas", "Ito"]


def reference(key, pmid=None, doi=None, title=None, family="Abara", year=2010, more=""):
    names = "".join(
        f"<name><surname>{name}</surname><given-names>A</given-names></name>"
        for name in (family, "Yu", "Zorn")
    )
    ids = "".join(f'<pub-id pub-id-type="{k}">{v}</pub-id>' for k, v in (("pmid", pmid), ("doi", doi)) if v)
    return (
        f'<ref id="{key}"><element-citation><person-group person-group-type="author">{names}</person-group>'
        f"<article-title>{title or f'A long account of how millet fared in trial {key}'}</article-title>"
        f"<source>Field Notes</source><year>{year}</year>{more}{ids}</element-citation></ref>"
    )


NINE = "".join(reference(f"r{n}", pmid=n, family=family) for n, family in enumerate(FAMILIES, 1))


def article(
    body="Millet grows fast [{1}].", references=NINE, pmid=100, meta="", kind="research-article", after=""
):
    """In `body`, {3} is a link to the third reference, and {3:text} one with that text."""
    body = re.sub(
        r"\{(\d)(?::([^}]*))?\}",
        lambda m: f'<xref ref-type="bibr" rid="r{m[1]}">{m[1] if m[2] is None else m[2]}</xref>',
        body,
    )
    id = f'<article-id pub-id-type="pmid">{pmid}</article-id>' if pmid else ""
    return (
        f'<article xmlns:xlink="http://www.w3.org/1999/xlink" article-type="{kind}">'
        f"<front><article-meta>{id}{meta}</article-meta></front>"
        f"<body>{body if body.startswith(('<p>', '<sec')) else f'<p>{body}</p>'}</body>"
        f"<back><ref-list>{references}</ref-list></back>{after}</article>"
    )


def document(xml):
    (found,) = read_documents(xml if isinstance(xml, bytes) else xml.encode())
    return found


def cited(xml):
    """Each citing sentence, with the PMIDs that it cites."""
    found = document(xml)
    return [
        (block.text[block.start : block.end], [int(found.references[key].pmid) for key in block.references])
        for block in read_blocks(found)
    ]


def tar(members, mode="w:gz"):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as archive:
        for name, content in members.items():
            content = content if isinstance(content, bytes) else content.encode()
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()

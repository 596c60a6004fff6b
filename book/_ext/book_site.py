"""The Sphinx extension that turns plain notebooks into the site's pages."""

import contextlib
import hashlib
import os
import shutil
from pathlib import Path
from typing import Any

import chapters
import jupyter_cache
import nbformat
from docutils import nodes
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.config import Config

import jpegnn
from jpegnn.course import Run

_SITE_TAGS = {
    "plot": ["hide-input"],
    "check": ["hide-input", "remove-output"],
    "solution": ["hide-cell"],
}


def cache_key(package: Path) -> str:
    """Hash what a chapter's output depends on beyond its own code."""
    digest = hashlib.sha256(repr(Run.from_environment()).encode())
    for path in sorted(package.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(path.relative_to(package).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()[:16]


def configure(app: Sphinx, config: Config) -> None:
    os.environ["JPEGNN_STATIC"] = "1"  # The chapters' kernels inherit it.
    if folder := os.environ.get("JPEGNN_DATA"):  # They run in temporary folders.
        os.environ["JPEGNN_DATA"] = str(Path(folder).expanduser().resolve())
    key = cache_key(Path(jpegnn.__file__).parent)
    config.nb_execution_cache_path = str(Path(app.outdir).parent / ".jupyter_cache" / key)
    config.html_static_path.append(str(Path(__file__).with_name("static")))
    config.html_css_files.append(("book.css", {}))
    config.html_js_files.append(("book.js", {}))


def with_drop_downs(notebook: NotebookNode) -> NotebookNode:
    """Translate the book's tags into MyST-NB's drop-downs, in place."""
    for cell in notebook.cells:
        if tag := chapters.fold(cell):
            cell.metadata.tags += _SITE_TAGS[tag]
            cell.metadata.mystnb = {
                "code_prompt_show": f"Show {chapters.FOLDED[tag]}",
                "code_prompt_hide": f"Hide {chapters.FOLDED[tag]}",
            }
    return notebook


def fold_cells(app: Sphinx, docname: str, source: list[str]) -> None:
    if str(app.env.doc2path(docname)).endswith(".ipynb"):
        source[0] = nbformat.writes(with_drop_downs(nbformat.reads(source[0], as_version=4)))


def drop_widgets(app: Sphinx, doctree: nodes.document) -> None:
    """Remove progress bars, which mean nothing on a finished page and need scripts from a CDN."""
    app.env.nb_metadata[app.env.docname].pop("js_files", None)  # type: ignore[attr-defined]
    for node in list(doctree.findall(nodes.container)):
        if node.get("mime_type") == chapters.WIDGET:
            bundle, output = node.parent, node.parent.parent
            output.remove(bundle)
            if not output.children:
                output.parent.remove(output)


def write_executed(app: Sphinx, error: Exception | None) -> None:
    """Write the notebooks with their outputs beside the site, for the course pack."""
    if error:
        return
    cache = jupyter_cache.get_cache(app.config.nb_execution_cache_path)
    executed = app.outdir.parent / chapters.EXECUTED
    shutil.rmtree(executed, ignore_errors=True)
    executed.mkdir()
    for path in chapters.notebooks(app.srcdir):
        chapter = chapters.read(path)
        with contextlib.suppress(KeyError):  # It failed to run, which the build has reported.
            _, merged = cache.merge_match_into_notebook(with_drop_downs(chapter))
            nbformat.write(merged, executed / path.name)


def name_toggles(app: Sphinx, page: str, template: str, context: dict[str, Any], _: Any) -> None:
    """Let a folded cell go by its visible words, which is what a user of voice control says."""
    if "body" in context:
        label = '<summary aria-label="Toggle hidden content">'  # myst-nb's
        context["body"] = context["body"].replace(label, "<summary>")


def setup(app: Sphinx) -> dict[str, bool]:
    app.setup_extension("site_downloads")
    app.setup_extension("site_search")
    app.connect("html-page-context", name_toggles)
    app.connect("config-inited", configure)
    app.connect("source-read", fold_cells)
    app.connect("doctree-read", drop_widgets)
    app.connect("build-finished", write_executed)
    return {"parallel_read_safe": True}

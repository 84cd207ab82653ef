"""Pages that are one file: they hold the dashboard's own styles and code, and allow nothing else to run."""

import base64
import hashlib
import posixpath
import re
from functools import cache
from typing import Any

from jinja2 import Environment, FileSystemLoader

from earwitness.services.dashboard import STATIC

TEMPLATES = Environment(loader=FileSystemLoader(STATIC.with_name("templates")), autoescape=True)
IMPORT = re.compile(r'^import (\{[^}]*\}) from "(.+)";$', re.M)
EXPORT = re.compile(r"^export (?=(?:async function|function|class|const) (\w+))", re.M)


def document(
    template: str, styles: tuple[str, ...], module: str | None = None, **values: Any
) -> tuple[str, str]:
    """With its content security policy."""
    style = "".join((STATIC / name).read_text("utf-8") for name in styles)
    script = _bundle(module) if module else ""
    policy = (
        f"default-src 'none'; img-src data:; base-uri 'none'; form-action 'self'; style-src {_hash(style)}"
    )
    policy += f"; script-src {_hash(script)}; require-trusted-types-for 'script'" * bool(script)
    icon = base64.b64encode((STATIC / "icon.svg").read_bytes()).decode()
    page = TEMPLATES.get_template(template).render(
        values, style=style, script=script, policy=policy, icon=icon
    )
    return page, policy


@cache
def _bundle(entry: str) -> str:
    """A module and those that it imports, each in a scope of its own. They use only named imports."""
    done: dict[str, str] = {}

    def add(name: str) -> None:
        def link(found: re.Match[str]) -> str:
            if (other := posixpath.normpath(posixpath.join(posixpath.dirname(name), found[2]))) not in done:
                add(other)
            return f'const {found[1]} = modules["{other}"];'

        text = IMPORT.sub(link, (STATIC / name).read_text("utf-8"))
        body = f"{EXPORT.sub('', text)}return {{ {', '.join(EXPORT.findall(text))} }};"
        done[name] = f'modules["{name}"] = (() => {{\n{body}\n}})();\n'

    add(entry)
    return "const modules = {};\n" + "".join(done.values())


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

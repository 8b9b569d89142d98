"""Follow a definition through all that it names and imports, by reading source and not running it.

The unit is a module's top-level statement: a function, a whole class or a constant. A statement
that defines nothing, such as a call, counts for every definition of its module.
"""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import resolve_name
from pathlib import Path

Definitions = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
ON_IMPORT = ""  # the name under which a module keeps its statements that define nothing


@dataclass
class Reach:
    """All that some definitions can run."""

    code: dict[str, str] = field(default_factory=dict)  # by dotted name, without any prose
    files: set[Path] = field(default_factory=set)  # data that the code names, beside its module
    libraries: set[str] = field(default_factory=set)  # as they are imported


@dataclass
class _Definition:
    code: list[str] = field(default_factory=list)
    names: set[str] = field(default_factory=set)  # dotted, as they are written
    imports: list[tuple[str, str]] = field(default_factory=list)  # inside it: name and target
    strings: set[str] = field(default_factory=set)


class Sources:
    """The source of one package. Each file is read once, when it is first needed."""

    def __init__(self, folders: dict[str, Path]) -> None:
        """`folders` holds the package's own, and that of any subpackage that lies elsewhere."""
        self._folders, self._package = folders, min(folders, key=len)
        self._modules: dict[str, _Module | None] = {}

    def reach(self, names: Iterable[str]) -> Reach:
        """What the definitions with these dotted names need. A module's name stands for it all."""
        found, seen, waiting = Reach(), set[str](), list(names)
        for name in waiting:
            module, inside = self._split(name)
            if module is None or (inside and not module.has(inside[0])):
                raise LookupError(f"There is no {name}.")
        while waiting:
            if (name := waiting.pop()) not in seen:
                seen.add(name)
                waiting += self._visit(name, found)
        return found

    def _visit(self, name: str, found: Reach) -> Iterator[str]:
        module, inside = self._split(name)
        if module is None:
            found.libraries |= {name.partition(".")[0]} - sys.stdlib_module_names
            return
        if not inside:
            yield from (f"{module.name}.{each}" for each in (*module.statements, *module.imports))
            return
        head, *attributes = inside
        yield f"{module.name}.{ON_IMPORT}"
        for target in module.imports.get(head, ()):
            found.code[f"{module.name}.{head} = {target}"] = ""
            yield ".".join([target, *attributes])
        if head in module.statements and f"{module.name}.{head}" not in found.code:
            definition = module.definition(head)
            found.code[f"{module.name}.{head}"] = "".join(definition.code)
            found.files |= {module.data[text] for text in definition.strings & module.data.keys()}
            for written in definition.names:
                first, dot, rest = written.partition(".")
                yield from (to + dot + rest for bound, to in definition.imports if bound == first)
                if module.has(first):
                    yield f"{module.name}.{written}"

    def _split(self, name: str) -> tuple[_Module | None, list[str]]:
        """The module that a dotted name lies in, and the rest of the name."""
        parts = name.split(".")
        if parts[0] == self._package:
            for length in range(len(parts), 0, -1):
                if all(parts[:length]) and (module := self._module(".".join(parts[:length]))):
                    return module, parts[length:]
        return None, []

    def _module(self, name: str) -> _Module | None:
        if name not in self._modules:
            root = max(
                (each for each in self._folders if f"{name}.".startswith(f"{each}.")), key=len
            )
            path = self._folders[root].joinpath(*name.removeprefix(root).split(".")[1:])
            files = [p for p in (path / "__init__.py", path.with_suffix(".py")) if p.is_file()]
            self._modules[name] = _Module(name, files[0]) if files else None
        return self._modules[name]


class _Module:
    def __init__(self, name: str, path: Path) -> None:
        self.name, self._path = name, path
        self._package = name if path.name == "__init__.py" else name.rpartition(".")[0]
        self.statements: dict[str, list[ast.stmt]] = defaultdict(list)
        self.imports: dict[str, list[str]] = defaultdict(list)
        self._definitions: dict[str, _Definition] = {}
        self._sort(ast.parse(path.read_bytes()).body)

    def has(self, name: str) -> bool:
        return name in self.statements or name in self.imports

    @cached_property
    def data(self) -> dict[str, Path]:
        """The files and folders beside this module that are no code, by name."""
        beside = (path for path in self._path.parent.iterdir() if path.suffix != ".py")
        return {path.name: path for path in beside if not (path / "__init__.py").exists()}

    def definition(self, name: str) -> _Definition:
        if name not in self._definitions:
            self._describe(self.statements[name], self._definitions.setdefault(name, _Definition()))
        return self._definitions[name]

    def _sort(self, body: list[ast.stmt]) -> None:
        for statement in body:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                for bound, target in self._bindings(statement):
                    self.imports[bound].append(target)
            elif isinstance(statement, ast.If) and "TYPE_CHECKING" in ast.unparse(statement.test):
                self._sort(statement.body)
            elif not _is_prose(statement):
                for name in _defined_by(statement) or [ON_IMPORT]:
                    self.statements[name].append(statement)

    def _bindings(self, statement: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, str]]:
        for alias in statement.names:
            if isinstance(statement, ast.ImportFrom):
                source = resolve_name(
                    "." * statement.level + (statement.module or ""), self._package
                )
                yield alias.asname or alias.name, f"{source}.{alias.name}"
            else:
                top = alias.name.partition(".")[0]
                yield (alias.asname, alias.name) if alias.asname else (top, top)

    def _describe(self, node: object, into: _Definition) -> None:
        """Empty fields are left out, since each version of Python adds some."""
        if isinstance(node, list):
            into.code.append("[")
            for item in node:
                self._describe(item, into)
            into.code.append("]")
        elif written := _dotted(node):
            into.names.add(written)
            into.code.append(f"{written},")
        elif isinstance(node, ast.Constant):
            into.strings.add(str(node.value))
            into.code.append(f"{node.value!r},")
        elif not isinstance(node, ast.AST):
            into.code.append(f"{node!r},")
        elif not _is_prose(node):
            if isinstance(node, ast.Import | ast.ImportFrom):
                into.imports += self._bindings(node)
            into.code.append(f"{type(node).__name__}(")
            for label, value in ast.iter_fields(node):
                if value is not None and value != []:
                    into.code.append(f"{label}=")
                    self._describe(value, into)
            into.code.append(")")


def _is_prose(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _dotted(node: object) -> str:
    """Such as "np.linalg.norm", or "" for anything but a name and its attributes."""
    if isinstance(node, ast.Attribute):
        return (base := _dotted(node.value)) and f"{base}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def _defined_by(statement: ast.stmt) -> list[str]:
    if isinstance(statement, Definitions):
        return [statement.name]
    if isinstance(statement, ast.TypeAlias):
        return [statement.name.id]
    bound = [
        node.id
        for node in ast.walk(statement)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    ]
    if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        plain = all(isinstance(target, ast.Name | ast.Tuple) for target in targets)
        return [n.id for t in targets for n in ast.walk(t) if isinstance(n, ast.Name) and plain]
    # A block, such as a `try`, may define anything and do anything.
    nested = [node.name for node in ast.walk(statement) if isinstance(node, Definitions)]
    aliases = [node for node in ast.walk(statement) if isinstance(node, ast.alias)]
    return [ON_IMPORT, *bound, *nested, *(a.asname or a.name.partition(".")[0] for a in aliases)]

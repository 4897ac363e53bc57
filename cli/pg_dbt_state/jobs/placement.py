"""Decides where ci may build and drop: only in schemas that it created, or found empty, and has marked."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from pg_dbt_state.artifacts import Artifact
from pg_dbt_state.jobs.nodes import makes_object, schema_of
from pg_dbt_state.jobs.schemas import Mark, Schema
from pg_dbt_state.messages import CommandError, some_of
from pg_dbt_state.profiles import Target
from pg_dbt_state.project import Mapping, mapping_at

HOLDS_OTHER_OBJECTS = "holds objects that pg_dbt_state ci did not build"


def is_in_database(node: Mapping, target: Target) -> bool:
    dbname = target.libpq.get("dbname", "")
    return (node.get("database") or dbname).strip('"').lower() == dbname.lower()


def schemas_named_by(baseline: Artifact, target: Target) -> set[str]:
    """The schemas of the target's database in which the baseline builds or has a source."""
    nodes = [
        *filter(makes_object, baseline.nodes.values()),
        *mapping_at(baseline.document, "sources").values(),
    ]
    return {schema_of(node) for node in nodes if is_in_database(node, target)}


@dataclass(frozen=True)
class Placement:
    """A pull request's nodes, held against prod's and against the schemas that exist."""

    manifest: Artifact
    baseline: Artifact
    target: Target
    # Every schema of the database, by name.
    schemas: dict[str, Schema]
    stores_failures: bool
    # Those that a deploy is about to build in for the first time.
    pending_schemas: Collection[str]
    # Those that production would build in once this pull request is merged, where that is known.
    future_schemas: Collection[str] = ()

    @cached_property
    def placed_nodes(self) -> dict[str, Mapping]:
        """The pull request's nodes that would put something in a schema, by unique_id."""
        nodes = self.manifest.nodes.items()
        return {unique_id: node for unique_id, node in nodes if makes_object(node, self.stores_failures)}

    @cached_property
    def prod_schemas(self) -> set[str]:
        return schemas_named_by(self.baseline, self.target)

    def schemas_for(self, unique_ids: Iterable[str]) -> set[str]:
        return {schema_of(self.placed_nodes[node]) for node in unique_ids if node in self.placed_nodes}

    def schemas_for_hooks(self) -> set[str]:
        """Every schema that ci may use, if the project has on-run hooks, and otherwise none.

        A hook can fill a schema that has no selected node. Unmarked, it would look foreign to the next run.
        """
        if not any(node.get("resource_type") == "operation" for node in self.manifest.nodes.values()):
            return set()
        usable = {schema_of(node) for node in self.placed_nodes.values() if not self.why_misplaced(node)}
        return usable | {
            name
            for name in [self.target.schema]
            if name and not self.why_foreign(name) and name not in self.future_schemas
        }

    def why_foreign(self, name: str) -> str | None:
        """Why ci may not touch a schema, as words to follow its name, or None if it may."""
        schema = self.schemas.get(name)
        if name in self.prod_schemas:
            return "belongs to the baseline"
        if name in self.pending_schemas:
            return "belongs to a deploy that has not finished"
        if name == "public":
            return "is shared by everyone"
        if schema is None:
            return None
        if schema.mark and schema.mark.target_schema != self.target.schema:
            return f'belongs to the CI target with the schema "{schema.mark.target_schema}"'
        if not schema.mark and not schema.is_empty:
            return HOLDS_OTHER_OBJECTS
        return None if schema.is_owned else "is owned by another role than dbt's"

    def why_misplaced(self, node: Mapping) -> str | None:
        """Why ci may not build a node, as words to follow its schema's name, or None if it may."""
        if not is_in_database(node, self.target):
            return f'is in the database "{node["database"]}"'
        if reason := self.why_foreign(schema_of(node)):
            return reason
        return (
            "would be production's too, after the merge" if schema_of(node) in self.future_schemas else None
        )

    def misplaced(self, unique_ids: Iterable[str]) -> dict[tuple[str, str], list[str]]:
        """The nodes that may not be built, by their schema and what is wrong with it."""
        found = defaultdict(list)
        for unique_id in unique_ids:
            if (node := self.placed_nodes.get(unique_id)) and (reason := self.why_misplaced(node)):
                found[schema_of(node), reason].append(unique_id)
        return found

    def refuse_wrong_target(self) -> None:
        """Raise unless ci may use each schema that is named after the target's, whatever is selected."""
        own = self.target.schema
        for name in sorted(self.schemas_for(self.placed_nodes)):
            is_named_after_target = f"{name}_".lower().startswith(f"{own}_".lower())
            if is_named_after_target and (reason := self.why_foreign(name)):
                lines = [
                    f'refusing to touch anything: target "{self.target.name}" builds in the schema "{name}", '
                    f"which {reason}.",
                    "Pass --target with a target whose schema is this pull request's alone, as ci_pr_123 is.",
                ]
                if reason == HOLDS_OTHER_OBJECTS:
                    lines.append("If that is such a schema, built by an older CI job, drop it yourself once.")
                raise CommandError("\n".join(lines))

    def refuse_misplaced(self, unique_ids: Iterable[str]) -> None:
        """Raise, with advice, if the target is wrong or one of these nodes may not be built."""
        self.refuse_wrong_target()
        if not (misplaced := self.misplaced(unique_ids)):
            return
        lines = ["refusing to touch anything: some nodes would be built outside the schemas of CI."]
        lines += [
            f'The schema "{name}" {reason}: {some_of(ids)}.' for (name, reason), ids in misplaced.items()
        ]
        nodes = [self.placed_nodes[unique_id] for ids in misplaced.values() for unique_id in ids]
        if any(mapping_at(node, "config").get("target_schema") for node in nodes):
            lines.append(
                "Replace a snapshot's target_schema by schema (dbt 1.9), or put target.schema into it."
            )
        if not all(mapping_at(node, "config").get("target_schema") for node in nodes):
            lines.append("Check --target, and that generate_schema_name puts target.schema into each name.")
        names = " ".join(node["name"] for node in nodes[:3])
        lines.append(f'Or leave them out, as with "--exclude {names}".')
        raise CommandError("\n".join(lines))

    @cached_property
    def own_schemas(self) -> dict[str, Mark]:
        """The schemas that earlier runs for this pull request have marked, each with its mark."""
        named = {schema_of(node) for node in self.manifest.nodes.values()}
        return {
            name: mark
            for name, schema in self.schemas.items()
            if (mark := schema.mark) and not self.why_foreign(name)
            if name in named or (mark.project == self.project and mark.main_schema in named)
        }

    @property
    def project(self) -> str:
        return str(self.manifest.metadata.get("project_name"))

    def marks_for(self, names: set[str], run: str) -> dict[str, Mark]:
        """The marks that claim these schemas, and all of own_schemas, for the run with this id."""
        sizes = Counter(
            schema_of(node) for node in self.placed_nodes.values() if not self.why_misplaced(node)
        )
        earlier = self.own_schemas
        return {
            name: Mark(
                project=self.project,
                target_schema=self.target.schema,
                main_schema=max(sizes, key=lambda schema: sizes[schema], default=name),
                was_created=earlier[name].was_created if name in earlier else name not in self.schemas,
                run=run,
            )
            for name in sorted(names | set(earlier))
        }

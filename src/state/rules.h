/*
 * rules.h
 *		The table of what counts as a change, and the comparisons in it.  Private to this
 * folder.
 */
#ifndef DBT_STATE_RULES_H
#define DBT_STATE_RULES_H

#include "state/node_pair.h"

/*
 * Applies the rules for the node's kind that count for any of the audience, and returns the
 * Differences in the order of the table.
 */
extern List *apply_rules(NodePair pair, Audience audience);

/* The sub-selectors that have a rule for this kind of node. */
extern Reasons subselectors_for(NodeKind kind);

/* ---- fields.c ---- */

/* These compare the field that the rule names. */
extern void compare_field(NodePair *pair);
extern void compare_path(NodePair *pair);
extern void compare_members(NodePair *pair);
extern void compare_timestamp(NodePair *pair);
extern void compare_overloads(NodePair *pair);
extern void compare_exports(NodePair *pair);

/* Always notes a difference.  It is the rule for a new node. */
extern void compare_existence(NodePair *pair);

/* Rules' functions for one field each. */
extern void compare_fqn(NodePair *pair);
extern void compare_parents(NodePair *pair);
extern void compare_exposure_parents(NodePair *pair);
extern void compare_source_location(NodePair *pair);

/* For other rules to build on.  Notes the field if it differs, once defaults are filled in. */
extern void compare_named_field(NodePair *pair, Field field);

/* The same for two values, which are noted as "parent.key". */
extern void compare_member(NodePair *pair, const char *parent, Str key, Json prod, Json pr);

/* Notes the columns that came or went, and those members of the others that differ. */
extern void compare_column_members(NodePair *pair, Choices members);

/* Rules' functions. */
extern void compare_columns(NodePair *pair);
extern void compare_persisted_descriptions(NodePair *pair);
extern void compare_properties_read(NodePair *pair);

/* ---- body.c ---- */

/* Rules' functions. */
extern void compare_code(NodePair *pair);
extern void compare_file_checksum(NodePair *pair);
extern void compare_unit_tests(NodePair *pair);

/* Does dbt take the node's code for changed?  False for a kind of node that has none. */
extern bool code_differs(const NodePair *pair);

typedef enum SeedFileState
{
	SEED_CHECKSUMMED, /* dbt's own comparison is enough */
	SEED_SAME_DIGEST, /* by the digests that pg_dbt_state recorded */
	SEED_OTHER_DIGEST,
	SEED_WITHOUT_DIGEST /* in one manifest or both */
} SeedFileState;

/* Takes a seed of pr.  A new seed is SEED_CHECKSUMMED, since dbt selects it anyway. */
extern SeedFileState seed_file_state(const ManifestPair *manifests, const DbtNode *seed);

/* Rules' functions. */
extern void compare_seed_digests(NodePair *pair);
extern void doubt_seed_without_digest(NodePair *pair);

/* ---- inherited.c ---- */

/*
 * Is it an ephemeral model, a function or a source?  dbt builds no rows for those, so a change
 * in one shows only in the nodes that read it.
 */
extern bool shows_only_in_readers(const DbtNode *node);

/*
 * Takes the indexes of the pr nodes that show only in their readers and changed in
 * themselves.  Returns a flag for each pr node.  It is set for those, and for each ephemeral
 * model or function that reads a flagged node.
 */
extern bool *spread_inherited_changes(const Manifest *pr, List *changed);

/* Rules' functions. */
extern void inherit_from_ephemerals(NodePair *pair);
extern void inherit_from_sources(NodePair *pair);
extern void inherit_from_functions(NodePair *pair);
extern void compare_parents_under_same_code(NodePair *pair);
extern void compare_parents_event_times(NodePair *pair);

/* Does it, or may it in production? */
extern bool names_another_table(const NodePair *pair);

/* The Mentions in how its name is written, if that or a var in it was edited.  Else NIL. */
extern List *mentions_in_edited_location(const NodePair *pair);

/* A rule's function. */
extern void compare_rendered_location(NodePair *pair);

/* ---- compiled.c ---- */

typedef enum CompiledState
{
	COMPILED_UNKNOWN, /* a side was not compiled */
	COMPILED_ALIKE,	  /* but for the names of the targets */
	COMPILED_OTHERWISE
} CompiledState;

/* Compares the compiled SQL, less the ephemeral models that dbt has put into it. */
extern CompiledState compiled_state(const NodePair *pair);

/* Rules' functions. */
extern void compare_compiled_var_reader(NodePair *pair);
extern void compare_compiled_project_reader(NodePair *pair);

#endif

/*
 * written_config.c
 *		Comparing the configs of two nodes, as the project spells them.
 *
 * dbt compares "unrendered_config", so that a config that depends on the target
 * is no change.  What it stores there for config(tags=['a'], post_hook=f()) in a
 * model depends on its release:
 *
 *	before 1.12			values			{"tags": ["a"], "post-hook": <result of f>}
 *	1.12.0 to 1.12.6	source text		{"tags": "['a']", "post_hook": "f()"}
 *	from 1.12.7			literals		{"tags": ["a"], "post_hook": "f()"}
 *	dbt 2				source text		{"tags": "['a']", "post-hook": "f()"}
 *
 * Across those lines the stored values say nothing, so the calls are compared.
 */
#include "postgres.h"

#include "artifact/defaults.h"
#include "artifact/jinja.h"
#include "state/written_config.h"
#include "util/spelling.h"

/* The rows of the table above. */
typedef enum ConfigStyle
{
	STYLE_VALUES,
	STYLE_SOURCE_TEXT,
	STYLE_LITERALS,
	STYLE_DBT2
} ConfigStyle;

static const char *const relation_keys[] = {"database", "schema", "alias", NULL};

/* The only configs that dbt compares for a data test. */
static const char *const test_keys[] = {
	"severity",	  "where",	  "limit",			"fail_calc",
	"warn_if",	  "error_if", "store_failures", "store_failures_as",
	"sql_header", NULL,
};

static ConfigStyle
style_of(const Manifest *manifest)
{
	if (is_from_dbt2(manifest))
		return STYLE_DBT2;
	if (manifest->artifact.release < DBT_RELEASE(1, 12, 0))
		return STYLE_VALUES;
	return manifest->artifact.release < DBT_RELEASE(1, 12, 7) ? STYLE_SOURCE_TEXT :
																STYLE_LITERALS;
}

static bool
is_relation_key(Str key)
{
	return choice_index(relation_keys, key) != NOT_FOUND;
}

/* Does dbt compare this config for this kind of node? */
static bool
counts_as_config(NodeKind kind, Str key)
{
	if (kind & NK_DATA_TEST)
		return choice_index(test_keys, key) != NOT_FOUND;
	if (kind & NK_WITH_BODY)
		return !str_is(key, "tags") && !str_is(key, "group");
	return kind != NK_METRIC || !str_is(key, "group");
}

Str
as_config_key(Str key)
{
	if (str_is(key, "pre_hook"))
		return str_from("pre-hook");
	return str_is(key, "post_hook") ? str_from("post-hook") : key;
}

Str
as_argument_name(Str key)
{
	if (str_is(key, "pre-hook"))
		return str_from("pre_hook");
	return str_is(key, "post-hook") ? str_from("post_hook") : key;
}

bool
is_hook_key(Str key)
{
	return !str_equal(as_config_key(key), as_argument_name(key));
}

static Json
rendered_value(const DbtNode *node, Str key)
{
	return json_member(node_field(node, FIELD_CONFIG), as_config_key(key));
}

/*
 * Compares the rendered values.  Unlike same_rendered_config, it fills in no default config.
 */
static bool
renders_alike(const NodePair *pair, Str key)
{
	return records_equal(key, rendered_value(pair->prod, key), rendered_value(pair->pr, key));
}

/* Does any string in the value hold Jinja, at any depth? */
static bool
holds_jinja(Json value)
{
	check_stack_depth();
	foreach_json(item, value)
		if (holds_jinja(item.value))
			return true;
	return has_jinja(json_str(value));
}

bool
is_set_by_macro(const NodePair *pair, Str argument)
{
	foreach_json(id, node_member(pair->pr, FIELD_DEPENDS_ON, "macros", JK_ARRAY))
	{
		const Macro *macro = manifest_macro(pair->manifests->pr, json_str(id.value));

		if (macro && config_argument(macro->code, argument).spelling)
			return true;
	}
	return false;
}

/*
 * Are both stored values the rendered ones?  A 1.12 project goes on storing those if it turns
 * state_modified_compare_more_unrendered_values off.
 */
static bool
stores_values(const NodePair *pair, Str key, Json prod, Json pr)
{
	return json_equal(prod, rendered_value(pair->prod, key)) &&
		   json_equal(pr, rendered_value(pair->pr, key));
}

/* Do two unequal values differ only in how their releases of dbt store them? */
static bool
differs_in_style_only(const NodePair *pair, Str key, Json prod, Json pr)
{
	Str argument = as_argument_name(key);
	const char *prod_call;
	const char *pr_call;

	if (style_of(pair->manifests->prod) == style_of(pair->manifests->pr))
		return false;

	prod_call = config_argument(node_str(pair->prod, FIELD_RAW_CODE), argument).spelling;
	pr_call = config_argument(node_str(pair->pr, FIELD_RAW_CODE), argument).spelling;
	if (prod_call && pr_call)
	{
		if (strcmp(prod_call, pr_call) != 0)
			return false;

		/* The project's own hooks hide under whichever spelling the call did not take. */
		return is_hook_key(key) ? renders_alike(pair, key) :
								  !stores_values(pair, key, prod, pr);
	}

	/* From 1.12, dbt also keeps the Jinja of YAML files, and forgets config() in a macro. */
	return (style_of(pair->manifests->prod) == STYLE_VALUES ||
			style_of(pair->manifests->pr) == STYLE_VALUES) &&
		   !prod_call && !pr_call && renders_alike(pair, key) &&
		   (holds_jinja(prod) != holds_jinja(pr) ||
			((prod.kind == JK_MISSING || pr.kind == JK_MISSING) &&
			 is_set_by_macro(pair, argument)));
}

/*
 * A config counts for being set at all, even to null.  The exceptions are the keys of
 * the relation, and those of a source, where dbt itself adds the nulls.
 */
static bool
stored_alike(NodeKind kind, Str key, Json prod, Json pr)
{
	if (!json_is_set(prod) && !json_is_set(pr) && (kind == NK_SOURCE || is_relation_key(key)))
		return true;
	if (kind == NK_SOURCE && str_is(key, "freshness"))
		return records_equal(key, prod, pr);
	return json_equal(prod, pr);
}

typedef enum KeyGroup
{
	KEYS_OF_RELATION, /* for state:modified.relation */
	KEYS_COUNTED,	  /* for state:modified.configs */
	KEYS_OF_LABELS,	  /* left to compare_labels */
	KEYS_UNCOUNTED	  /* dbt passes over them */
} KeyGroup;

/* Says which rule a config belongs to. */
static KeyGroup
group_of(NodeKind kind, Str key)
{
	if (is_relation_key(key) && (kind & NK_WITH_BODY))
		return KEYS_OF_RELATION;
	if (kind != NK_UNIT_TEST && counts_as_config(kind, key))
		return KEYS_COUNTED;
	return str_is(key, "tags") || str_is(key, "group") ? KEYS_OF_LABELS : KEYS_UNCOUNTED;
}

bool
is_compared_config(NodeKind kind, Str key)
{
	return group_of(kind, key) == KEYS_COUNTED || group_of(kind, key) == KEYS_OF_RELATION;
}

static void
note_config(NodePair *pair, const JsonPairCursor *config)
{
	note_difference(pair, psprintf("config.%.*s", STR_ARGS(config->key)), config->left,
					config->right);
}

bool
is_blank_value(Json value)
{
	check_stack_depth();
	foreach_json(item, value)
		if (value.kind == JK_ARRAY || !is_blank_value(item.value))
			return false;
	return !json_is_set(value) || (value.kind & JK_CONTAINER);
}

bool
same_rendered_config(const NodePair *pair, Str key, Json prod, Json pr)
{
	/* Each engine fills these in by itself. */
	static const char *const engines_own[] = {"quoting", "static_analysis", "snowflake",
											  "schema_origin", NULL};
	Json fallback = json_member(default_config(pair->pr->kind), key);

	if (crosses_to_dbt2(pair) && (choice_index(engines_own, key) != NOT_FOUND ||
								  (pair->pr->kind == NK_GENERIC_TEST && str_is(key, "alias"))))
		return true;
	prod = is_blank_value(prod) ? fallback : prod;
	pr = is_blank_value(pr) ? fallback : pr;
	if (str_is(key, "severity"))
		return str_equal_nocase(json_str(prod), json_str(pr));
	return records_equal(key, prod, pr);
}

/* dbt 2 keeps no unrendered configs for a generic test, and early builds for no node. */
static bool
may_hide_configs(const Manifest *manifest, const DbtNode *node)
{
	return is_from_dbt2(manifest) && json_size(node_field(node, FIELD_UNRENDERED_CONFIG)) == 0;
}

bool
hides_versions_config(const NodePair *pair)
{
	return involves_dbt2(pair) && node_is_versioned(pair->pr);
}

/* Is it written so that it comes out the same on any target, with any vars? */
static bool
is_written_plainly(const NodePair *pair, Str key)
{
	Json written = json_member(node_field(pair->pr, FIELD_UNRENDERED_CONFIG), key);
	Str argument = as_argument_name(key);

	/* These merge with levels that are not recorded, so only state:impacted can compare them.
	 */
	if (str_is(key, "grants") || str_is(key, "meta"))
		return false;

	/* A hook keeps its Jinja until it runs. */
	return (is_hook_key(key) || !holds_jinja(written)) &&
		   !config_argument(node_str(pair->pr, FIELD_RAW_CODE), argument).is_computed &&
		   !is_set_by_macro(pair, argument);
}

/* What a version sets for itself shows only in the rendered config. */
static void
compare_versions_keys(NodePair *pair, KeyGroup group)
{
	Json prod = node_field(pair->prod, FIELD_UNRENDERED_CONFIG);
	Json pr = node_field(pair->pr, FIELD_UNRENDERED_CONFIG);

	foreach_json_pair(config, node_field(pair->prod, FIELD_CONFIG),
					  node_field(pair->pr, FIELD_CONFIG))
		if (group_of(pair->pr->kind, config.key) == group &&
			!same_rendered_config(pair, config.key, config.left, config.right) &&
			json_equal(json_member(prod, config.key), json_member(pr, config.key)) &&
			is_written_plainly(pair, config.key))
			note_config(pair, &config);
}

/*
 * Could the model's version have set it?  Only dbt 1 writes that among the unrendered configs,
 * so the two engines seem to disagree.
 */
static bool
may_be_versions_own(const NodePair *pair, Str key)
{
	return crosses_to_dbt2(pair) && node_is_versioned(pair->pr) &&
		   same_rendered_config(pair, key, rendered_value(pair->prod, key),
								rendered_value(pair->pr, key));
}

/*
 * Notes the configs of one group that are written otherwise.  Where a manifest does not say
 * how they are written, the rendered ones stand in.
 */
static void
compare_keys(NodePair *pair, KeyGroup group)
{
	Json prod = node_field(pair->prod, FIELD_UNRENDERED_CONFIG);
	Json pr = node_field(pair->pr, FIELD_UNRENDERED_CONFIG);
	NodeKind kind = pair->pr->kind;

	if (may_hide_configs(pair->manifests->prod, pair->prod) ||
		may_hide_configs(pair->manifests->pr, pair->pr))
	{
		foreach_json_pair(config, node_field(pair->prod, FIELD_CONFIG),
						  node_field(pair->pr, FIELD_CONFIG))
			if (group_of(kind, config.key) == group &&
				!same_rendered_config(pair, config.key, config.left, config.right))
				note_config(pair, &config);

		/* Where the other side has some, a config that was set to its default counts too. */
		if (kind == NK_GENERIC_TEST || crosses_to_dbt2(pair))
			return;
	}
	else if (hides_versions_config(pair))
		compare_versions_keys(pair, group);

	if (json_same_bytes(prod, pr))
		return;
	foreach_json_pair(config, prod, pr)
		if (group_of(kind, config.key) == group &&
			!stored_alike(kind, config.key, config.left, config.right) &&
			!differs_in_style_only(pair, config.key, config.left, config.right) &&
			!may_be_versions_own(pair, config.key))
			note_config(pair, &config);
}

void
compare_configs(NodePair *pair)
{
	compare_keys(pair, KEYS_COUNTED);
}

void
compare_relation_configs(NodePair *pair)
{
	compare_keys(pair, KEYS_OF_RELATION);
}

void
compare_uncounted_configs(NodePair *pair)
{
	compare_keys(pair, KEYS_UNCOUNTED);
}

/* Is it written alike, in a way that can come out differently on another target? */
static bool
label_depends_on_target(const NodePair *pair, const char *key)
{
	Json prod = json_get(node_field(pair->prod, FIELD_UNRENDERED_CONFIG), key);
	Json pr = json_get(node_field(pair->pr, FIELD_UNRENDERED_CONFIG), key);
	const char *call =
		config_argument(node_str(pair->pr, FIELD_RAW_CODE), str_from(key)).spelling;

	return json_is_set(pr) && json_equal(prod, pr) &&
		   (holds_jinja(pr) || (call && (strstr(call, "target ") || strstr(call, "var ( "))));
}

static void
compare_label(NodePair *pair, const char *key, Json prod, Json pr)
{
	if (!records_equal(str_from(key), prod, pr) && !label_depends_on_target(pair, key))
		note_difference(pair, key, prod, pr);
}

void
compare_labels(NodePair *pair)
{
	/* Each engine has its own way of marking a hook. */
	if (pair->pr->kind == NK_OPERATION)
		return;
	compare_label(pair, "tags", node_tags(pair->prod), node_tags(pair->pr));
	compare_label(pair, "meta", node_meta(pair->prod), node_meta(pair->pr));
	compare_label(pair, "group", node_field(pair->prod, FIELD_GROUP),
				  node_field(pair->pr, FIELD_GROUP));
}

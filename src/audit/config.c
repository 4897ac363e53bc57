/*
 * config.c
 *		The config of an audit, checked and with its defaults filled in.
 */
#include "postgres.h"

#include "audit/config.h"
#include "audit/evaluator_seed.h"
#include "select/selector.h"
#include "util/alloc.h"
#include "util/json_builder.h"
#include "warehouse/location.h"

/* How errors name the document. */
static const Identity identity = {"config", {"", 0}};

/* Here and below, field is the place of the value in the config, for errors. */
static Severity
read_severity(const char *field, Json value)
{
	/* That is how YAML reads a bare off. */
	if (value.kind == JK_FALSE)
		return SEVERITY_OFF;
	return require_choice(describe_field(&identity, str_from(field)), severity_names,
						  json_str(require_json(&identity, field, value, JK_STRING)));
}

/*
 * One selector for the union of a list of them, or NULL if there is none.  It is parsed here,
 * so that a mistake raises even in a rule that is off.
 */
static const char *
read_selectors(const char *field, Json value)
{
	List *selectors = read_words(&identity, field, value);
	const char *selector = selectors ? join_words(selectors, " ") : NULL;

	if (selector)
		parse_selection(selector, NULL, INDIRECT_EMPTY);
	return selector;
}

static void
refuse_unknown_settings(const AuditRule *rule, const char *field, Json options)
{
	static const char *const common[] = {"severity", "selector", "exceptions"};
	const char *keys[lengthof(common) + MAX_SETTINGS + 1] = {NULL};

	memcpy(keys, common, sizeof(common));
	for (int i = 0; i < setting_count(rule); i++)
		keys[lengthof(common) + i] = rule->settings[i].name;
	refuse_unknown_keys(&identity, field, options, keys);
}

/* Overrides the config with what the object for a rule gives. */
static void
read_rule_options(RuleConfig *config, const AuditRule *rule, const char *field, Json options)
{
	Json severity = json_get(options, "severity");

	refuse_unknown_settings(rule, field, options);
	if (json_is_set(severity))
		config->severity = read_severity(psprintf("%s.severity", field), severity);
	config->selector =
		read_selectors(psprintf("%s.selector", field), json_get(options, "selector"));
	config->exceptions =
		read_selectors(psprintf("%s.exceptions", field), json_get(options, "exceptions"));
	for (int i = 0; i < setting_count(rule); i++)
	{
		const RuleSetting *setting = &rule->settings[i];
		Json value = json_get(options, setting->name);

		if (!json_is_set(value))
			continue;
		check_setting(&identity, psprintf("%s.%s", field, setting->name), value, setting->type);
		config->settings[i] = value;
	}
}

/*
 * Takes the rule's entry under "rules", and its topic's under "topics".  Each may be missing.
 * The rule's own severity wins over the topic's.  With neither, an object turns the rule on.
 */
static RuleConfig
read_rule(const AuditRule *rule, Json entry, Json topic_severity)
{
	const char *field = psprintf("rules.%s", rule->name);
	RuleConfig config = {.severity = default_severity(rule)};

	for (int i = 0; i < setting_count(rule); i++)
		config.settings[i] = json_parse(rule->settings[i].default_value);

	if (json_is_set(topic_severity))
		config.severity =
			read_severity(psprintf("topics.%s", topic_names[rule->topic]), topic_severity);
	else if (entry.kind == JK_OBJECT)
		config.severity = SEVERITY_WARN;

	if (entry.kind == JK_OBJECT)
		read_rule_options(&config, rule, field, entry);
	else if (entry.kind != JK_MISSING)
		config.severity = read_severity(field, entry);
	return config;
}

/* The config of every rule, by rule_index. */
static RuleConfig *
read_rules(Json root)
{
	Json topics = checked_member(&identity, root, "topics", JK_OBJECT);
	Json *entries = alloc_array(Json, audit_rule_count);
	RuleConfig *rules = alloc_array(RuleConfig, audit_rule_count);

	refuse_unknown_keys(&identity, "topics", topics, topic_names);
	foreach_json(entry, checked_member(&identity, root, "rules", JK_OBJECT))
	{
		const AuditRule *rule = require_rule(entry.key, "config");

		if (entries[rule_index(rule)].kind != JK_MISSING)
			bad_argument(errmsg("config has rule \"%s\" twice", rule->name));
		entries[rule_index(rule)] = entry.value;
	}
	for (int i = 0; i < audit_rule_count; i++)
		rules[i] = read_rule(&audit_rules[i], entries[i],
							 json_get(topics, topic_names[audit_rules[i].topic]));

	foreach_json(row, checked_member(&identity, root, "evaluator_exceptions", JK_ARRAY))
	{
		SeedException *exception = read_seed_exception(&identity, &row);
		RuleConfig *rule = &rules[rule_index(exception->rule)];

		rule->seed_exceptions = lappend(rule->seed_exceptions, exception);
	}
	return rules;
}

static const char *
read_environment(Json root)
{
	Json name = checked_member(&identity, root, "environment", JK_STRING);

	if (!json_is_set(name))
		return "prod";
	if (str_trim(json_str(name)).len == 0)
		bad_argument(errmsg("field \"environment\" of config must not be empty"));
	return str_to_cstring(json_str(name));
}

AuditConfig *
read_audit_config(const Jsonb *document)
{
	static const char *const keys[] = {
		"rules",  "topics",		 "exclude",	   "packages",
		"layers", "environment", "schema_map", "evaluator_exceptions",
		NULL};
	Json root = document ? json_root(document) : MISSING_JSON;
	AuditConfig *config = palloc(sizeof(AuditConfig));
	Json schema_map;

	if (document && root.kind != JK_OBJECT)
		bad_argument(errmsg("config must be an object"),
					 errhint("Write it like {\"rules\": {\"root_models\": \"error\"}}."));
	refuse_unknown_keys(&identity, "", root, keys);

	config->rules = read_rules(root);
	config->layers =
		read_layers(&identity, checked_member(&identity, root, "layers", JK_OBJECT));
	config->packages = read_words(&identity, "packages", json_get(root, "packages"));
	config->exclude = read_selectors("exclude", json_get(root, "exclude"));
	config->environment = read_environment(root);
	schema_map = json_get(root, "schema_map");
	config->schema_map = read_schema_map(
		json_is_set(schema_map) ? DatumGetJsonbP(json_to_datum(schema_map)) : NULL);
	return config;
}

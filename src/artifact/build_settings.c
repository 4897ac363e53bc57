/*
 * build_settings.c
 *		The settings of the server under which a manifest was built, as pg_dbt_state records
 * them.
 */
#include "postgres.h"

#include "utils/guc.h"

#include "artifact/build_settings.h"
#include "artifact/digests.h"
#include "engine/relay.h"
#include "util/errors.h"
#include "util/settings.h"
#include "util/spelling.h"

#define SETTING_PREFIX "dbt_state.setting."

/* Those of Postgres's own that can change what a SELECT gives.  The command has this list too.
 */
static const char *const deciding_settings[] = {"DateStyle",
												"IntervalStyle",
												"TimeZone",
												"array_nulls",
												"bytea_output",
												"default_text_search_config",
												"extra_float_digits",
												"lc_monetary",
												"lc_numeric",
												"lc_time",
												"quote_all_identifiers",
												"search_path",
												"standard_conforming_strings",
												"timezone_abbreviations",
												"transform_null_equals",
												"xmlbinary",
												"xmloption",
												NULL};

typedef struct BuildSetting
{
	const char *name;
	const char *value;
} BuildSetting;

/* A name with a dot is an extension's or a user's own, as current_setting('app.tenant') reads.
 */
static bool
may_decide_results(Str name)
{
	return choice_index(deciding_settings, name) != NOT_FOUND ||
		   (str_has(name, '.') &&
			pg_strncasecmp(str_to_cstring(name), "dbt_state.", strlen("dbt_state.")) != 0);
}

/* The manifest's BuildSettings. */
static List *
recorded_settings(const Manifest *manifest)
{
	Str prefix = str_from(SETTING_PREFIX);
	List *settings = NIL;

	foreach_json(entry, metadata_env(manifest))
	{
		BuildSetting *setting;

		if (!str_starts_with(entry.key, prefix))
			continue;
		if (entry.value.kind != JK_STRING ||
			!may_decide_results(str_rest(entry.key, prefix.len)))
			bad_argument(
				errmsg("\"%.*s\" in metadata.env of %s is no setting that pg_dbt_state records",
					   STR_ARGS(entry.key), manifest->artifact.identity.argument));
		setting = palloc(sizeof(BuildSetting));
		*setting = (BuildSetting){str_to_cstring(str_rest(entry.key, prefix.len)),
								  str_to_cstring(json_str(entry.value))};
		settings = lappend(settings, setting);
	}
	return settings;
}

static bool
has_value(const char *name, const char *value)
{
	const char *current = GetConfigOption(name, true, true);

	return current && strcmp(current, value) == 0;
}

/* On the engine, the command has copied those of its session with the warehouse. */
static bool
is_in_force(const BuildSetting *setting)
{
	return has_value(psprintf("%s%s", is_on_engine() ? "warehouse." : "", setting->name),
					 setting->value);
}

/* The engine lacks the warehouse's locales and dictionaries, and runs nothing that uses them.
 */
static bool
applies_here(const BuildSetting *setting)
{
	return !is_on_engine() || !(str_starts_with(str_from(setting->name), str_from("lc_")) ||
								strcmp(setting->name, "default_text_search_config") == 0);
}

int
pin_build_settings(const Manifest *manifest)
{
	int level = NewGUCNestLevel();
	ListCell *cell;

	/* Setting timezone_abbreviations reads a file, even if nothing changes. */
	foreach(cell, recorded_settings(manifest))
	{
		const BuildSetting *setting = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (is_on_engine())
			pin_warehouse_setting(setting->name, setting->value);
		if (applies_here(setting) && !has_value(setting->name, setting->value))
			pin_setting(setting->name, setting->value);
	}
	return level;
}

List *
settings_unlike_prods(const Manifest *prod, const Manifest *pr)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, recorded_settings(prod))
	{
		const BuildSetting *setting = lfirst(cell);
		Json in_pr = json_get(metadata_env(pr), psprintf(SETTING_PREFIX "%s", setting->name));
		bool is_alike;

		CHECK_FOR_INTERRUPTS();

		/* dbt's search_path comes from its profile, so the session's says nothing of it. */
		if (json_is_set(in_pr))
			is_alike = str_is(json_str(in_pr), setting->value);
		else
			is_alike = strcmp(setting->name, "search_path") == 0 || is_in_force(setting);
		if (!is_alike)
			names = lappend(names, unconstify(char *, setting->name));
	}
	return names;
}

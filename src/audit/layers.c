/*
 * layers.c
 *		The layers of a project, such as staging and marts, and which one a model is in.
 */
#include "postgres.h"

#include "audit/layers.h"
#include "audit/setting_types.h"

static const struct
{
	const char *name;
	LayerRole role;
	const char *folder;
	const char *prefixes; /* as JSON */
} default_layers[] = {
	/* fallback_layer takes the first. */
	{"other", LAYER_OTHER, "", "[\"rpt_\"]"},
	{"base", LAYER_OTHER, "base", "[\"base_\"]"},
	{"staging", LAYER_STAGING, "staging", "[\"stg_\"]"},
	{"intermediate", LAYER_DOWNSTREAM, "intermediate", "[\"int_\"]"},
	{"marts", LAYER_DOWNSTREAM, "marts", "[\"fct_\", \"dim_\"]"},
};

/* A layer that this adds has no folder, and allows any name. */
static Layer *
find_or_add_layer(List **layers, Str name)
{
	Layer *layer;
	ListCell *cell;

	foreach(cell, *layers)
	{
		CHECK_FOR_INTERRUPTS();
		if (str_equal(((Layer *) lfirst(cell))->name, name))
			return lfirst(cell);
	}
	layer = palloc(sizeof(Layer));
	*layer = (Layer){name, LAYER_OTHER, str_from(""), NIL};
	*layers = lappend(*layers, layer);
	return layer;
}

/* Applies an entry of "layers".  What the entry leaves out stays as it is. */
static void
configure_layer(Layer *layer, const Identity *identity, Json options)
{
	static const char *const keys[] = {"folder", "prefixes", NULL};
	char *field = psprintf("layers.%.*s", STR_ARGS(layer->name));
	Json folder = checked_member(identity, options, psprintf("%s.folder", field), JK_STRING);
	Json prefixes = json_get(options, "prefixes");

	refuse_unknown_keys(identity, field, options, keys);
	if (json_is_set(folder))
		layer->folder = json_str(folder);
	if (str_has_any(layer->folder, "/\\"))
		bad_argument(errmsg("%s must be the name of one folder, not a path",
							describe_field(identity, str_from(psprintf("%s.folder", field)))));
	if (json_is_set(prefixes))
		layer->prefixes = read_words(identity, psprintf("%s.prefixes", field), prefixes);
}

List *
read_layers(const Identity *identity, Json configured)
{
	List *layers = NIL;

	for (Size i = 0; i < lengthof(default_layers); i++)
	{
		Layer *layer = find_or_add_layer(&layers, str_from(default_layers[i].name));

		layer->role = default_layers[i].role;
		layer->folder = str_from(default_layers[i].folder);
		layer->prefixes = json_words(json_parse(default_layers[i].prefixes));
	}
	foreach_json(entry, require_each(identity, "layers", configured, JK_OBJECT))
		configure_layer(find_or_add_layer(&layers, entry.key), identity, entry.value);
	return layers;
}

const Layer *
layer_by_prefix(const List *layers, Str name)
{
	const Layer *found = NULL;
	int longest = 0;
	ListCell *cell;
	ListCell *prefix_cell;

	foreach(cell, layers)
	{
		const Layer *layer = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		foreach(prefix_cell, layer->prefixes)
		{
			Str prefix = str_from(lfirst(prefix_cell));

			/* A layer that the config adds comes later, and may take over a default prefix. */
			if (prefix.len >= longest && str_starts_with(name, prefix))
			{
				found = layer;
				longest = prefix.len;
			}
		}
	}
	return found;
}

const Layer *
layer_by_folder(const List *layers, Str directory)
{
	while (directory.len > 0)
	{
		int slash = str_find_last(directory, "/");

		for (int i = list_length(layers) - 1; i >= 0; i--)
		{
			const Layer *layer = list_nth(layers, i);

			CHECK_FOR_INTERRUPTS();
			if (layer->folder.len > 0 &&
				str_equal(layer->folder, str_rest(directory, slash + 1)))
				return layer;
		}
		directory.len = Max(slash, 0);
	}
	return NULL;
}

const Layer *
fallback_layer(const List *layers)
{
	const Layer *layer = linitial(layers);

	Assert(str_is(layer->name, "other"));
	return layer;
}

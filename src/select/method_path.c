/*
 * method_path.c
 *		Selecting by path and by file name.
 *
 * dbt expands a path on the project's disk, and takes the nodes whose file, or one
 * of its folders, or whose YAML file, is among the results.  Here the files that
 * the manifest names stand in for the disk.
 */
#include "postgres.h"

#include "select/methods.h"
#include "select/wildcard.h"
#include "util/alloc.h"

/* Returns the number of components, less the empty ones and ".". */
static int
split_path(Str path, Str **components)
{
	int count = str_split(path, PATH_SEPARATORS, components);
	int kept = 0;

	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if ((*components)[i].len > 0 && !str_is((*components)[i], "."))
			(*components)[kept++] = (*components)[i];
	}
	return kept;
}

/* Puts a slash before each component, so that equal paths are spelled alike. */
static Str
join_path(const Str *components, int count)
{
	StringInfoData path;

	initStringInfo(&path);
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		appendStringInfo(&path, "/%.*s", STR_ARGS(components[i]));
	}
	return (Str){repalloc(path.data, path.len + 1), path.len};
}

/* The set of the project's files and of all their folders, as join_path spells them. */
static StrMap *
list_project_paths(const Manifest *manifest)
{
	StrMap *paths = strmap_create(0);
	ListCell *cell;

	strmap_add(paths, str_from(""), 0);
	foreach(cell, manifest_project_files(manifest))
	{
		Str *components;
		int count = split_path(*(Str *) lfirst(cell), &components);
		Str path = join_path(components, count);

		/* The file and its folders, up to the first that is known. */
		while (strmap_get(paths, path) == NOT_FOUND)
		{
			CHECK_FOR_INTERRUPTS();
			strmap_add(paths, path, 0);
			count--;
			path.len -= components[count].len + 1;
		}
		pfree(components);
	}
	return paths;
}

/*
 * A package's paths are relative to the package, so they count only if the project has them
 * too.
 */
static bool
exists_in_project(Scope *scope, const DbtNode *node, const Str *components, int count)
{
	Str project = scope->manifest->project_name;

	if (project.len == 0 || str_equal(node_str(node, FIELD_PACKAGE_NAME), project))
		return true;
	if (scope->project_paths == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(scope->context);

		scope->project_paths = list_project_paths(scope->manifest);
		MemoryContextSwitchTo(caller);
	}
	return strmap_get(scope->project_paths, join_path(components, count)) != NOT_FOUND;
}

void
prepare_path(TermSearch *search)
{
	if (str_starts_with(search->value, str_from("/")))
		bad_argument(
			errmsg("selector \"path:%.*s\" is an absolute path", STR_ARGS(search->value)),
			errhint("Give it relative to the project's folder."));
	search->part_count = split_path(search->value, &search->parts);
	search->prepared = alloc_array(bool, search->part_count + 1);
}

/*
 * Reads one more component of a path.  reached[i] says that the first i parts of the
 * pattern can account for the components so far; "**" stands for any number of folders.
 */
static void
advance(const TermSearch *search, bool *reached, Str component)
{
	for (int i = search->part_count; i >= 0; i--)
	{
		bool stays = i < search->part_count && reached[i] && str_is(search->parts[i], "**");

		CHECK_FOR_INTERRUPTS();
		reached[i] = stays || (i > 0 && reached[i - 1] &&
							   wildcard_match(search->parts[i - 1], component));
	}
}

/* Lets each "**" stand for no folder, and says whether the whole pattern is now used up. */
static bool
pattern_is_complete(const TermSearch *search, bool *reached)
{
	for (int i = 0; i < search->part_count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		reached[i + 1] |= reached[i] && str_is(search->parts[i], "**");
	}
	return reached[search->part_count];
}

/* A pattern that ends in a slash or in "**" names only folders. */
static bool
can_match_file(const TermSearch *search)
{
	return search->part_count > 0 && !str_is(search->parts[search->part_count - 1], "**") &&
		   str_find_last(search->value, PATH_SEPARATORS) < search->value.len - 1;
}

/* Would the pattern expand to this file?  With or_folder, a folder above it will do. */
static bool
expands_to(const TermSearch *search, const DbtNode *node, Str path, bool or_folder)
{
	bool *reached = search->prepared;
	Str *components;
	int count = split_path(path, &components);
	bool found = false;

	memset(reached, 0, (search->part_count + 1) * sizeof(bool));
	reached[0] = true;
	for (int read = 0; read <= count && !found; read++)
	{
		if (read > 0)
			advance(search, reached, components[read - 1]);
		found = pattern_is_complete(search, reached) &&
				(read < count ? or_folder : can_match_file(search)) &&
				exists_in_project(search->scope, node, components, read);
	}
	pfree(components);
	return found;
}

bool
matches_path(const TermSearch *search, const DbtNode *node)
{
	Str patch_path = node_str(node, FIELD_PATCH_PATH);

	return expands_to(search, node, node_str(node, FIELD_ORIGINAL_FILE_PATH), true) ||
		   (patch_path.len > 0 && expands_to(search, node, patch_file(patch_path), false));
}

Str
file_name_of(const DbtNode *node)
{
	Str path = node_str(node, FIELD_ORIGINAL_FILE_PATH);

	return str_rest(path, str_find_last(path, PATH_SEPARATORS) + 1);
}

/* With its extension or without. */
bool
matches_file(const TermSearch *search, const DbtNode *node)
{
	Str name = file_name_of(node);
	int dot = str_find_last(name, ".");

	return wildcard_match(search->value, name) ||
		   (dot > 0 && wildcard_match(search->value, str_slice(name, 0, dot)));
}

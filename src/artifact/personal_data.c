/*
 * personal_data.c
 *		The marks with which a project says that something holds personal data.
 */
#include "postgres.h"

#include "artifact/personal_data.h"

/* Jinja renders a boolean as a string.  Any other word, such as "email", is a yes. */
static PersonalMark
mark_of_flag(Json flag)
{
	Str word = str_trim(json_str(flag));
	bool is_personal = json_is_truthy(flag);

	if (!json_is_set(flag) || (flag.kind == JK_STRING && word.len == 0))
		return UNMARKED;
	if (flag.kind == JK_STRING && !parse_bool(str_to_cstring(word), &is_personal))
		return MARKED_PERSONAL;
	return is_personal ? MARKED_PERSONAL : MARKED_NOT_PERSONAL;
}

static bool
has_pii_tag(Json tags)
{
	Str pii = str_from("pii");

	foreach_json(tag, tags)
		if (str_equal_nocase(json_str(tag.value), pii))
			return true;
	return str_equal_nocase(json_str(tags), pii);
}

/* dbt keeps tags and meta both at the top and in "config", and does not always merge them. */
static PersonalMark
mark_of_resource(const Identity *identity, Json resource)
{
	const Json places[] = {resource, json_get(resource, "config")};
	PersonalMark mark = UNMARKED;

	for (Size i = 0; i < lengthof(places); i++)
	{
		Json meta = checked_member(identity, places[i], "meta", JK_OBJECT);
		Json options = json_get(meta, "dbt_state"); /* the review names it if it is no object */
		PersonalMark contains_pii = mark_of_flag(json_get(meta, "contains_pii"));
		PersonalMark sensitive = mark_of_flag(json_get(options, "sensitive"));

		if (contains_pii == MARKED_PERSONAL || sensitive == MARKED_PERSONAL ||
			has_pii_tag(checked_member(identity, places[i], "tags", JK_STRING | JK_ARRAY)))
			return MARKED_PERSONAL;
		if (contains_pii != UNMARKED || sensitive != UNMARKED)
			mark = MARKED_NOT_PERSONAL;
	}
	return mark;
}

PersonalMark
column_personal_mark(const DbtNode *node, Json column)
{
	return mark_of_resource(&node->identity, column);
}

PersonalMark
node_personal_mark(const DbtNode *node)
{
	return mark_of_resource(&node->identity, node->json);
}

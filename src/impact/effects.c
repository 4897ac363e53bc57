/*
 * effects.c
 *		From two shapes of a node to the list of its effects.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "impact/judge.h"
#include "util/type_name.h"

static const char *
copy_if_set(const char *text)
{
	return text ? pstrdup(text) : NULL;
}

void
add_effect(Impact *impact, NodeJudgement *judgement, Effect effect)
{
	MemoryContext caller = MemoryContextSwitchTo(impact->pr->context);
	Effect *kept = palloc(sizeof(Effect));
	NodeImpact *node = &judgement->impact;

	if (node->kinds == EFFECT_NONE)
		*node = (NodeImpact){0};
	*kept = (Effect){effect.kind,
					 copy_if_set(effect.column),
					 {effect.origin.id, copy_if_set(effect.origin.column)},
					 copy_if_set(effect.detail)};
	if (kept->column)
	{
		if (judgement->column_effects == NULL)
			judgement->column_effects = strmap_create(4);
		strmap_add(judgement->column_effects, str_from(kept->column),
				   list_length(node->effects));
	}
	node->kinds |= effect.kind;
	node->effects = lappend(node->effects, kept);
	MemoryContextSwitchTo(caller);
}

static void
add_column_effect(const Trial *trial, EffectKind kind, const char *column, const char *detail)
{
	add_effect(trial->impact, trial->judgement,
			   (Effect){kind, column, origin_of_column(trial, column), detail});
}

/*
 * For each column of one shape, its position in the other, or NOT_FOUND.  A test or an
 * ephemeral model may repeat a name, and then the repeats pair up in order.
 */
static int *
match_columns(const Shape *shape, const Shape *other)
{
	StrMap *first_positions = strmap_create(other->column_count);
	bool *is_taken = palloc0(sizeof(bool) * other->column_count);
	int *positions = palloc(sizeof(int) * shape->column_count);

	for (int i = 0; i < other->column_count; i++)
		strmap_add(first_positions, str_from(other->columns[i].name), i);
	for (int i = 0; i < shape->column_count; i++)
	{
		const char *name = shape->columns[i].name;
		int at = strmap_get(first_positions, str_from(name));

		CHECK_FOR_INTERRUPTS();
		while (at != NOT_FOUND && (is_taken[at] || strcmp(other->columns[at].name, name) != 0))
			at = at + 1 < other->column_count ? at + 1 : NOT_FOUND;
		if (at != NOT_FOUND)
			is_taken[at] = true;
		positions[i] = at;
	}
	return positions;
}

static bool
is_retyped(const ShapeColumn *before, const ShapeColumn *after)
{
	return before->type != after->type || before->typmod != after->typmod;
}

void
list_changes_of_columns(const Trial *trial)
{
	const Shape *prod = trial->prod->shape;
	const Shape *pr = trial->pr->shape;
	const int *in_prod = match_columns(pr, prod);
	const int *in_pr = match_columns(prod, pr);
	bool is_reordered = false;
	int latest = NOT_FOUND;

	for (int i = 0; i < pr->column_count; i++)
	{
		const ShapeColumn *after = &pr->columns[i];
		const ShapeColumn *before;

		if (in_prod[i] == NOT_FOUND)
		{
			add_column_effect(trial, EFFECT_ADDED, after->name,
							  type_name(after->type, after->typmod));
			continue;
		}
		before = &prod->columns[in_prod[i]];
		if (is_retyped(before, after))
			add_column_effect(trial, EFFECT_RETYPED, after->name,
							  psprintf("from %s to %s", type_name(before->type, before->typmod),
									   type_name(after->type, after->typmod)));
		is_reordered |= in_prod[i] < latest;
		latest = in_prod[i];
	}
	for (int i = 0; i < prod->column_count; i++)
		if (in_pr[i] == NOT_FOUND)
			add_column_effect(trial, EFFECT_REMOVED, prod->columns[i].name,
							  type_name(prod->columns[i].type, prod->columns[i].typmod));
	if (is_reordered)
		add_effect(trial->impact, trial->judgement,
				   (Effect){.kind = EFFECT_REORDERED, .origin = origin_of_any_change(trial)});
}

void
list_changes_of_contents(const Trial *trial)
{
	const Shape *prod = trial->prod->shape;
	const Shape *pr = trial->pr->shape;
	const int *in_prod;

	if (!fingerprint_equal(rows_fingerprint(&prod->rows), rows_fingerprint(&pr->rows)))
	{
		add_effect(trial->impact, trial->judgement,
				   (Effect){.kind = EFFECT_ROWS, .origin = origin_of_rows(trial)});
		return;
	}
	in_prod = match_columns(pr, prod);
	for (int i = 0; i < pr->column_count; i++)
	{
		const ShapeColumn *after = &pr->columns[i];
		const ShapeColumn *before = in_prod[i] == NOT_FOUND ? NULL : &prod->columns[in_prod[i]];

		if (before == NULL || is_retyped(before, after))
			continue;
		if (before->collation != after->collation)
			add_column_effect(trial, EFFECT_VALUES, after->name, "its collation changed");
		else if (!formula_equal(before->value.formula, after->value.formula))
			add_column_effect(trial, EFFECT_VALUES, after->name, NULL);
	}
}

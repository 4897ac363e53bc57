/*
 * effects.c
 *		From two shapes of a node to its effects, each with the edit that it goes back to.
 *
 * A node's own edit is the origin of what that edit would do on its own.  Anything else came
 * from a parent, and has the origin of the effect there.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "impact/impact_internal.h"
#include "util/type_name.h"

#define ANY_EFFECT (~(EffectKinds) 0)

/* NULL for the comparison's own node, and for an id that is no node of pr. */
static const NodeOutlook *
outlook_by_id(const NodeComparison *comparison, Str id)
{
	const DbtNode *node = manifest_node(comparison->impact->pr->manifest, id);

	return node && node != comparison->node ? outlook_of(comparison->impact, node) : NULL;
}

/* The first effect of one of these kinds, or NULL.  The outlook may be NULL too. */
static const Effect *
first_effect(const NodeOutlook *outlook, EffectKinds kinds)
{
	ListCell *cell;

	foreach(cell, outlook && (outlook->impact.kinds & kinds) ? outlook->impact.effects : NIL)
		if (((const Effect *) lfirst(cell))->kind & kinds)
			return lfirst(cell);
	return NULL;
}

/* The same among all of the node's inputs. */
static const Effect *
effect_on_inputs(const NodeComparison *comparison, EffectKinds kinds)
{
	const Effect *effect = NULL;
	ListCell *cell;

	foreach(cell, comparison->inputs)
		if (effect == NULL)
			effect = first_effect(outlook_of(comparison->impact, lfirst(cell)), kinds);
	return effect;
}

/* The first effect of these kinds on one of the ParentColumns, or on the rows that hold it. */
static const Effect *
effect_on_sources(const NodeComparison *comparison, const List *sources, EffectKinds kinds)
{
	ListCell *cell;

	foreach(cell, sources)
	{
		const ParentColumn *source = lfirst(cell);
		const NodeOutlook *parent = outlook_by_id(comparison, source->parent_id);
		int index = parent && parent->column_effects ?
						strmap_get(parent->column_effects, str_from(source->column)) :
						NOT_FOUND;
		const Effect *effect = index == NOT_FOUND ? first_effect(parent, kinds & EFFECT_ROWS) :
													list_nth(parent->impact.effects, index);

		CHECK_FOR_INTERRUPTS();
		if (effect && (effect->kind & kinds))
			return effect;
	}
	return NULL;
}

/* Looks at what the new version reads, and then at what the old one did. */
static const Effect *
effect_on_either(const NodeComparison *comparison, const List *now, const List *before)
{
	const Effect *effect = effect_on_sources(comparison, now, ANY_EFFECT);

	return effect ? effect : effect_on_sources(comparison, before, ANY_EFFECT);
}

const DbtNode *
changed_input(const NodeComparison *comparison)
{
	ListCell *cell;

	foreach(cell, comparison->inputs)
		if (outlook_of(comparison->impact, lfirst(cell))->changes_readers)
			return lfirst(cell);
	return NULL;
}

static Origin
own_origin(const NodeComparison *comparison, const char *column)
{
	return (Origin){comparison->node->identity.unique_id, column};
}

/* That of the parent's effect.  If there is none, that of any input which changed. */
static Origin
inherited_origin(const NodeComparison *comparison, const Effect *effect)
{
	const DbtNode *input = changed_input(comparison);

	if (effect)
		return effect->origin;
	return input ? outlook_of(comparison->impact, input)->origin : own_origin(comparison, NULL);
}

/* The shape that the node's own edit gives it, if that is known.  Without an edit, prod's. */
static const Shape *
shape_after_own_edit(const NodeComparison *comparison)
{
	if (comparison->prod == NULL || changed_input(comparison) == NULL)
		return NULL;
	if (!comparison->outlook->edit.is_own)
		return comparison->prod->shape;
	return comparison->edit_alone ? comparison->edit_alone->shape : NULL;
}

/* Either may be NULL, for a column that is not there. */
static bool
is_same_column(const ShapeColumn *a, const ShapeColumn *b)
{
	if (a == NULL || b == NULL)
		return a == b;
	return a->type == b->type && a->typmod == b->typmod &&
		   formula_equal(a->value.formula, b->value.formula);
}

/* The effect on a parent that most likely changed the node's rows, or NULL. */
static const Effect *
effect_behind_rows(const NodeComparison *comparison)
{
	const Effect *effect = effect_on_either(comparison, comparison->pr->lineage.row_sources,
											comparison->prod->lineage.row_sources);

	if (effect == NULL)
		effect = effect_on_inputs(comparison, EFFECT_ROWS);
	return effect ? effect :
					effect_on_either(comparison, comparison->pr->lineage.used_columns,
									 comparison->prod->lineage.used_columns);
}

static Origin
origin_of_column(const NodeComparison *comparison, const char *column)
{
	const Shape *edited = shape_after_own_edit(comparison);
	const ColumnLineage *now = column_lineage(&comparison->pr->lineage, column);
	const ColumnLineage *before = column_lineage(&comparison->prod->lineage, column);
	const Effect *effect;

	if (edited == NULL || !is_same_column(shape_column(edited, column),
										  shape_column(comparison->prod->shape, column)))
		return own_origin(comparison, column);
	effect =
		effect_on_either(comparison, now ? now->sources : NIL, before ? before->sources : NIL);
	return inherited_origin(comparison, effect ? effect : effect_behind_rows(comparison));
}

static Origin
origin_of_rows(const NodeComparison *comparison)
{
	const Shape *edited = shape_after_own_edit(comparison);

	if (edited == NULL || !fingerprint_equal(rows_fingerprint(&edited->rows),
											 rows_fingerprint(&comparison->prod->shape->rows)))
		return own_origin(comparison, NULL);
	return inherited_origin(comparison, effect_behind_rows(comparison));
}

/*
 * A change to a parent's column that the error names, or NULL.  Postgres's message quotes a
 * column, or puts it after a table's name.
 */
static const Effect *
effect_named_in(const NodeComparison *comparison, const char *message)
{
	ListCell *input;
	ListCell *cell;

	foreach(input, comparison->inputs)
		foreach(cell, outlook_of(comparison->impact, lfirst(input))->impact.effects)
		{
			const Effect *effect = lfirst(cell);

			CHECK_FOR_INTERRUPTS();
			if ((effect->kind & (EFFECT_ADDED | EFFECT_REMOVED | EFFECT_RETYPED)) &&
				(strstr(message, psprintf("\"%s\"", effect->column)) ||
				 strstr(message, psprintf(".%s ", effect->column))))
				return effect;
		}
	return NULL;
}

Origin
origin_of_failure(const NodeComparison *comparison)
{
	const Effect *effect;

	if (changed_input(comparison) == NULL || comparison->pr->fails_to_parse)
		return own_origin(comparison, NULL);
	effect = effect_named_in(comparison, comparison->pr->failure->message);
	if (effect == NULL &&
		(comparison->prod == NULL ||
		 (comparison->outlook->edit.is_own && shape_after_own_edit(comparison) == NULL)))
		return own_origin(comparison, NULL);

	if (effect == NULL)
		effect = effect_on_sources(comparison, comparison->prod->lineage.used_columns,
								   EFFECT_REMOVED | EFFECT_RETYPED);
	if (effect == NULL)
		effect = effect_on_inputs(comparison, EFFECT_ADDED | EFFECT_REMOVED | EFFECT_RETYPED |
												  EFFECT_REORDERED);
	return inherited_origin(comparison, effect);
}

Origin
origin_of_any_change(const NodeComparison *comparison)
{
	const Shape *edited = shape_after_own_edit(comparison);

	if (comparison->prod == NULL ||
		(comparison->outlook->edit.is_own &&
		 (edited == NULL ||
		  !fingerprint_equal(shape_fingerprint(edited), comparison->prod->contents))))
		return own_origin(comparison, NULL);
	return inherited_origin(comparison, NULL);
}

static const char *
copy_if_set(const char *text)
{
	return text ? pstrdup(text) : NULL;
}

void
add_effect(Impact *impact, NodeOutlook *outlook, Effect effect)
{
	MemoryContext caller = MemoryContextSwitchTo(impact->pr->context);
	Effect *kept = palloc(sizeof(Effect));
	NodeImpact *node = &outlook->impact;

	if (node->kinds == EFFECT_NONE)
		*node = (NodeImpact){0};
	*kept = (Effect){effect.kind,
					 copy_if_set(effect.column),
					 {effect.origin.id, copy_if_set(effect.origin.column)},
					 copy_if_set(effect.detail)};
	if (kept->column)
	{
		if (outlook->column_effects == NULL)
			outlook->column_effects = strmap_create(4);
		strmap_add(outlook->column_effects, str_from(kept->column), list_length(node->effects));
	}
	node->kinds |= effect.kind;
	node->effects = lappend(node->effects, kept);
	MemoryContextSwitchTo(caller);
}

static void
add_column_effect(const NodeComparison *comparison, EffectKind kind, const char *column,
				  const char *detail)
{
	add_effect(comparison->impact, comparison->outlook,
			   (Effect){kind, column, origin_of_column(comparison, column), detail});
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
list_changes_of_columns(const NodeComparison *comparison)
{
	const Shape *prod = comparison->prod->shape;
	const Shape *pr = comparison->pr->shape;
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
			add_column_effect(comparison, EFFECT_ADDED, after->name,
							  type_name(after->type, after->typmod));
			continue;
		}
		before = &prod->columns[in_prod[i]];
		if (is_retyped(before, after))
			add_column_effect(comparison, EFFECT_RETYPED, after->name,
							  psprintf("from %s to %s", type_name(before->type, before->typmod),
									   type_name(after->type, after->typmod)));
		is_reordered |= in_prod[i] < latest;
		latest = in_prod[i];
	}
	for (int i = 0; i < prod->column_count; i++)
		if (in_pr[i] == NOT_FOUND)
			add_column_effect(comparison, EFFECT_REMOVED, prod->columns[i].name,
							  type_name(prod->columns[i].type, prod->columns[i].typmod));
	if (is_reordered)
		add_effect(
			comparison->impact, comparison->outlook,
			(Effect){.kind = EFFECT_REORDERED, .origin = origin_of_any_change(comparison)});
}

void
list_changes_of_contents(const NodeComparison *comparison)
{
	const Shape *prod = comparison->prod->shape;
	const Shape *pr = comparison->pr->shape;
	const int *in_prod;

	if (!fingerprint_equal(rows_fingerprint(&prod->rows), rows_fingerprint(&pr->rows)))
	{
		add_effect(comparison->impact, comparison->outlook,
				   (Effect){.kind = EFFECT_ROWS, .origin = origin_of_rows(comparison)});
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
			add_column_effect(comparison, EFFECT_VALUES, after->name, "its collation changed");
		else if (!formula_equal(before->value.formula, after->value.formula))
			add_column_effect(comparison, EFFECT_VALUES, after->name, NULL);
	}
}

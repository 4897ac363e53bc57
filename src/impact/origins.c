/*
 * origins.c
 *		Tracing an effect back to an edit.
 *
 * A node's own edit is the origin of what that edit would do on its own.  Anything else came
 * from a parent, and has the origin of the effect there.
 */
#include "postgres.h"

#include "impact/judge.h"

#define ANY_EFFECT (~(EffectKinds) 0)

/* NULL for the trial's own node, and for an id that is no node of pr. */
static const NodeJudgement *
judgement_by_id(const Trial *trial, Str id)
{
	const DbtNode *node = manifest_node(trial->impact->pr->manifest, id);

	return node && node != trial->node ? judgement_of(trial->impact, node) : NULL;
}

/* The first effect of one of these kinds, or NULL.  The judgement may be NULL too. */
static const Effect *
first_effect(const NodeJudgement *judgement, EffectKinds kinds)
{
	ListCell *cell;

	foreach(cell,
			judgement && (judgement->impact.kinds & kinds) ? judgement->impact.effects : NIL)
		if (((const Effect *) lfirst(cell))->kind & kinds)
			return lfirst(cell);
	return NULL;
}

/* The same among all of the node's inputs. */
static const Effect *
effect_on_inputs(const Trial *trial, EffectKinds kinds)
{
	const Effect *effect = NULL;
	ListCell *cell;

	foreach(cell, trial->inputs)
		if (effect == NULL)
			effect = first_effect(judgement_of(trial->impact, lfirst(cell)), kinds);
	return effect;
}

/* The first effect of these kinds on one of the ParentColumns, or on the rows that hold it. */
static const Effect *
effect_on_sources(const Trial *trial, const List *sources, EffectKinds kinds)
{
	ListCell *cell;

	foreach(cell, sources)
	{
		const ParentColumn *source = lfirst(cell);
		const NodeJudgement *parent = judgement_by_id(trial, source->parent_id);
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
effect_on_either(const Trial *trial, const List *now, const List *before)
{
	const Effect *effect = effect_on_sources(trial, now, ANY_EFFECT);

	return effect ? effect : effect_on_sources(trial, before, ANY_EFFECT);
}

const DbtNode *
changed_input(const Trial *trial)
{
	ListCell *cell;

	foreach(cell, trial->inputs)
		if (judgement_of(trial->impact, lfirst(cell))->changes_readers)
			return lfirst(cell);
	return NULL;
}

static Origin
own_origin(const Trial *trial, const char *column)
{
	return (Origin){trial->node->identity.unique_id, column};
}

/* That of the parent's effect.  If there is none, that of any input which changed. */
static Origin
inherited_origin(const Trial *trial, const Effect *effect)
{
	const DbtNode *input = changed_input(trial);

	if (effect)
		return effect->origin;
	return input ? judgement_of(trial->impact, input)->origin : own_origin(trial, NULL);
}

/* The shape that the node's own edit gives it, if that is known.  Without an edit, prod's. */
static const Shape *
shape_after_own_edit(const Trial *trial)
{
	if (trial->prod == NULL || changed_input(trial) == NULL)
		return NULL;
	if (!trial->judgement->edit.is_own)
		return trial->prod->shape;
	return trial->edit_alone ? trial->edit_alone->shape : NULL;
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
effect_behind_rows(const Trial *trial)
{
	const Effect *effect = effect_on_either(trial, trial->pr->lineage.row_sources,
											trial->prod->lineage.row_sources);

	if (effect == NULL)
		effect = effect_on_inputs(trial, EFFECT_ROWS);
	return effect ? effect :
					effect_on_either(trial, trial->pr->lineage.used_columns,
									 trial->prod->lineage.used_columns);
}

Origin
origin_of_column(const Trial *trial, const char *column)
{
	const Shape *edited = shape_after_own_edit(trial);
	const ColumnLineage *now = column_lineage(&trial->pr->lineage, column);
	const ColumnLineage *before = column_lineage(&trial->prod->lineage, column);
	const Effect *effect;

	if (edited == NULL ||
		!is_same_column(shape_column(edited, column), shape_column(trial->prod->shape, column)))
		return own_origin(trial, column);
	effect = effect_on_either(trial, now ? now->sources : NIL, before ? before->sources : NIL);
	return inherited_origin(trial, effect ? effect : effect_behind_rows(trial));
}

Origin
origin_of_rows(const Trial *trial)
{
	const Shape *edited = shape_after_own_edit(trial);

	if (edited == NULL || !fingerprint_equal(rows_fingerprint(&edited->rows),
											 rows_fingerprint(&trial->prod->shape->rows)))
		return own_origin(trial, NULL);
	return inherited_origin(trial, effect_behind_rows(trial));
}

/*
 * A change to a parent's column that the error names, or NULL.  Postgres's message quotes a
 * column, or puts it after a table's name.
 */
static const Effect *
effect_named_in(const Trial *trial, const char *message)
{
	ListCell *input;
	ListCell *cell;

	foreach(input, trial->inputs)
		foreach(cell, judgement_of(trial->impact, lfirst(input))->impact.effects)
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
origin_of_failure(const Trial *trial)
{
	const Effect *effect;

	if (changed_input(trial) == NULL || trial->pr->fails_to_parse)
		return own_origin(trial, NULL);
	effect = effect_named_in(trial, trial->pr->failure->message);
	if (effect == NULL && (trial->prod == NULL || (trial->judgement->edit.is_own &&
												   shape_after_own_edit(trial) == NULL)))
		return own_origin(trial, NULL);

	if (effect == NULL)
		effect = effect_on_sources(trial, trial->prod->lineage.used_columns,
								   EFFECT_REMOVED | EFFECT_RETYPED);
	if (effect == NULL)
		effect = effect_on_inputs(trial, EFFECT_ADDED | EFFECT_REMOVED | EFFECT_RETYPED |
											 EFFECT_REORDERED);
	return inherited_origin(trial, effect);
}

Origin
origin_of_any_change(const Trial *trial)
{
	const Shape *edited = shape_after_own_edit(trial);

	if (trial->prod == NULL || (trial->judgement->edit.is_own &&
								(edited == NULL || !fingerprint_equal(shape_fingerprint(edited),
																	  trial->prod->contents))))
		return own_origin(trial, NULL);
	return inherited_origin(trial, NULL);
}

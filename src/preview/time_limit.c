/*
 * time_limit.c
 *		Giving up on something that takes too long, without failing the statement.
 *
 * A cancel is the only thing that stops a running query, so the timer asks for one.
 */
#include "postgres.h"

#include <limits.h>

#include "miscadmin.h"
#include "storage/latch.h"
#include "utils/guc.h"
#include "utils/timeout.h"

#include "preview/time_limit.h"
#include "util/subtransaction.h"

int rerun_timeout_ms = 10 * 60 * 1000;

/* The cancel that is pending, or that was raised, is the timer's and nobody else's. */
static volatile sig_atomic_t cancel_is_ours = false;

void
define_preview_settings(void)
{
	DefineCustomIntVariable(
		"dbt_state.rerun_timeout",
		"Sets the time that all the previews of one review may take.",
		"A model that is not previewed in time keeps its difference. Zero is no limit.",
		&rerun_timeout_ms, rerun_timeout_ms, 0, INT_MAX, PGC_USERSET, GUC_UNIT_MS, NULL, NULL,
		NULL);
}

/* Runs in the timer's signal handler.  A cancel that is pending already is somebody else's. */
static void
ask_for_cancel(void)
{
	cancel_is_ours = !QueryCancelPending;
	QueryCancelPending = true;
	InterruptPending = true;
	SetLatch(MyLatch);
}

/* Registers the timeout on first use, because a new backend forgets any from before. */
static TimeoutId
own_timeout(void)
{
	static TimeoutId id = MAX_TIMEOUTS;

	if (id == MAX_TIMEOUTS)
		id = RegisterTimeout(USER_TIMEOUT, ask_for_cancel);
	return id;
}

bool
finishes_within(int milliseconds, void (*action)(void *argument), void *argument)
{
	MemoryContext context = CurrentMemoryContext;
	bool had_statement_timeout = get_timeout_active(STATEMENT_TIMEOUT);
	ErrorData *volatile error = NULL;

	cancel_is_ours = false;
	if (milliseconds > 0)
		enable_timeout_after(own_timeout(), milliseconds);
	PG_TRY();
	{
		error = try_and_roll_back(action, argument);
		disable_timeout(own_timeout(), false);

		/* The timer may have fired after the action's last check. */
		CHECK_FOR_INTERRUPTS();
	}
	PG_CATCH();
	{
		disable_timeout(own_timeout(), false);
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();

	if (error == NULL)
		return true;
	if (error->sqlerrcode != ERRCODE_QUERY_CANCELED || !cancel_is_ours ||
		(had_statement_timeout && !get_timeout_active(STATEMENT_TIMEOUT)))
		ReThrowError(error);
	return false;
}

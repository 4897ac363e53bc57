/*
 * subtransaction.c
 *		Running something that may fail, and going on.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/resowner.h"

#include "util/subtransaction.h"

/*
 * These say nothing of the action, and whatever is tried next would meet them too.  It is
 * otherwise with temp_file_limit, which a smaller action may well stay within.
 */
static bool
stops_everything(const ErrorData *error)
{
	return error->sqlerrcode == ERRCODE_QUERY_CANCELED ||
		   (ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_INSUFFICIENT_RESOURCES &&
			error->sqlerrcode != ERRCODE_CONFIGURATION_LIMIT_EXCEEDED);
}

ErrorData *
try_and_roll_back(void (*action)(void *argument), void *argument)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		action(argument);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();

	RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	if (error && stops_everything(error))
		ReThrowError(error);
	return error;
}

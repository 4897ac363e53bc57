/*
 * numbers.c
 *		Numbers as a reader wants them.
 */
#include "postgres.h"

#include "report/numbers.h"

char *
format_count(int64 count)
{
	if (count < 1000)
		return psprintf("%d", (int) count);
	return psprintf("%s,%03d", format_count(count / 1000), (int) (count % 1000));
}

char *
count_of(int64 count, const char *singular)
{
	return psprintf("%s %s%s", format_count(count), singular, count == 1 ? "" : "s");
}

char *
format_share(float8 share)
{
	float8 percent = 100 * share;

	if (!(percent > 0))
		return "0%";
	if (percent < 0.1)
		return "under 0.1%";
	if (percent >= 100)
		return "100%";
	return percent > 99.9 ? "over 99.9%" : psprintf("%.1f%%", percent);
}

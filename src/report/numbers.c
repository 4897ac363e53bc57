/*
 * numbers.c
 *		Numbers as a reader wants them.
 */
#include "postgres.h"

#include <math.h>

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

char *
format_change(float8 change)
{
	float8 percent = 100 * change;

	if (change >= 1e9 || change <= -1e9)
		return psprintf("%+.0e%%", percent);
	if (change >= 1)
		return psprintf(change < 9 ? "x%.2f" : "x%.0f", 1 + change);
	if (fabs(percent) < 0.001)
		return change > 0 ? "up by under 0.001%" : "down by under 0.001%";

	/* Most of a total is never shown as all of it. */
	if (percent < -99.5 && percent > -100)
		return psprintf("%+.2f%%", Max(percent, -99.99));
	return psprintf(fabs(percent) < 10 ? "%+.2g%%" : "%+.0f%%", percent);
}

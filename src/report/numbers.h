/*
 * numbers.h
 *		Numbers as a reader wants them.
 */
#ifndef DBT_STATE_REPORT_NUMBERS_H
#define DBT_STATE_REPORT_NUMBERS_H

/* With separators between the thousands. */
extern char *format_count(int64 count);

/* "1 row" or "2,000 rows". */
extern char *count_of(int64 count, const char *singular);

/* Takes a part of 1.  Some is never shown as none, nor most as all. */
extern char *format_share(float8 share);

/* Takes a relative change.  "+0.003%", "-12%", or "x100" for a large one. */
extern char *format_change(float8 change);

#endif

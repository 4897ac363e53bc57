/*
 * relay.h
 *		Sending SQL from the engine to the warehouse, by way of the command.  See README.md.
 *
 * Each request runs in a read-only transaction of the warehouse.  One that fails raises the
 * warehouse's error here, and that transaction goes on.
 */
#ifndef DBT_STATE_ENGINE_RELAY_H
#define DBT_STATE_ENGINE_RELAY_H

#include "lib/stringinfo.h"

/* Call it once, from _PG_init. */
extern void define_relay_settings(void);

/* Is this the command's private server, whose catalog only mirrors that of the warehouse? */
extern bool is_on_engine(void);

/* As pin_setting, for the requests that follow. */
extern void pin_warehouse_setting(const char *name, const char *value);

/*
 * Begins a new transaction there, which has one snapshot.  It keeps the locks that the query
 * takes.  The query may be NULL.
 */
extern void relay_begin(const char *locking_query);

/* Gets a value that is gone when it returns.  It must make no request of its own. */
typedef void (*ValueReader)(StringInfo value, void *argument);

/* Runs one SELECT whose only column is a bytea, and never NULL. */
extern void relay_query(const char *sql, ValueReader reader, void *argument);

/* Raises unless the warehouse's parser and analyzer accept the statement.  It is not run. */
extern void relay_parse(const char *sql);

/* Until it is released, later SQL in this transaction reads the SELECT's rows by this name. */
extern void relay_hold(const char *name, const char *sql);
extern void relay_release(const char *name);

#endif

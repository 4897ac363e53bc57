/*
 * relay.c
 *		Sending SQL from the engine to the warehouse, by way of the command.
 *
 * Each request has a connection of its own to the command's socket.  Closing it early cancels
 * the request, so no error can leave the two ends out of step.
 */
#include "postgres.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "libpq/pqformat.h"
#include "miscadmin.h"
#include "storage/latch.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/wait_event.h"

#include "engine/relay.h"
#include "util/settings.h"

/* The command's relay.py has these letters too. */
typedef enum MessageKind
{
	REQUEST_BEGIN = 'B',
	REQUEST_QUERY = 'Q',
	REQUEST_PARSE = 'P',
	REQUEST_HOLD = 'H',
	REQUEST_RELEASE = 'R',
	REPLY_VALUE = 'V',
	REPLY_ERROR = 'E',
	REPLY_DONE = 'Z'
} MessageKind;

typedef struct Request
{
	MessageKind kind;
	const char *name;
	const char *sql;
	ValueReader reader;
	void *argument;
} Request;

static char *socket_path = NULL;

/* Calls of set_config, each after a comma.  As a setting, it is undone when they are. */
static char *warehouse_settings = NULL;

void
define_relay_settings(void)
{
	int flags = GUC_NO_SHOW_ALL | GUC_NOT_IN_SAMPLE | GUC_DISALLOW_IN_FILE;

	DefineCustomStringVariable("dbt_state.relay", "For pg_dbt_state's private server only.",
							   NULL, &socket_path, "", PGC_SUSET, flags, NULL, NULL, NULL);
	DefineCustomStringVariable("dbt_state.relay_settings",
							   "For pg_dbt_state's private server only.", NULL,
							   &warehouse_settings, "", PGC_USERSET, flags, NULL, NULL, NULL);
}

bool
is_on_engine(void)
{
	return socket_path[0] != '\0';
}

void
pin_warehouse_setting(const char *name, const char *value)
{
	pin_setting("dbt_state.relay_settings",
				psprintf("%s, pg_catalog.set_config(%s, %s, true)", warehouse_settings,
						 quote_literal_cstr(name), quote_literal_cstr(value)));
}

static void
report_lost_relay(void)
{
	ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
			errmsg("the engine has lost its connection to pg_dbt_state"));
}

/* Returns the bytes that a send or a recv has moved.  If it could move none, this waits. */
static Size
moved_or_wait(ssize_t result, pgsocket relay, int event)
{
	if (result == 0 || (result < 0 && errno != EAGAIN && errno != EINTR))
		report_lost_relay();
	if (result < 0)
	{
		WaitLatchOrSocket(MyLatch, WL_LATCH_SET | WL_EXIT_ON_PM_DEATH | event, relay, -1,
						  PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
	}
	CHECK_FOR_INTERRUPTS();
	return Max(result, 0);
}

static void
send_all(pgsocket relay, const char *bytes, Size size)
{
	for (Size done = 0; done < size;)
		done += moved_or_wait(send(relay, bytes + done, size - done, MSG_DONTWAIT), relay,
							  WL_SOCKET_WRITEABLE);
}

/* Replaces what the buffer holds by the next bytes. */
static void
receive_all(pgsocket relay, StringInfo buffer, int size)
{
	resetStringInfo(buffer);
	enlargeStringInfo(buffer, size);
	while (buffer->len < size)
		buffer->len += (int) moved_or_wait(
			recv(relay, buffer->data + buffer->len, size - buffer->len, MSG_DONTWAIT), relay,
			WL_SOCKET_READABLE);
	buffer->data[size] = '\0';
}

/* A message is its kind, the length of its body, and that body. */
static MessageKind
receive_message(pgsocket relay, StringInfo body)
{
	MessageKind kind;

	receive_all(relay, body, 1 + sizeof(int32));
	kind = pq_getmsgbyte(body);
	receive_all(relay, body, (int) pq_getmsgint(body, sizeof(int32)));
	return kind;
}

static void
send_request(pgsocket relay, const Request *request)
{
	const char *fields[] = {warehouse_settings, request->name, request->sql};
	StringInfoData head;
	StringInfoData body;

	initStringInfo(&body);
	for (Size i = 0; i < lengthof(fields); i++)
	{
		appendStringInfoString(&body, fields[i] ? fields[i] : "");
		appendStringInfoChar(&body, '\0');
	}
	initStringInfo(&head);
	pq_sendbyte(&head, request->kind);
	pq_sendint32(&head, body.len);
	send_all(relay, head.data, head.len);
	send_all(relay, body.data, body.len);
}

/* It is not in our own domain of errors, since it may quote a row. */
static void
raise_warehouse_error(StringInfo body)
{
	const char *code = pq_getmsgbytes(body, (int) strlen("XX000"));
	const char *message = pq_getmsgrawstring(body);
	const char *hint = pq_getmsgrawstring(body);

	ereport(ERROR, errcode(MAKE_SQLSTATE(code[0], code[1], code[2], code[3], code[4])),
			errmsg_internal("%s", message), hint[0] ? errhint("%s", hint) : 0);
}

static void
converse(pgsocket relay, const Request *request)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	StringInfoData body;
	MessageKind kind;

	strlcpy(address.sun_path, socket_path, sizeof(address.sun_path));
	if (connect(relay, (struct sockaddr *) &address, sizeof(address)) < 0)
		report_lost_relay();
	send_request(relay, request);

	initStringInfo(&body);
	while ((kind = receive_message(relay, &body)) == REPLY_VALUE && request->reader)
		request->reader(&body, request->argument);
	if (kind == REPLY_ERROR)
		raise_warehouse_error(&body);
	if (kind != REPLY_DONE)
		elog(ERROR, "unexpected message of kind %d from pg_dbt_state", kind);
	pfree(body.data);
}

static void
make_request(Request request)
{
	pgsocket relay = socket(AF_UNIX, SOCK_STREAM, 0);

	Assert(is_on_engine());
	if (relay == PGINVALID_SOCKET)
		ereport(ERROR, errcode_for_socket_access(), errmsg("could not create a socket: %m"));
	PG_TRY();
	{
		converse(relay, &request);
	}
	PG_FINALLY();
	{
		closesocket(relay);
	}
	PG_END_TRY();
}

void
relay_begin(const char *locking_query)
{
	make_request((Request){REQUEST_BEGIN, .sql = locking_query});
}

void
relay_query(const char *sql, ValueReader reader, void *argument)
{
	make_request((Request){REQUEST_QUERY, .sql = sql, .reader = reader, .argument = argument});
}

void
relay_parse(const char *sql)
{
	make_request((Request){REQUEST_PARSE, .sql = sql});
}

void
relay_hold(const char *name, const char *sql)
{
	make_request((Request){REQUEST_HOLD, .name = name, .sql = sql});
}

void
relay_release(const char *name)
{
	make_request((Request){REQUEST_RELEASE, .name = name});
}

/*
 * input.c
 *		Saying where a JSON file is at fault.
 *
 * Postgres's own errors quote the text around a fault, which would put a manifest's secrets in
 * the server's log.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "json/input.h"
#include "util/errors.h"

/* Lines are only counted here, so that a sound file does not pay for them. */
void
refuse_json(const JsonInput *input, const char *at, const char *problem)
{
	int line = 1;
	int column = 1;

	Assert(at >= input->start && at <= input->end);
	for (const char *byte = input->start; byte < at; byte++)
	{
		bool continues_character = (*byte & 0xC0) == 0x80;

		CHECK_FOR_INTERRUPTS();
		if (*byte == '\n')
		{
			line++;
			column = 1;
		}
		else if (!continues_character)
			column++;
	}
	bad_argument(errmsg("cannot read %s as JSON: line %d, column %d: %s",
						input->writer.file_name, line, column, problem));
}

void
refuse_json_token(const JsonInput *input, const char *at, const char *expected)
{
	if (at == input->end)
		refuse_json(input, at, psprintf("expected %s, but the file ends", expected));
	if (*at == '\0' || pg_encoding_verifymbchar(PG_UTF8, at, (int) (input->end - at)) < 0)
		refuse_json(input, at, "the text is not UTF-8");
	refuse_json(input, at, psprintf("expected %s", expected));
}

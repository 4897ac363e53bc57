/*
 * sql_lexer.h
 *		The strings and comments in SQL that may be cut short by a tag of Jinja.
 *
 * Postgres's own scanner needs a whole statement, and skips the comments.
 */
#ifndef DBT_STATE_SQL_LEXER_H
#define DBT_STATE_SQL_LEXER_H

#include "util/str.h"

/* Where some text lies.  A string or a comment may go on after a tag. */
typedef enum SqlState
{
	IN_SQL,
	IN_LINE_COMMENT,
	IN_BLOCK_COMMENT,
	IN_STRING,
	IN_QUOTED_NAME,
	IN_DOUBT /* as after a dollar quote or \'; it lasts to the end */
} SqlState;

/* One word or other character of plain SQL, or a comment or quoted text with its delimiters. */
typedef struct SqlPiece
{
	SqlState kind;
	Str text;
} SqlPiece;

/* Takes a piece off the text, which must not be empty, and moves the state on past it. */
extern SqlPiece take_sql_piece(Str *text, SqlState *state);

static inline bool
is_sql_comment(SqlPiece piece)
{
	return piece.kind == IN_LINE_COMMENT || piece.kind == IN_BLOCK_COMMENT;
}

#endif

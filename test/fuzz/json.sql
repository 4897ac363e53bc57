-- dbt_state_read_json gives the bytes that the cast gives, or names a line and column.
CREATE FUNCTION target(input bytea) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    contents text;
    expected jsonb;
    actual jsonb;
BEGIN
    BEGIN
        actual := dbt_state_read_json(input, 'input');
    EXCEPTION WHEN invalid_parameter_value THEN
        ASSERT SQLERRM ~ '^cannot read input as JSON: line \d+, column \d+: [ -~]+$', SQLERRM;
        IF SQLERRM LIKE '%nested more than%' THEN
            RETURN true;
        END IF;
    END;
    BEGIN
        contents := ltrim(convert_from(input, 'UTF8'), U&'\FEFF');
        expected := contents::jsonb;
    EXCEPTION WHEN data_exception THEN
        ASSERT actual IS NULL OR contents ~ 'NaN|Infinity|\\u(0000|[dD][89a-fA-F])', 'only the cast refuses it';
        expected := actual::text::jsonb;
    END;
    ASSERT record_image_eq(ROW(actual), ROW(expected)), 'it differs from the cast';
    RETURN true;
END $$;

\set manifest `cat examples/shop/pr/manifest.json`
CREATE TABLE seeds AS
SELECT value::text AS seed FROM jsonb_each(:'manifest'::jsonb -> 'nodes')
UNION ALL VALUES ('[NaN, Infinity, -Infinity, -0.5e+10, 12345678901234567890, true, false, null]'),
                 (U&'\FEFF' || '{"\u0000": "\ud83d\ude00 \ud83d", "注": "\b\f\n\r\t\/\\\"", "a": 1, "a": [[], {}]}');

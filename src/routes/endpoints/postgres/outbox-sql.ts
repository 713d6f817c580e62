// What an outbox keeps in the application's database. Applications call it, so a later version may only add to it.
import pg from "pg";

export const OUTBOX_VERSION = 1;
export const CHANNEL = "posthorn_outbox";
const MAX_PROPERTY_BYTES = 65_536;

export function tableIn(schema: string): string {
  return `${pg.escapeIdentifier(schema)}.posthorn_outbox`;
}

export function outboxSql(schemaName: string): string {
  const schema = pg.escapeIdentifier(schemaName);
  const table = tableIn(schemaName);
  const head = (bodyType: string): string => `CREATE FUNCTION ${schema}.posthorn_send(
  outbox text, body ${bodyType}, properties jsonb DEFAULT NULL, content_type text DEFAULT NULL
) RETURNS uuid`;
  const asUtf8 = (bodyType: string, contentType: string): string => `${head(bodyType)} LANGUAGE sql AS $body$
  SELECT ${schema}.posthorn_send(outbox, convert_to(body::text, 'UTF8'), properties,
    coalesce(content_type, '${contentType}'))
$body$;`;

  return `BEGIN;

CREATE TABLE ${table} (
  outbox text NOT NULL CHECK (length(outbox) BETWEEN 1 AND 255),
  seq bigint GENERATED ALWAYS AS IDENTITY,
  id uuid NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  body bytea NOT NULL,
  content_type text NOT NULL CHECK (length(content_type) <= 255),
  properties jsonb NOT NULL
    CONSTRAINT properties_are_an_object CHECK (jsonb_typeof(properties) = 'object')
    CONSTRAINT properties_have_at_most_64_kib CHECK (octet_length(properties::text) <= ${MAX_PROPERTY_BYTES}),
  reader uuid, -- The broker that is taking the row.
  error text, -- Why the broker refused it. Set this to NULL to have it tried again.
  PRIMARY KEY (outbox, seq)
);

-- Not compressed, so that a large body can be read in pieces.
ALTER TABLE ${table} ALTER body SET STORAGE EXTERNAL;

${head("bytea")} LANGUAGE plpgsql AS $body$
DECLARE
  message_id uuid := gen_random_uuid();
BEGIN
  INSERT INTO ${table} (outbox, id, body, content_type, properties)
  VALUES (outbox, message_id, body, coalesce(content_type, 'application/octet-stream'), coalesce(properties, '{}'));
  -- A transaction that has notified cannot be prepared.
  IF coalesce(nullif(current_setting('posthorn.notify', true), ''), 'on')::boolean THEN
    PERFORM pg_notify('${CHANNEL}', outbox);
  END IF;
  RETURN message_id;
END
$body$;

${asUtf8("text", "text/plain; charset=utf-8")}

${asUtf8("json", "application/json")}

${asUtf8("jsonb", "application/json")}

CREATE FUNCTION ${schema}.posthorn_outbox_version() RETURNS integer LANGUAGE sql AS 'SELECT ${OUTBOX_VERSION}';

COMMIT;

-- If they do not own the table, the two roles also need:
--   GRANT INSERT ON ${table} TO the_application;
--   GRANT SELECT, UPDATE, DELETE ON ${table} TO the_broker;
`;
}

// How columns become JSON, where the library's way would lose something or depend on the broker's time zone.
import pg from "pg";

/** Any decimal of this many digits comes back unchanged from a double. */
const EXACT_DIGITS = 15;

const { BYTEA, DATE, INT8, INTERVAL, NUMERIC, TIMESTAMP } = pg.types.builtins;
const LISTS = { BYTEA: 1001, DATE: 1182, INT8: 1016, INTERVAL: 1187, NUMERIC: 1231, TEXT: 1009, TIMESTAMP: 1115 };

export const COLUMN_TYPES = new pg.TypeOverrides();

const asTexts = COLUMN_TYPES.getTypeParser(LISTS.TEXT) as unknown as (text: string) => unknown[];

for (const type of [BYTEA, DATE, INTERVAL, TIMESTAMP]) COLUMN_TYPES.setTypeParser(type, String);
for (const type of [LISTS.BYTEA, LISTS.DATE, LISTS.INTERVAL, LISTS.TIMESTAMP])
  COLUMN_TYPES.setTypeParser(type, asTexts);
for (const type of [INT8, NUMERIC]) COLUMN_TYPES.setTypeParser(type, numberIfExact);
for (const type of [LISTS.INT8, LISTS.NUMERIC])
  COLUMN_TYPES.setTypeParser(type, (text) => numberIfExact(asTexts(text)));

function numberIfExact(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(numberIfExact);
  if (typeof value !== "string" || !Number.isFinite(Number(value))) return value;
  const [whole = "", fraction = ""] = value.replace("-", "").split(".");
  const isExact = whole.length <= EXACT_DIGITS && !/[1-9]/.test(fraction.slice(EXACT_DIGITS - whole.length));
  return isExact ? Number(value) : value;
}

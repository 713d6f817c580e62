// Apart from the schema, so that the command line can show them without loading it.
export const DEFAULT_HOST = "127.0.0.1";
export const DEFAULT_DATA = "./posthorn-data";
export const DEFAULT_CONFIG = "./posthorn.yaml";
export const DEFAULT_PORT = 5672;
/** Where clients of OpenWire, STOMP and MQTT, and users of a console, look for a broker unless told otherwise. */
export const OTHER_CUSTOMARY_PORTS: readonly number[] = [61616, 61613, 1883, 8161];
/** The name of brokers on PostgreSQL that are given none. */
export const DEFAULT_GROUP = "posthorn";
/** Where a route keeps its outbox in PostgreSQL. */
export const DEFAULT_SQL_SCHEMA = "public";

// What Posthorn's own client says beyond AMQP 1.0. docs/amqp10.md describes each.

/** In the broker's `open`: the members of its group, under Qpid's name for them, and those of its network. */
export const FAILOVER_SERVERS = "failover-server-list";
export const NETWORK_MEMBERS = "posthorn:network-members";

/** On a sending link: the name of a producer whose message ids end in their numbers, so that repeats are dropped. */
export const PRODUCER = "posthorn:producer";
/** On a receiving link: `true` for one message of a group at a time. */
export const GROUPS_ONE_AT_A_TIME = "posthorn:groups-one-at-a-time";

/** The application properties of a discharge whose outcome can be asked for afterwards. */
export const COMMIT_SLOT = "posthorn:commit-slot";
export const COMMIT_NUMBER = "posthorn:commit-number";

/** The annotations of a `modified` outcome: why the attempt failed, and the wait for a queue with no back-off. */
export const FAILURE = "x-opt-failure";
export const RETRY_DELAY = "x-opt-retry-delay";

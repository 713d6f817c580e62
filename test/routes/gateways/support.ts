import { existsSync, readdirSync } from "node:fs";
import { startRoutes } from "../support.ts";

const QUICK_RETRY = { redelivery: { delay: "10ms", max: "10ms" } };
export const DEAD = "dlq.route.r";

export const namesIn = (folder) => (existsSync(folder) ? readdirSync(folder).sort() : []);

/** The route `r`, from an endpoint to the queue `out`. */
export const startFrom = (from, config = {}) => startRoutes({ r: { from, steps: [{ to: "queue:out" }] } }, config);

/** The route `r`, from the queue `in` to an endpoint. */
export const startTo = (to, route = {}) =>
  startRoutes({ r: { from: "queue:in", steps: [{ to }], ...QUICK_RETRY, ...route } });

export const lastErrorOf = (rig) => async () => (await rig.status()).lastError ?? "";

/** Why a dead letter died. */
export const causeIn = ({ properties }) => properties["x-dead-error"];

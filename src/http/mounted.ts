import type { ServerResponse } from "node:http";
import { demand } from "../core/session/guard.ts";
import type { HttpCall } from "../routes/endpoints/endpoint.ts";
import type { Mount } from "../routes/mounts.ts";
import type { Security } from "../security/security.ts";
import type { Peer } from "../transport/peer.ts";
import { callerOf } from "./caller.ts";

/** Gives a request to the route that has mounted its path. */
export async function serveMount(mount: Mount, response: ServerResponse, peer: Peer, security: Security) {
  const authorize: HttpCall["authorize"] = async (action, destination) => {
    const access = (await callerOf(response, peer, security)).accessTo(mount.vhost);
    demand(access, action, destination);
    return access.principal?.name;
  };
  try {
    await mount.handle({ request: response.req, response, authorize });
  } catch (error) {
    // What is left of a body is not worth reading.
    if (!response.req.complete && !response.headersSent) response.setHeader("connection", "close");
    throw error;
  }
}

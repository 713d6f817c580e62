import type { ServerResponse } from "node:http";
import { demand } from "../core/session/guard.ts";
import type { HttpCall } from "../routes/endpoints/endpoint.ts";
import type { Security } from "../security/security.ts";
import type { Peer } from "../transport/peer.ts";
import { callerOf } from "./caller.ts";

/** A request to a path that a route has mounted, as its endpoint sees it. */
export function callTo(vhost: string, response: ServerResponse, peer: Peer, security: Security): HttpCall {
  return {
    request: response.req,
    response,
    async authorize(action, destination) {
      const access = (await callerOf(response, peer, security)).accessTo(vhost);
      demand(access, action, destination);
      return access.principal?.name;
    },
  };
}

import { quote } from "../../message/errors.ts";
import type { Change, Plan } from "./plan.ts";

type Effect = Plan["messages"][number];

const HEADINGS: Record<Change["takesEffect"], string> = {
  now: "Changes",
  reload: "Not applied: put these in the broker's own file, and reload",
  restart: "Not applied: these need a restart",
};

const WHILE_OVER = {
  block: "senders wait",
  reject: "sends are refused",
  overflow: "new messages are dead-lettered",
  disconnect: "the next message disconnects the subscriber",
};

export function describePlan({ changes, messages, connections }: Plan): string {
  const sections: [string, string[]][] = [
    ...Object.entries(HEADINGS).map(([when, heading]): [string, string[]] => [
      heading,
      changes.filter(({ takesEffect }) => takesEffect === when).map(describeChange),
    ]),
    ["Waiting messages", messages.map(describeEffect)],
    ["Connections that end", connections.map(describeConnection)],
  ];
  const filled = sections.filter(([, lines]) => lines.length > 0);
  return filled.map(([heading, lines]) => `${heading}:\n  ${lines.join("\n  ")}`).join("\n\n") || "Nothing changes.";
}

function describeChange({ setting, from, to }: Change): string {
  if (from === undefined) return `+ ${setting}: ${JSON.stringify(to)}`;
  if (to === undefined) return `- ${setting}: ${JSON.stringify(from)}`;
  return `~ ${setting}: ${JSON.stringify(from)} -> ${JSON.stringify(to)}`;
}

export function describeEffect({ vhost, destination, subscription, setting, outcome, messages, afterMs }: Effect) {
  const place = `${quote(destination)}${subscription === null ? "" : `, subscription ${quote(subscription)}`}`;
  const start = `${place}${inHost(vhost)}: ${setting}`;
  if (outcome !== "drop" && outcome !== "dead-letter") {
    return `${start} leaves it ${messages} over its limit. They stay, and meanwhile ${WHILE_OVER[outcome]}.`;
  }
  const when = afterMs === 0 ? "at once" : `unless consumed within ${afterMs / 1000} s`;
  return `${start} ${outcome}s ${messages} ${messages === 1 ? "message" : "messages"} ${when}.`;
}

function describeConnection({ vhost, user, protocol, address, reason }: Plan["connections"][number]): string {
  return `${user === null ? "A client" : quote(user)} from ${address} over ${protocol}${inHost(vhost)}: ${reason}.`;
}

function inHost(vhost: string): string {
  return vhost === "/" ? "" : ` in ${quote(vhost)}`;
}

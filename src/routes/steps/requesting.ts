// Steps that wait for a reply. A crash repeats the request; what the route makes of the reply counts once.
import { quote } from "../../message/errors.ts";
import type { Message } from "../../message/message.ts";
import { parseDestination } from "../../message/parse-destination.ts";
import { type Content, contentFrom, contentOf, headOf, type Properties, valueIn } from "../content.ts";
import { unfit } from "../failure.ts";
import type { Flow, Run } from "../flow.ts";
import type { Site } from "../plan.ts";
import { namedDestinations } from "./named-destinations.ts";
import type { SettingsOf } from "./settings.ts";

type Reply = Content & { readonly properties?: Properties | undefined };

export async function enrich(settings: SettingsOf<"enrich">, { plan, path, next }: Site): Promise<Flow> {
  const { from, into, merge, timeout } = settings;
  const { computations } = plan;
  const request = settings.request === undefined ? undefined : computations.expression(settings.request);
  const place =
    typeof from === "string" ? parseDestination(from) : await plan.addEndpoint(from, [...path, "enrich", "from"]);

  const ask = async (message: Message, run: Run): Promise<Reply | undefined> =>
    typeof place === "string"
      ? run.services.call(place, message, timeout, run.services.idFor(place, run))
      : replyIn(await run.services.request(message, place, timeout));

  const combine = async (message: Message, reply: Reply): Promise<Content> => {
    if (merge !== undefined) {
      return given(await computations.evaluator.value({ jsonata: merge }, message, { variables: { reply } }), "merge");
    }
    if (into === undefined) return reply;
    const body = valueIn(await contentOf(message));
    if (typeof body !== "object" || body === null || Array.isArray(body) || body instanceof Uint8Array) {
      throw unfit(`Its body is not a JSON object, so it cannot be given the field ${quote(into)}.`);
    }
    return contentFrom({ ...body, [into]: valueIn(reply) });
  };

  return {
    isSync: false,
    async of(message, run) {
      const { composer } = run.services;
      const content = request && given(await request.of(message, run), "request");
      const reply = await ask(content ? composer.change(message, { content }) : message, run);
      if (reply === undefined) return next.of(message, run);
      const properties = (into ?? merge) === undefined ? reply.properties : undefined;
      return next.of(composer.change(message, { content: await combine(message, reply), properties }), run);
    },
  };
}

export function routingSlip({ from, allow, timeout }: SettingsOf<"routingSlip">, { plan, next }: Site): Flow {
  const read = namedDestinations(allow);
  const slip = plan.computations.expression(from);
  return {
    isSync: false,
    async of(first, run) {
      let message = first;
      for (const stop of read(await slip.of(first, run))) {
        const reply = await replyIn(await run.services.request(message, stop, timeout));
        if (reply) message = run.services.composer.change(message, { content: reply, properties: reply.properties });
      }
      return next.of(message, run);
    },
  };
}

async function replyIn(message: Message | undefined): Promise<Reply | undefined> {
  if (message === undefined) return undefined;
  // Only those that a route could set itself, and none that says who sent it.
  const isPlain = ([name, value]: [string, unknown]) => !name.startsWith("JMSX") && Object(value) !== value;
  const properties = Object.fromEntries(Object.entries(headOf(message).properties).filter(isPlain));
  return { ...(await contentOf(message)), properties };
}

function given(value: unknown, setting: string): Content {
  if (value === undefined) throw unfit(`The expression under ${setting} gave nothing.`);
  return contentFrom(value);
}

import { afterAll, expect } from "vitest";
import { Destination } from "../../../src/message/destination.ts";
import { amqp10Format } from "../../../src/protocols/amqp10/codec/format.ts";
import { Composer, contentFrom } from "../../../src/routes/content.ts";
import { createEvaluator } from "../../../src/routes/expressions/evaluator.ts";

const composer = new Composer(amqp10Format, () => 0);

export function messageOf(body, { contentType = undefined, properties = {} } = {}) {
  const content = { ...contentFrom(body), ...(contentType && { contentType }) };
  return composer.create(new Destination("queue", ["in"]), { content, properties });
}

/** One for a file's tests. */
export function sharedEvaluator(limits = {}) {
  const evaluator = createEvaluator(limits);
  afterAll(() => evaluator.close());
  return {
    evaluator,
    split: async (settings, body, options?) =>
      (await evaluator.prepareSplit(settings, "split"))(messageOf(body, options)),
    transform: async (settings, body, options?) =>
      (await evaluator.prepareTransform(settings, "transform"))(messageOf(body, options)),
  };
}

export const bodiesOf = (parts) => parts.map(({ body }) => body);

export function expectUnfit(work, cause) {
  return expect(work).rejects.toMatchObject({ isFinal: true, message: expect.stringMatching(cause) });
}

/** The template is on line 3. */
export const stylesheetOf = (template, top = "") =>
  `<xsl:stylesheet version="3.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">${top}
    <xsl:template match="/">
      ${template}
    </xsl:template>
  </xsl:stylesheet>`;

import type { Logger } from "../core/logger.ts";
import { BrokerError } from "../message/errors.ts";
import type { XPathEvaluator } from "../selector/index.ts";
import { BoundedWorker, type WorkLimits } from "./bounded-worker.ts";
import { checkXPath } from "./xpath-check.ts";
import { type Question, XPATH_PROGRAM } from "./xpath-worker.ts";

/** Evaluates XPath in a worker thread, in the order asked. */
export class WorkerXPath implements XPathEvaluator {
  readonly #logger: Logger;
  readonly #worker: BoundedWorker<Question, boolean>;

  /** The limits are for one expression on one document, parsing included. */
  constructor(logger: Logger, limits: Partial<WorkLimits> = {}) {
    this.#logger = logger;
    this.#worker = BoundedWorker.running(XPATH_PROGRAM, limits);
  }

  check(expression: string): void {
    checkXPath(expression);
  }

  /** For an expression that passed `check`. `xml` must stay as it is until the answer comes. */
  matches(expression: string, xml: string | Uint8Array): Promise<boolean> {
    return this.#worker.ask({ expression, xml }).catch(({ code, message: cause }: BrokerError) => {
      const fields = { xpath: expression, cause };
      if (code !== "CLOSED")
        this.#logger.warn("An XPath evaluation was given up, so its selector does not match the message", fields);
      throw new BrokerError(code, `The XPath evaluation was given up: ${cause}.`);
    });
  }

  /** Rejects whatever is still waiting. */
  close(): Promise<void> {
    return this.#worker.close();
  }
}

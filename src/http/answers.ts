import type { ServerResponse } from "node:http";
import { problemOf } from "../admin/problem.ts";
import type { BrokerError } from "../message/errors.ts";

export const PROBLEM_TYPE = "application/problem+json";

export function answer(response: ServerResponse, status: number, type: string, body: string): void {
  response.writeHead(status, {
    "content-type": `${type}; charset=utf-8`,
    "content-length": Buffer.byteLength(body),
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
  });
  response.end(body);
}

export function answerJson(response: ServerResponse, value: object, status = 200): void {
  answer(response, status, "application/json", JSON.stringify(value));
}

export function answerProblem(response: ServerResponse, error: BrokerError, chosenStatus?: number): void {
  const problem = problemOf(error, chosenStatus);
  const { status, code } = problem;
  // A challenge would make a browser lay its own login dialog over the console's.
  const isFromConsole = response.req.headers["x-requested-with"] === "posthorn";
  if (status === 401 && !isFromConsole)
    response.setHeader("www-authenticate", 'Basic realm="Posthorn", charset="UTF-8"');
  if (status === 429 || status === 503) response.setHeader("retry-after", "1");
  if (code === "SHUTTING_DOWN") response.setHeader("connection", "close");
  answer(response, status, PROBLEM_TYPE, JSON.stringify(problem));
}

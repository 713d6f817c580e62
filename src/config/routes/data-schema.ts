// The steps that take a body apart, or reshape it.
import * as z from "zod";
import { jsonata, routeFunction } from "./expression-schema.ts";

export const split = z.union([jsonata, routeFunction], "must be JSONata");
export const transform = z.union([jsonata, routeFunction], "must be JSONata");

export type SplitSettings = z.output<typeof split>;
export type TransformSettings = z.output<typeof transform>;

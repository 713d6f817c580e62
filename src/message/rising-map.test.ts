import fc from "fast-check";
import { expect, test } from "vitest";
import { RisingMap } from "./rising-map.ts";

const step = fc.record({
  jump: fc.constantFrom(1, 1, 1, 7, -3, -5000),
  // Those that come and go while older ones linger, which leaves holes.
  passing: fc.constantFrom(0, 0, 2, 1100),
  remove: fc.option(fc.nat(4)),
});

test("it agrees with a plain map, through gaps, stragglers and keys that fall", () => {
  const property = fc.property(fc.array(step, { size: "medium" }), (steps) => {
    const map = new RisingMap<string>();
    const model = new Map<number, string>();
    let key = 0;
    for (const [index, { jump, passing, remove }] of steps.entries()) {
      key += jump;
      expect(map.get(key)).toBe(model.get(key));
      if (!model.has(key)) map.add(key, `value ${index}`);
      if (!model.has(key)) model.set(key, `value ${index}`);
      for (let left = passing; left > 0; left--) {
        if (model.has(++key)) continue;
        map.add(key, "passing");
        map.delete(key);
      }
      const doomed = remove === null ? key + 1 : ([...model.keys()][remove] ?? key + 1);
      map.delete(doomed);
      model.delete(doomed);
      expect(map.size).toBe(model.size);
    }
    expect(map.entries()).toEqual([...model].sort(([one], [other]) => one - other));
    expect([...model.keys()].map((each) => map.get(each))).toEqual([...model.values()]);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

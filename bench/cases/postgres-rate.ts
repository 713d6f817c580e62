import { ACTIVEMQ_JDBC } from "../catalog/peers.ts";
import { ACTIVEMQ_STOMP } from "../catalog/posthorn.ts";
import { Company } from "./company.ts";
import { ratesOf } from "./rounds.ts";
import type { Case, Scene } from "./scene.ts";

/** The same traffic through the journal on files, the journal on PostgreSQL, and ActiveMQ on that same database. */
export const POSTGRES_RATE: Case = {
  run: (onFiles) =>
    Company.during(onFiles.tools, async (company) => {
      const { url, jdbcUrl } = await company.startDatabase();
      const onPostgres = await company.start(onFiles.instance.broker, ({ command }) => ({
        command: [...command, "--store", url],
      }));
      const activeMq = await company.start(ACTIVEMQ_JDBC, ({ command }) => ({
        command: ["env", `JDBC_URL=${jdbcUrl}`, ...command],
      }));
      activeMq.instance.freeze();

      const { files, postgres, jdbc } = await ratesOf(onFiles, {
        jdbc: contender(activeMq, "frozen between turns"),
        files: contender(onFiles, "frozen between turns"),
        // It would lose its lease.
        postgres: contender(onPostgres, "never frozen"),
      });
      return {
        rate: postgres,
        fileRate: files,
        fileRatio: postgres / files,
        jdbcRate: jdbc,
        jdbcRatio: postgres / jdbc,
      };
    }),
};

function contender(scene: Scene, rest: "frozen between turns" | "never frozen") {
  const { instance } = scene;
  return {
    warmupSeconds: instance.broker.warmupSeconds,
    async run(queue: string, options: string) {
      const load = () => scene.loadBy(ACTIVEMQ_STOMP, queue, `--durable ${options}`);
      return (await (rest === "never frozen" ? load() : instance.takeTurn(load))).rate;
    },
  };
}

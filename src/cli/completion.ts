import { Argument, type Command } from "commander";
import { OPERATIONS } from "../admin/table.ts";
import { request } from "./admin/request.ts";
import { harmless, type Row } from "./admin/text.ts";
import { flagsFromEnvironment } from "./messaging/flags.ts";

// Each script only passes the words on, and takes a line for each choice, so that a name is never run as a command.
const SCRIPTS = {
  bash: `_posthorn() {
  local choice
  COMPREPLY=()
  while IFS= read -r choice; do
    COMPREPLY+=("$(printf %q "$choice")")
  done < <(posthorn complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _posthorn posthorn`,
  zsh: `_posthorn() {
  local -a choices=(\${(f)"$(posthorn complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  compadd -a choices || _files
}
compdef _posthorn posthorn`,
  fish: `complete -c posthorn -a '(posthorn complete -- (commandline -opc)[2..] (commandline -ct | string collect -a) 2>/dev/null)'`,
};

const BROKER_DEADLINE_MS = 3000;
/** Commands with no noun of their own, whose first argument is most often a queue. */
const ABOUT_QUEUES = ["send", "receive", "explain"];

export function addCompletionCommands(program: Command): void {
  program
    .command("completion")
    .description("print a script for tab completion, as in: source <(posthorn completion bash)")
    .addArgument(new Argument("<shell>").choices(Object.keys(SCRIPTS)))
    .action((shell: keyof typeof SCRIPTS) => console.log(SCRIPTS[shell]));
  program
    .command("complete", { hidden: true })
    .argument("[words...]")
    .action(async (words: string[]) => {
      // A broker that does not answer must not freeze the user's shell.
      setTimeout(() => process.exit(), BROKER_DEADLINE_MS).unref();
      const begun = words.at(-1) ?? "";
      const choices = await choicesAfter(program, words.slice(0, -1), begun);
      for (const choice of choices) if (choice.startsWith(begun) && harmless(choice) === choice) console.log(choice);
    });
}

async function choicesAfter(program: Command, words: readonly string[], begun: string): Promise<string[]> {
  let command = program;
  const path: string[] = [];
  for (const word of words) {
    const next = command.commands.find((each) => each.name() === word);
    if (next === undefined) break;
    command = next;
    path.push(word);
  }
  const help = command.createHelp();
  if (begun.startsWith("-")) return help.visibleOptions(command).flatMap(({ long }) => long ?? []);
  if (words.length > path.length) return [];
  if (command.commands.length > 0) return help.visibleCommands(command).map((each) => each.name());
  const [argument] = command.registeredArguments;
  if (argument === undefined) return [];
  return argument.argChoices ?? namesOf(ABOUT_QUEUES.includes(command.name()) ? "queues" : path[0], argument.name());
}

/** From the broker at `POSTHORN_URL`. */
async function namesOf(noun: string | undefined, argument: string): Promise<string[]> {
  const list = OPERATIONS.find(({ name }) => name === `${noun}.list`);
  const page = list && (await request(flagsFromEnvironment(), list, { limit: "1000" }).catch(() => undefined));
  return ((page?.items ?? []) as Row[]).map((item) => String(item[argument] ?? item.name ?? ""));
}

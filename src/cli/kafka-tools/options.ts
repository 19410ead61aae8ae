/** Reads a command line as jopt-simple does, which is the parser of most of Kafka's tools. */
import { parseArgs } from 'node:util';
import { ToolError, USE_KAFKAS_TOOL, VersionRequest } from './tool.ts';

export interface OptionNames {
  /** The options that take no value. */
  readonly switches?: readonly string[];
  /** The options that take a value. */
  readonly valued: readonly string[];
  /** Other spellings, such as a single letter or the name in an older release, and the option that each means. */
  readonly aliases?: Readonly<Record<string, string>>;
}

export const CONNECTION_OPTIONS = ['bootstrap-server', 'command-config'];

function unknownOption(name: string, known: readonly string[]): Error {
  if (name === 'version') return new VersionRequest();
  const list = known.map((each) => `--${each}`).join(', ');
  if (name === 'help' || name === 'h') return new ToolError(`In Ottla's image, this tool takes ${list}.`);
  if (name === 'z' || name.startsWith('zookeeper'))
    return new ToolError(
      "Ottla has no ZooKeeper; give the broker's address with --bootstrap-server instead.",
    );
  return new ToolError(
    `${name} is not a recognized option in Ottla's image; use ${list}, or ${USE_KAFKAS_TOOL}.`,
  );
}

export class Options {
  readonly positionals: string[] = [];
  readonly #values = new Map<string, string[]>();

  constructor(args: readonly string[], { switches = [], valued, aliases = {} }: OptionNames) {
    const known = [...switches, ...valued];
    const meanings = new Map([...known.map((name) => [name, name] as const), ...Object.entries(aliases)]);
    const takesValue = (spelling: string): boolean => valued.includes(meanings.get(spelling) ?? '');
    const { tokens } = parseArgs({
      // Kafka's tools also take a long option with one dash.
      args: args.map((arg) => (meanings.has(/^-([\w.-]{2,})/.exec(arg)?.[1] ?? '') ? `-${arg}` : arg)),
      options: Object.fromEntries(
        [...meanings.keys()].map((name) => [name, { type: takesValue(name) ? 'string' : 'boolean' }]),
      ),
      strict: false,
      tokens: true,
    });
    for (const token of tokens) {
      if (token.kind === 'positional') this.positionals.push(token.value);
      if (token.kind !== 'option') continue;
      const name = meanings.get(token.name);
      if (name === undefined) throw unknownOption(token.name, known);
      if (takesValue(name) && token.value === undefined)
        throw new ToolError(`Option ${token.name} requires an argument`);
      this.#values.set(name, [...this.all(name), token.value ?? '']);
    }
  }

  has(name: string): boolean {
    return this.#values.has(name);
  }

  all(name: string): string[] {
    return this.#values.get(name) ?? [];
  }

  text(name: string): string | undefined {
    const [value, second] = this.all(name);
    if (second === undefined) return value;
    throw new ToolError(`Found multiple arguments for option ${name}, but you asked for only one`);
  }

  required(name: string): string {
    const value = this.text(name);
    if (value === undefined) throw new ToolError(`Missing required argument "[${name}]"`);
    return value;
  }

  integer(name: string): number | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    if (/^[+-]?\d+$/.test(text) && Math.abs(Number(text)) < 2 ** 31) return Number(text);
    throw new ToolError(`Cannot parse argument '${text}' of option ${name}`);
  }

  /** Returns the `name=value` pairs of a repeated option. A name that is not in `known` is refused. */
  properties(option: string, known: readonly string[]): Map<string, string> {
    return new Map(
      this.all(option).map((pair) => {
        const [name = '', ...value] = pair.split('=');
        if (known.includes(name)) return [name, value.join('=')];
        throw new ToolError(
          `In Ottla's image, --${option} cannot set ${name}; set ${known.join(', ')}, or ${USE_KAFKAS_TOOL}.`,
        );
      }),
    );
  }
}

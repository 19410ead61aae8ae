import assert from 'node:assert/strict';
import type { Context } from '../harness/context.ts';
import { until } from '../harness/wait.ts';
import type { Jvm, Tool } from './jvm.ts';

export interface StepOptions {
  readonly input?: string;
  /** A last argument, which may hold spaces and differ between brokers. */
  readonly path?: string;
  /** Repeats a command that changes nothing until it shows the pattern, since Kafka applies a change after its reply. */
  readonly waits?: boolean;
  /** Selects what is compared of the output, if a part of it differs between brokers. */
  readonly view?: (lines: string[]) => string[];
}

const MASKS: [RegExp, string][] = [
  // Runs of spaces are joined, because the columns are as wide as the values that are masked.
  [/[ \t]+/g, ' '],
  [/(?<=TopicId: |ClusterId: )\S+/g, '<id>'],
  [/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g, '<uuid>'],
  // A member's host is the suite's address as the broker sees it, which differs in a container.
  [/(?<= )\/\d+(\.\d+){3}\b/g, '<host>'],
  [/\b1\d{12}\b/g, '<time>'],
];

/** Runs commands against one broker, and keeps what they print. */
export class Shell {
  readonly t: Context;
  readonly transcript: { command: string; exitCode: number | null; lines: string[] }[] = [];
  readonly #jvm: Jvm;

  constructor(jvm: Jvm, t: Context) {
    this.#jvm = jvm;
    this.t = t;
  }

  /** `command` is a tool and its arguments, separated by spaces. Its output must match `shows` on every broker. */
  async run(command: `${Tool} ${string}`, shows: RegExp, options: StepOptions = {}): Promise<void> {
    const { input = '', path, waits = false, view = (lines) => lines } = options;
    const [tool, ...args] = command.split(' ') as [Tool, ...string[]];
    if (path !== undefined) args.push(path);
    const { host, port } = this.t.target.address;
    const attempt = async (): Promise<{ exitCode: number | null; text: string }> => {
      const { exitCode, stdout, stderr } = await this.#jvm.run(
        tool,
        ['--bootstrap-server', `${host}:${port}`, ...args],
        input,
      );
      const printed = `${stdout}\n${stderr}`.replaceAll(`${host}:${port}`, '<address>');
      const masked = MASKS.reduce((text, [pattern, token]) => text.replace(pattern, token), printed);
      const lines = masked.split(/\r?\n/).map((line) => line.trim());
      return {
        exitCode,
        text: lines.filter((line) => line !== '' && !/^(at |\.\.\. \d+ more)/.test(line)).join('\n'),
      };
    };
    const { exitCode, text } = await until(
      `kafka-${command}`,
      attempt,
      (result) => !waits || shows.test(result.text),
    );
    assert.match(text, shows, `Against ${host}:${port}, kafka-${command} printed:\n${text}`);
    this.transcript.push({ command, exitCode, lines: view(text.split('\n')) });
  }
}

export const WAITS: StepOptions = { waits: true };

/** Compares the lines in any order, for rows that come out of a hash table. */
export const ANY_ORDER: StepOptions = { view: (lines) => lines.toSorted() };

/** Compares only the exit code, for an error that each broker words in its own way. */
export const EXIT_CODE_ONLY: StepOptions = { view: () => [] };

export const NOTHING = /^$/;

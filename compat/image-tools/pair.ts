/** Runs one command line with Kafka's tool and with the image's, so that a test can compare the two. */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type CommandResult, pipeLines, runCommand } from '../harness/command.ts';
import { classPathArgs } from '../kafka/from-jars.ts';
import { QUICK_JVM_FLAGS } from '../kafka/node-files.ts';
import { startJvm, type Tool } from '../tools/jvm.ts';

const BUNDLE = fileURLToPath(new URL('../../dist/kafka-tools.cjs', import.meta.url));

/** The main classes of the tools that get a JVM of their own. The others share one. */
const OWN_JVM: Readonly<Record<string, string>> = {
  'broker-api-versions': 'BrokerApiVersionsCommand',
  cluster: 'ClusterTool',
  'metadata-quorum': 'MetadataQuorumCommand',
};

export class ToolPair {
  readonly #root = mkdtempSync(join(tmpdir(), 'ottla-image-tools-'));
  readonly #jvm = startJvm();

  async link(): Promise<void> {
    await pipeLines(process.execPath, [BUNDLE, '--link', this.#root]);
  }

  /** Writes a file, and returns its path. */
  file(name: string, lines: readonly string[]): string {
    writeFileSync(join(this.#root, name), lines.join('\n'));
    return join(this.#root, name);
  }

  /** `command` is the tool's name without `kafka-`, and its arguments, separated by spaces. */
  kafkas(command: string, input = ''): Promise<CommandResult> {
    const [tool = '', ...args] = command.split(' ');
    if (!OWN_JVM[tool]) return this.#jvm.run(tool as Tool, args, input);
    const java = [...classPathArgs(), ...QUICK_JVM_FLAGS, '-Dlog4j2.level=OFF'];
    return runCommand('java', [...java, `org.apache.kafka.tools.${OWN_JVM[tool]}`, ...args], input);
  }

  ours(command: string, input = ''): Promise<CommandResult> {
    const [tool = '', ...args] = command.split(' ');
    return runCommand(join(this.#root, 'opt/kafka/bin', `kafka-${tool}.sh`), args, input);
  }

  close(): void {
    this.#jvm.close();
    rmSync(this.#root, { recursive: true, force: true });
  }
}

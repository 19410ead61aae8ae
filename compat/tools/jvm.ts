import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import type { CommandResult } from '../harness/command.ts';
import { within } from '../harness/wait.ts';
import { classPathArgs } from '../kafka/from-jars.ts';
import { QUICK_JVM_FLAGS } from '../kafka/node-files.ts';

const TIMEOUT_MS = 90_000;

/** The main class of each tool, by the name of its script without `kafka-`. */
const CLASSES = {
  acls: 'AclCommand',
  'client-metrics': 'ClientMetricsCommand',
  configs: 'ConfigCommand',
  'console-consumer': 'consumer.ConsoleConsumer',
  'console-producer': 'ConsoleProducer',
  'consumer-groups': 'consumer.group.ConsumerGroupCommand',
  'delegation-tokens': 'DelegationTokenCommand',
  'delete-records': 'DeleteRecordsCommand',
  features: 'FeatureCommand',
  'get-offsets': 'GetOffsetShell',
  'leader-election': 'LeaderElectionCommand',
  'log-dirs': 'LogDirsCommand',
  'metadata-quorum': 'MetadataQuorumCommand',
  'reassign-partitions': 'reassign.ReassignPartitionsCommand',
  'streams-groups': 'streams.StreamsGroupCommand',
  topics: 'TopicCommand',
  transactions: 'TransactionsCommand',
};

export type Tool = keyof typeof CLASSES;

export interface Jvm {
  /** Runs a tool. Only one may run at a time, because a JVM has one standard output. */
  run(tool: Tool, args: readonly string[], input: string): Promise<CommandResult>;
  close(): void;
}

/** One JVM runs all the tools, because starting a JVM for each command would take minutes. */
export function startJvm(): Jvm {
  const program = fileURLToPath(new URL('RunTools.java', import.meta.url));
  const child = spawn(
    'java',
    [...classPathArgs(), ...QUICK_JVM_FLAGS, '-Dlog4j2.level=OFF', '-Dfile.encoding=UTF-8', program],
    {
      stdio: ['pipe', 'pipe', 'inherit'],
    },
  );
  const replies = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const decoded = (text = ''): string => Buffer.from(text, 'base64').toString();
  return {
    async run(tool, args, input) {
      const line = [
        `org.apache.kafka.tools.${CLASSES[tool]}`,
        Buffer.from(input).toString('base64'),
        ...args,
      ];
      child.stdin.write(`${line.join('\t')}\n`);
      const reply = await within(TIMEOUT_MS, `kafka-${tool} ${args.join(' ')}`, replies.next());
      if (reply.done) throw new Error(`The JVM ended in kafka-${tool}`);
      const [exitCode, stdout, stderr] = reply.value.split('\t');
      return { exitCode: Number(exitCode), stdout: decoded(stdout), stderr: decoded(stderr) };
    },
    close: () => void child.kill('SIGKILL'),
  };
}

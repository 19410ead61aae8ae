import { pipeLines } from '../../harness/command.ts';
import { classPathArgs } from '../../kafka/from-jars.ts';
import { QUICK_JVM_FLAGS } from '../../kafka/node-files.ts';
import type { Client } from '../client.ts';

function tool(name: string, args: string[], lines?: readonly string[]): Promise<string[]> {
  const jvm = [...QUICK_JVM_FLAGS, ...classPathArgs()];
  return pipeLines('java', [...jvm, `org.apache.kafka.tools.${name}`, ...args], lines);
}

/** The classes behind kafka-console-producer.sh and kafka-console-consumer.sh. */
export const java: Client = {
  name: "Kafka's Java console tools",
  codecs: ['none', 'gzip', 'snappy', 'lz4', 'zstd'],

  async produce(server, topic, codec, lines) {
    const keys = ['--reader-property', 'parse.key=true', '--reader-property', 'key.separator=:'];
    const args = ['--bootstrap-server', server, '--topic', topic, '--compression-codec', codec, ...keys];
    // It exits with 0 after a failed send, and only logs the failure.
    const logged = await tool('ConsoleProducer', args, lines);
    if (logged.length > 0) throw new Error(`The console producer logged:\n${logged.slice(0, 20).join('\n')}`);
  },

  consume(server, topic, group, count) {
    const keys = ['--formatter-property', 'print.key=true', '--formatter-property', 'key.separator=:'];
    const from = ['--bootstrap-server', server, '--topic', topic, '--group', group, '--from-beginning'];
    return tool('consumer.ConsoleConsumer', [...from, '--max-messages', `${count}`, ...keys]);
  },
};

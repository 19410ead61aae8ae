import { pipeLines } from '../../harness/command.ts';
import type { Client } from '../client.ts';

/** librdkafka, which is also behind the usual clients of Python, Go and .NET. */
export const kcat: Client = {
  name: 'kcat',
  codecs: ['none', 'gzip', 'snappy', 'lz4', 'zstd'],

  async produce(server, topic, codec, lines) {
    await pipeLines('kcat', ['-b', server, '-P', '-t', topic, '-K', ':', '-z', codec], lines);
  },

  consume(server, topic, group, count) {
    const settings = ['-X', 'auto.offset.reset=earliest', '-X', 'check.crcs=true'];
    return pipeLines('kcat', [
      '-b',
      server,
      '-G',
      group,
      '-c',
      `${count}`,
      '-K',
      ':',
      '-q',
      ...settings,
      topic,
    ]);
  },
};

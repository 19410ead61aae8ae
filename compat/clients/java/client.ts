import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { KAFKA_VERSION, kafkaJars } from '../../kafka/jars.ts';
import { QUICK_JVM_FLAGS } from '../../kafka/node-files.ts';
import type { Client } from '../client.ts';
import { builtFrom, ROOT, run } from '../install.ts';

export const java: Client = {
  name: 'Java',
  lacks: [],

  async install() {
    const jars = join(kafkaJars(), '*');
    const source = join(ROOT, 'java', 'Program.java');
    const flags = [
      ...QUICK_JVM_FLAGS.map((flag) => `-J${flag}`),
      '-proc:none',
      '-Xlint:all,-path',
      '-Werror',
    ];
    const classes = await builtFrom(readFileSync(source, 'utf8') + KAFKA_VERSION, (directory) =>
      run('javac', [...flags, '-cp', jars, '-d', directory, source]),
    );
    const args = [...QUICK_JVM_FLAGS, '-cp', classes + delimiter + jars, 'Program'];
    return { version: KAFKA_VERSION, command: 'java', args };
  },
};

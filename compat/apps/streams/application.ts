import assert from 'node:assert/strict';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeProperties } from '../../kafka/node-files.ts';
import { bootstrap, readTopic, withAdmin } from '../support/clients.ts';
import type { Application } from '../support/stage.ts';
import {
  assertExact,
  hasOpenTransaction,
  jars,
  prepare,
  produceWords,
  SETTINGS,
  WORDS,
} from './word-count.ts';

const FIRST_WORDS = 2000;
const HOLD_EVERY = 5000;

export const streams: Application = {
  promise: 'a Kafka Streams count stays exact through kills of the broker and of itself',
  install: jars,

  async run(stage) {
    const broker = await prepare(stage);
    const settings = writeProperties(join(stage.directory, 'streams.properties'), {
      ...SETTINGS,
      // As a static member, the successor of a killed instance takes its place at once.
      'group.instance.id': 'only',
      // A held transaction must stay open until the test has seen it.
      'transaction.timeout.ms': '60000',
      'bootstrap.servers': bootstrap(broker),
      'state.dir': join(stage.directory, 'state'),
    });
    const committedCount = async (): Promise<number> => (await readTopic(broker, 'counts')).length;

    const first = stage.java(jars(), 'WordCount', [settings, `${HOLD_EVERY}`]);
    await produceWords(broker, WORDS.slice(0, FIRST_WORDS));
    await first.until('the first counts', committedCount, (count) => count >= FIRST_WORDS);
    await produceWords(broker, WORDS.slice(FIRST_WORDS));

    // The broker is killed while a transaction is open, and the application then writes to the dead connection.
    await first.printed('hold 1');
    await first.until('an open transaction', () => hasOpenTransaction(broker), Boolean);
    await broker.kill();
    first.tell('go');
    await broker.start();

    // The broker is killed again at an arbitrary point, before the application reaches its next hold.
    await first.printed('hold 2');
    const committedBefore = await committedCount();
    first.tell('go');
    await first.until(
      'more counts',
      committedCount,
      (count) => count > committedBefore || first.lines.includes('hold 3'),
    );
    await broker.kill();
    await broker.start();

    // The application is killed while a transaction is open, and loses its state stores. Only the file with its process
    // id is kept.
    await first.printed('hold 3');
    await first.until('an open transaction', () => hasOpenTransaction(broker), Boolean);
    await first.kill();
    const stateDir = join(stage.directory, 'state', SETTINGS['application.id']);
    for (const task of readdirSync(stateDir).filter((name) => /^\d+_\d+$/.test(name))) {
      rmSync(join(stateDir, task), { recursive: true });
    }

    const second = stage.java(jars(), 'WordCount', [settings, '0']);
    assert.equal(await second.printed('restored from '), 'word-count-totals-changelog');
    await second.until('all counts', committedCount, (count) => count >= WORDS.length);
    await second.until(
      'the repartition topic to be purged',
      () => withAdmin(broker, (admin) => admin.fetchTopicOffsets('word-count-words-repartition')),
      (partitions) => partitions.every(({ low }) => Number(low) > 0),
    );
    await second.stop();

    assertExact(await readTopic(broker, 'counts'));
    const withAborted = await readTopic(broker, 'counts', 'read_uncommitted');
    assert.throws(() => assertExact(withAborted), /has count/, 'The check must notice the aborted counts');
  },
};

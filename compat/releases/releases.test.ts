/** `--kafka-version` against real releases. CI checks 2.8.2 and 3.9.1 in directory/from-kafka/, which starts them anyway. */
import { expect, onTestFinished } from 'vitest';
import { CELL_NAMES } from '../clients/cells/index.ts';
import { assertNoFindings } from '../clients/findings.ts';
import { java } from '../clients/java/client.ts';
import { kafkajs } from '../clients/kafkajs/client.ts';
import { kcat } from '../clients/kcat/client.ts';
import { Pair } from '../clients/pair.ts';
import { classicGroups, records, topics, transactions, transcriptOf } from '../commands/sessions.ts';
import { disposed } from '../directory/disposed.ts';
import { started } from '../harness/broker.ts';
import { fullTest } from '../harness/full.ts';
import { newRunPrefix, prepareTarget } from '../harness/target.ts';
import { kafkaFromJars } from '../kafka/from-jars.ts';
import { KAFKA_VERSION, OLDER_RELEASES } from '../kafka/jars.ts';
import { kafkaWithZooKeeper } from '../kafka/with-zookeeper.ts';
import { launchOttla } from '../ottla/launch.ts';
import { assertImitated } from './negotiation.ts';

for (const release of [...OLDER_RELEASES, KAFKA_VERSION]) {
  fullTest(`Ottla negotiates as Kafka ${release} does`, async () => {
    const prepared = release < '3.6' ? kafkaWithZooKeeper({}, release) : kafkaFromJars({}, release);
    await assertImitated(release, (await disposed(prepared.then(started))).address);
  });
}

for (const version of ['2.8', '3.9']) {
  const flags = ['--kafka-version', version];

  for (const client of [kafkajs, kcat, java]) {
    fullTest(`${client.name} works under ${version}`, async () => {
      const ottla = await disposed(launchOttla({ flags }));
      const pair = new Pair(
        await client.install(),
        await prepareTarget('dev', ottla.address, newRunPrefix()),
      );
      onTestFinished(() => pair.end());
      for (const cell of CELL_NAMES)
        if (cell !== 'KIP-848' && !client.lacks.includes(cell)) await pair.run(cell);
      await assertNoFindings(ottla, [pair]);
    });
  }

  fullTest(`Ottla's commands print the same under ${version}`, async () => {
    const brokers = await Promise.all([disposed(launchOttla({ flags })), disposed(launchOttla())]);
    const [older, newest] = await Promise.all(
      brokers.map(({ address }) => transcriptOf(address, [topics, records, transactions, classicGroups])),
    );
    expect(older).toEqual(newest);
  });
}

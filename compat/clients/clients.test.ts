import { test } from 'vitest';
import { launchOttla } from '../ottla/launch.ts';
import { java } from './java/client.ts';
import { kafkajs } from './kafkajs/client.ts';
import { kcat } from './kcat/client.ts';
import { roundTrips } from './round-trips.ts';

for (const client of [kafkajs, kcat, java]) {
  const codecs = client.codecs.join(', ');
  test(`${client.name}: a group reads 100,000 records with each of ${codecs}, and resumes after a stop and a kill`, async ({
    onTestFinished,
  }) => {
    // A clean stop and a kill must each meet more than one segment.
    const ottla = await launchOttla({ settings: { 'log.segment.bytes': '1048576' } });
    onTestFinished(() => ottla.dispose());
    await roundTrips(client, ottla);
  });
}

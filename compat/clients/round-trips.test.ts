import { test } from 'vitest';
import { launchOttla } from '../ottla/launch.ts';
import { java } from './java/client.ts';
import { kafkajs } from './kafkajs/client.ts';
import { kcat } from './kcat/client.ts';
import { Program } from './program.ts';
import { RECORDS, roundTrips } from './round-trips.ts';

const CODECS = ['gzip', 'snappy', 'lz4', 'zstd'] as const;

for (const client of [kafkajs, kcat, java]) {
  const codecs = ['none', ...CODECS.filter((codec) => !client.lacks.includes(codec))] as const;
  test.concurrent(`${client.name}: a group reads ${RECORDS} records with each of ${codecs.join(', ')}, and resumes after a stop and a kill`, async ({
    onTestFinished,
  }) => {
    // The segments are small, so that each clean stop and each kill finds more than one segment.
    const ottla = await launchOttla({ settings: { 'log.segment.bytes': '1048576' } });
    onTestFinished(() => ottla.dispose());
    const program = new Program(await client.install(), ottla.address);
    onTestFinished(() => program.end());
    await roundTrips(program, codecs, ottla);
  });
}

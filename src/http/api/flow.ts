/** The routes behind the console's map and its chart of lag. */
import { FlowMeter, WINDOW_MS } from '../../activity/flow/flow-meter.ts';
import { HISTORY_MS, SAMPLE_INTERVAL_MS } from '../../activity/flow/lag-history.ts';
import type { ApiContext, Router } from './router.ts';
import { z } from './schemas.ts';
import type { Shared } from './shared.ts';

const topic = z.string();
const records = z.int().describe('The records within the window.');
const lag = z.int().nullable().describe('The records that a read_committed consumer has left to read.');
const CLIENT = { clientId: z.string().nullable(), topic, isConnected: z.boolean(), records };

const Flow = z
  .object({
    windowMs: z.int().describe('The time that the counts cover. Divide a count by it for a rate.'),
    topics: z.array(z.object({ topic, partitions: z.int(), records })),
    writers: z.array(z.object({ source: z.enum(['client', 'kit', 'start', 'broker']), ...CLIENT })),
    groups: z.array(
      z.object({
        group: z.string(),
        type: z.string(),
        state: z.string(),
        clientIds: z.array(z.string()).describe('The client id of each member.'),
        lag,
        topics: z.array(z.object({ topic, lag, records })),
      }),
    ),
    readers: z.array(z.object(CLIENT)).describe('The consumers that are in no group.'),
  })
  .openapi('Flow');

export function flowRoutes(router: Router, { underTest }: ApiContext, { read, lagHistory }: Shared): void {
  let meter: FlowMeter | undefined;
  router.json(
    {
      name: 'describeFlow',
      method: 'get',
      path: '/api/flow',
      summary: 'Tell who writes and who reads each topic, and how much',
      description: `The window begins at the oldest call of the last ${WINDOW_MS / 1000} s, so the first call counts nothing. Internal topics are left out.`,
      response: Flow,
    },
    ({ signal }) =>
      (meter ??= new FlowMeter(underTest.activity, underTest.clock)).measure(() => read(signal)),
  );

  router.json(
    {
      name: 'listLagHistory',
      method: 'get',
      path: '/api/lag-history',
      summary: "List a group's recent lag",
      description: `The broker notes each group's lag every ${SAMPLE_INTERVAL_MS / 1000} s, and keeps ${HISTORY_MS / 60_000} minutes. It does so only while this route or /api/events is in use, and for that long afterwards.`,
      query: { group: z.string() },
      response: z.object({
        samples: z.array(z.object({ time: z.int(), lag }).openapi('LagSample')).describe('Oldest first.'),
      }),
    },
    async ({ query }) => {
      const release = lagHistory().hold();
      return { samples: await lagHistory().samples(query.group).finally(release) };
    },
  );
}

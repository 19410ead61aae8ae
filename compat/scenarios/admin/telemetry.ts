/** Client telemetry (KIP-714). Neither broker advertises it by default, but both answer its two requests. */
import { ResourceType } from '../../../src/metadata/image.ts';
import type { Init } from '../../../src/protocol/codec/schema.ts';
import { ApiVersions } from '../../../src/protocol/messages/api-versions.ts';
import { IncrementalAlterConfigs } from '../../../src/protocol/messages/incremental-alter-configs.ts';
import {
  GetTelemetrySubscriptions,
  type GetTelemetrySubscriptionsResponse as Subscription,
} from '../../../src/protocol/messages/get-telemetry-subscriptions.ts';
import { PushTelemetry, type PushTelemetryRequest } from '../../../src/protocol/messages/push-telemetry.ts';
import { ZERO_UUID } from '../../../src/protocol/uuid.ts';
import { assert } from '../../harness/assert.ts';
import type { Context } from '../../harness/context.ts';
import { scenario } from '../../harness/scenario.ts';
import { CHANGED_SETTINGS } from '../support/settings.ts';

/** A change of any subscription restarts every client's interval, so these steps are one scenario, away from others that subscribe. */
const OWN = { settings: CHANGED_SETTINGS };

function view(reply: Subscription): unknown {
  const { clientInstanceId, subscriptionId, requestedMetrics } = reply;
  return {
    ...reply,
    clientInstanceId: clientInstanceId !== ZERO_UUID,
    subscriptionId: subscriptionId !== 0,
    requestedMetrics: requestedMetrics.toSorted(),
  };
}

function ask(t: Context, clientInstanceId = ZERO_UUID, clientId = 'app'): Promise<Subscription> {
  return t.call(GetTelemetrySubscriptions, 0, { clientInstanceId }, { view, clientId });
}

async function push(
  t: Context,
  { clientInstanceId, subscriptionId }: Subscription,
  more: Init<PushTelemetryRequest> = {},
): Promise<number> {
  return (await t.call(PushTelemetry, 0, { clientInstanceId, subscriptionId, ...more })).errorCode;
}

async function subscribe(t: Context, subscriptions: Record<string, Record<string, string>>): Promise<void> {
  const resources = Object.entries(subscriptions).map(([label, settings]) => ({
    resourceType: ResourceType.CLIENT_METRICS,
    resourceName: t.name(label),
    configs: Object.entries(settings).map(([name, value]) => ({ name, value })),
  }));
  await t.call(IncrementalAlterConfigs, 1, { resources }, { unrecorded: true });
}

async function checkPushes(t: Context): Promise<void> {
  const first = await ask(t);
  assert.deepEqual(
    [
      first.acceptedCompressionTypes,
      first.pushIntervalMs,
      first.telemetryMaxBytes,
      first.deltaTemporality,
      first.requestedMetrics,
    ],
    [[4, 3, 1, 2], 300_000, 2 ** 20, true, []],
  );
  assert.equal((await ask(t, first.clientInstanceId)).errorCode, 89);
  assert.deepEqual(
    [
      await push(t, first),
      await push(t, first),
      await push(t, first, { terminating: true }),
      await push(t, first),
    ],
    [0, 89, 0, 42],
  );

  for (const [mistake, code, codeOfNextAsk] of [
    [{ subscriptionId: 7 }, 117, 0],
    [{ compressionType: 5 }, 76, 0],
    [{ compressionType: -1 }, 76, 0],
    [{ metrics: Buffer.alloc(2 ** 20 + 1) }, 118, 89],
    [{ clientInstanceId: ZERO_UUID }, 42, 89],
  ] as const) {
    const client = await ask(t);
    assert.deepEqual(
      [await push(t, client, mistake), (await ask(t, client.clientInstanceId)).errorCode],
      [code, codeOfNextAsk],
    );
  }
}

async function checkSubscriptions(t: Context): Promise<void> {
  const early = await ask(t);
  await t.call(
    ApiVersions,
    3,
    { clientSoftwareName: 'compat', clientSoftwareVersion: '1.0' },
    { unrecorded: true },
  );
  await subscribe(t, {
    a: { metrics: 'a.,b.', 'interval.ms': '60000', match: 'client_id=app.*' },
    b: { metrics: 'b.,c.', 'interval.ms': '900000', match: 'client_id=app|slow,client_software_name=compat' },
    c: { metrics: '*', match: 'client_id=app-all,client_source_port=[0-9]+' },
  });
  for (const [clientId, metrics, intervalMs] of [
    ['app-all', ['*'], 60_000],
    ['slow', ['b.', 'c.'], 300_000],
    ['app', ['a.', 'b.', 'c.'], 60_000],
    ['my-app', [], 300_000],
  ] as const) {
    // Kafka applies the subscriptions one by one, after its response.
    const isDone = (reply: Subscription): boolean =>
      reply.requestedMetrics.toSorted().join() === metrics.join() && reply.pushIntervalMs === intervalMs;
    await t.main.callUntil(GetTelemetrySubscriptions, 0, {}, isDone, { view, clientId });
  }
  assert.equal(await push(t, early), 117);
  const renewed = await ask(t, early.clientInstanceId);
  assert.deepEqual([renewed.clientInstanceId, renewed.pushIntervalMs], [early.clientInstanceId, 60_000]);
}

export default [
  scenario(
    'a client gets the subscriptions that match it, and may push once in each interval',
    async (t) => {
      await checkPushes(t);
      await checkSubscriptions(t);
    },
    OWN,
  ),
];

/** Any client may push its metrics. */
import { ErrorCode } from '../../../src/protocol/errors.ts';
import { GetTelemetrySubscriptions } from '../../../src/protocol/messages/get-telemetry-subscriptions.ts';
import { PushTelemetry } from '../../../src/protocol/messages/push-telemetry.ts';
import { randomUuid } from '../../../src/protocol/uuid.ts';
import { realRandom } from '../../../src/host/random.ts';
import { type Case, rights } from './rights.ts';

export const TELEMETRY_CASES: Case[] = [
  rights(GetTelemetrySubscriptions, [], () => ({}), { view: ({ errorCode }) => ({ errorCode }) }),
  rights(PushTelemetry, [], () => ({ clientInstanceId: randomUuid(realRandom) }), {
    tolerates: [ErrorCode.UNKNOWN_SUBSCRIPTION_ID],
  }),
];

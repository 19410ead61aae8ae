/**
 * GetTelemetrySubscriptions v0 and PushTelemetry v0 (KIP-714). Kafka advertises them only if a Java reporter takes
 * client metrics. Ottla advertises them under `client.telemetry.enable`, and shows the pushed values on /metrics. Both
 * answer a client that sends them anyway, and then drop its metrics unread.
 */
import { type Compression, decompress } from '../../protocol/compression/index.ts';
import { asKafkaError, ErrorCode, KafkaError, MalformedError } from '../../protocol/errors.ts';
import { GetTelemetrySubscriptions } from '../../protocol/messages/get-telemetry-subscriptions.ts';
import { PushTelemetry, type PushTelemetryRequest } from '../../protocol/messages/push-telemetry.ts';
import { type Uuid, ZERO_UUID } from '../../protocol/uuid.ts';
import { ANYONE, type Guarded, guarded } from '../guards/guard.ts';
import { handler, type Node } from '../handler.ts';
import { type ClientInstance, ClientInstances, type Session } from './client-instances.ts';
import { readDataPoints } from './otlp.ts';
import { applyPush, type SeriesSet } from './series.ts';

const CODECS_BY_ID: readonly Compression[] = ['none', 'gzip', 'snappy', 'lz4', 'zstd'];
/** A client uses the first of these that it has. */
const ACCEPTED_CODECS = (['zstd', 'lz4', 'gzip', 'snappy'] as const).map((codec) =>
  CODECS_BY_ID.indexOf(codec),
);
const RESERVED_IDS: readonly Uuid[] = [ZERO_UUID, 'AAAAAAAAAAAAAAAAAAAAAQ'];

function instancesOf(node: Node): ClientInstances {
  return (node.telemetry.instances ??= new ClientInstances(node.clock, node.telemetry.random));
}

const isDue = ({ acceptedAtMs, intervalMs }: Session, nowMs: number): boolean =>
  nowMs - acceptedAtMs >= intervalMs;

const getSubscriptions = handler(GetTelemetrySubscriptions, ({ clientInstanceId }, context) => {
  const { clock, config } = context.node;
  const instances = instancesOf(context.node);
  const { id, session } = instances.use(
    clientInstanceId === ZERO_UUID ? instances.newId() : clientInstanceId,
    context,
  );
  if (isDue(session, clock.monotonicMs())) {
    session.acceptedAtMs = clock.monotonicMs();
    session.awaitsFirstPush = true;
  } else if (
    session.lastError !== 'UNKNOWN_SUBSCRIPTION_ID' &&
    session.lastError !== 'UNSUPPORTED_COMPRESSION_TYPE'
  ) {
    // Only those two errors tell a client to ask again before its interval is over.
    return { errorCode: ErrorCode.THROTTLING_QUOTA_EXCEEDED };
  }
  session.lastError = undefined;
  return {
    clientInstanceId: id,
    subscriptionId: session.subscriptionId,
    acceptedCompressionTypes: ACCEPTED_CODECS,
    pushIntervalMs: session.intervalMs,
    telemetryMaxBytes: config.get('telemetry.max.bytes'),
    deltaTemporality: true,
    requestedMetrics: session.metrics,
  };
});

/** Throws KafkaError if the push is refused. A push that comes in time uses up its interval even then. */
function admitPush(request: PushTelemetryRequest, session: Session, { clock, config }: Node): void {
  if (session.isTerminating) throw new KafkaError('INVALID_REQUEST');
  if (session.awaitsFirstPush || isDue(session, clock.monotonicMs())) {
    session.acceptedAtMs = clock.monotonicMs();
    session.awaitsFirstPush = false;
  } else if (!request.terminating) {
    throw new KafkaError('THROTTLING_QUOTA_EXCEEDED');
  }
  if (request.subscriptionId !== session.subscriptionId) throw new KafkaError('UNKNOWN_SUBSCRIPTION_ID');
  if (!CODECS_BY_ID[request.compressionType]) throw new KafkaError('UNSUPPORTED_COMPRESSION_TYPE');
  if (request.metrics.length > config.get('telemetry.max.bytes')) throw new KafkaError('TELEMETRY_TOO_LARGE');
}

/** `telemetry.max.bytes` also limits the metrics after their decompression. */
function readPush(
  { compressionType, metrics }: PushTelemetryRequest,
  { id, attributes, series }: ClientInstance,
  node: Node,
): SeriesSet {
  const ownLabels = {
    client_id: attributes.client_id ?? '',
    client_instance_id: id,
    broker_id: String(node.nodeId),
  };
  try {
    const bytes = decompress(CODECS_BY_ID[compressionType]!, metrics, node.config.get('telemetry.max.bytes'));
    return applyPush(series, readDataPoints(bytes), ownLabels);
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    node.logger.warn({ clientInstanceId: id, problem: error.message }, 'Refused the metrics of a client');
    throw new KafkaError('INVALID_RECORD');
  }
}

const pushTelemetry = handler(PushTelemetry, (request, context) => {
  if (RESERVED_IDS.includes(request.clientInstanceId)) return { errorCode: ErrorCode.INVALID_REQUEST };
  const instances = instancesOf(context.node);
  const instance = instances.use(request.clientInstanceId, context);
  const { session } = instance;
  try {
    admitPush(request, session, context.node);
    if (request.metrics.length > 0 && context.node.config.get('client.telemetry.enable'))
      instances.setSeries(instance, readPush(request, instance, context.node));
    session.lastError = undefined;
  } catch (error) {
    session.lastError = asKafkaError(error).errorName;
  }
  session.isTerminating = request.terminating;
  return { errorCode: ErrorCode[session.lastError ?? 'NONE'] };
});

export const telemetryHandlers: Guarded[] = [
  guarded(getSubscriptions, ANYONE),
  guarded(pushTelemetry, ANYONE),
];

import type { BrokerConfig } from '../config/broker-config.ts';
import { Runner } from '../coordinator/runner.ts';
import type { Clock } from '../host/clock.ts';
import { type MetadataRecord, metadataFormat } from '../metadata/records.ts';
import { type Dispatch, dispatcher, type RequestHandler } from '../network/dispatch.ts';
import type { Api, Init } from '../protocol/codec/schema.ts';
import { KafkaError, refusal } from '../protocol/errors.ts';
import { AllocateProducerIds } from '../protocol/messages/allocate-producer-ids.ts';
import { BrokerHeartbeat } from '../protocol/messages/broker-heartbeat.ts';
import { BrokerRegistration } from '../protocol/messages/broker-registration.ts';
import { CreateTopics } from '../protocol/messages/create-topics.ts';
import { DeleteTopics } from '../protocol/messages/delete-topics.ts';
import { Fetch, type FetchRequest, type FetchResponse } from '../protocol/messages/fetch.ts';
import type { Partition } from '../replica/partition.ts';
import { changeIn } from '../replica/waiting.ts';
import type { LogStore } from '../storage/log-store.ts';
import { createTopics, refusedTopic, type TopicRules } from './create-topics.ts';
import { deleteTopics, refuseDeletions } from './delete-topics.ts';
import { allocateProducerIds, heartbeat, register } from './membership.ts';
import { openMetadataLog } from './metadata-log.ts';
import { type ControllerDecision, ControllerState } from './state.ts';

interface ControllerNode {
  readonly partition: Partition;
  readonly runner: Runner<MetadataRecord, ControllerState>;
  readonly rules: TopicRules;
  readonly clock: Clock;
}

/** A request that is one decision. `refuse` makes the reply when that throws, or when its records are not written. */
function decided<Request, Response>(
  api: Api<Request, Response>,
  decide: (
    request: Request,
    node: ControllerNode,
    version: number,
  ) => ControllerDecision<Init<NoInfer<Response>>>,
  refuse: (error: KafkaError, request: Request) => Init<NoInfer<Response>>,
): RequestHandler<ControllerNode, Request, Response> {
  return {
    api,
    async handle(request, { node, version }) {
      try {
        return await node.runner.run(() => decide(request, node, version));
      } catch (error) {
        return refuse(refusal(error), request);
      }
    },
  };
}

const withCode = ({ code }: KafkaError): { errorCode: number } => ({ errorCode: code });

/** Brokers follow the metadata log by fetching it. */
const fetchMetadata: RequestHandler<ControllerNode, FetchRequest, FetchResponse> = {
  api: Fetch,
  async handle({ topics, maxWaitMs, maxBytes }, { node: { partition, clock }, peer }) {
    const offset = Number(topics[0]?.partitions[0]?.fetchOffset);
    if (offset >= partition.highWatermark && maxWaitMs > 0)
      await changeIn([partition], maxWaitMs, clock, peer);
    const { log, highWatermark } = partition;
    const read = peer.isClosed ? undefined : log.read(offset, highWatermark, maxBytes, true);
    return { responses: [{ partitions: [{ highWatermark, records: read ? [read.range] : [] }] }] };
  },
};

const HANDLERS: RequestHandler<ControllerNode>[] = [
  fetchMetadata,
  decided(
    BrokerRegistration,
    (request, { runner, partition }) => register(runner.machine.image, request, partition.log.endOffset),
    withCode,
  ),
  decided(BrokerHeartbeat, (request, { runner }) => heartbeat(runner.machine.image, request), withCode),
  decided(
    AllocateProducerIds,
    (request, { runner }) => allocateProducerIds(runner.machine.image, request),
    withCode,
  ),
  decided(
    CreateTopics,
    (request, { runner, rules }) => createTopics(runner.machine.image, request, rules),
    (error, { topics }) => ({ topics: topics.map(({ name }) => refusedTopic(name, error)) }),
  ),
  decided(
    DeleteTopics,
    (request, { runner, rules }, version) => {
      if (rules.config.get('delete.topic.enable')) return deleteTopics(runner.machine.image, request);
      throw new KafkaError(version < 3 ? 'INVALID_REQUEST' : 'TOPIC_DELETION_DISABLED');
    },
    (error, request) => refuseDeletions(request, error),
  ),
];

/** The embedded controller: the only writer of the metadata log. Brokers reach it in Kafka's own requests. */
export class Controller {
  readonly dispatch: Dispatch;
  readonly #node: ControllerNode;

  /** Replays the metadata log. */
  constructor(store: LogStore, config: BrokerConfig) {
    const { clock, random } = store.context;
    const partition = openMetadataLog(store, config);
    try {
      const runner = new Runner(partition, metadataFormat, clock, () => new ControllerState());
      this.#node = { partition, runner, clock, rules: { config, random, foldsCase: store.foldsCase } };
    } catch (error) {
      partition.log.retire();
      throw error;
    }
    this.dispatch = dispatcher(HANDLERS, this.#node);
  }

  async activate(): Promise<void> {
    await this.#node.runner.run((state) => state.activate());
  }

  async close(): Promise<void> {
    const { runner, partition } = this.#node;
    runner.close();
    partition.resign();
    await partition.log.close();
  }
}

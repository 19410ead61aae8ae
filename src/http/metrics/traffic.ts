/** Counts clients' requests, their bytes and their latency, by API. */
import type { Node } from '../../api/handler.ts';
import { HANDLERS } from '../../api/table.ts';
import { DISCONNECT, type Dispatch, type Reply, type RequestHooks } from '../../network/dispatch.ts';
import { isInProcess } from '../../network/peer.ts';
import { SIZE_BYTES } from '../../protocol/frames.ts';
import type { Family, Sample } from './exposition.ts';

/** From an append in memory to a JoinGroup that waits out a session. */
const BOUNDS_SECONDS = [
  0.0001,
  0.00025,
  0.0005,
  0.001,
  0.0025,
  0.005,
  0.01,
  0.025,
  0.05,
  0.1,
  0.25,
  0.5,
  1,
  5,
  30,
  Infinity,
];

class Tally {
  readonly api: string;
  requests = 0;
  requestBytes = 0;
  responseBytes = 0;
  #seconds = 0;
  /** Each reply is in one bucket only. They are summed when they are read. */
  readonly #buckets = BOUNDS_SECONDS.map(() => 0);

  constructor(api: string) {
    this.api = api;
  }

  replied(reply: Reply, startMs: number): Reply {
    const seconds = (performance.now() - startMs) / 1000;
    this.#seconds += seconds;
    this.#buckets[BOUNDS_SECONDS.findIndex((bound) => seconds <= bound)]!++;
    if (reply !== DISCONNECT) for (const chunk of reply) this.responseBytes += chunk.length;
    return reply;
  }

  histogram(): Sample[] {
    const { api } = this;
    let count = 0;
    const buckets = BOUNDS_SECONDS.map((bound, index): Sample => {
      count += this.#buckets[index]!;
      return { suffix: '_bucket', labels: { api, le: bound === Infinity ? '+Inf' : bound }, value: count };
    });
    return [
      ...buckets,
      { suffix: '_sum', labels: { api }, value: this.#seconds },
      { suffix: '_count', labels: { api }, value: count },
    ];
  }
}

export class Traffic {
  /** Only the APIs that are served, so that no client can add a series. */
  readonly #byKey = new Map(HANDLERS.map(({ api }) => [api.key, new Tally(api.name)]));

  readonly hooks: RequestHooks<Node> = { wrapDispatch: (dispatch) => this.counted(dispatch) };

  /** A request that need not wait still allocates no promise. */
  counted(dispatch: Dispatch): Dispatch {
    return (frame, peer) => {
      const tally = frame.length < 2 || isInProcess(peer) ? undefined : this.#byKey.get(frame.readInt16BE(0));
      if (!tally) return dispatch(frame, peer);
      tally.requests++;
      tally.requestBytes += SIZE_BYTES + frame.length;
      const startMs = performance.now();
      const reply = dispatch(frame, peer);
      return reply instanceof Promise
        ? reply.then((ready) => tally.replied(ready, startMs))
        : tally.replied(reply, startMs);
    };
  }

  families(): Family[] {
    const used = [...this.#byKey.values()].filter(({ requests }) => requests > 0);
    const counter = (
      name: string,
      help: string,
      field: 'requests' | 'requestBytes' | 'responseBytes',
    ): Family => ({
      name,
      type: 'counter',
      help,
      samples: used.map((tally) => ({ labels: { api: tally.api }, value: tally[field] })),
    });
    return [
      counter('ottla_requests_total', 'Requests received from clients.', 'requests'),
      counter('ottla_request_bytes_total', 'Bytes received from clients.', 'requestBytes'),
      counter('ottla_response_bytes_total', 'Bytes of the replies to clients.', 'responseBytes'),
      {
        name: 'ottla_request_duration_seconds',
        type: 'histogram',
        help: 'Time from a whole request to its reply being ready, waits included.',
        samples: used.flatMap((tally) => tally.histogram()),
      },
    ];
  }
}

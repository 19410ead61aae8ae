/** Counts clients' requests, their bytes and their latency, by API. Kafka's matching class is `RequestMetrics`. */
import type { Node } from '../../api/handler.ts';
import type { DecodedRequest, RequestListener, RequestObserver } from '../../network/dispatch.ts';
import { isInProcess } from '../../network/peer.ts';
import { SIZE_BYTES } from '../../protocol/frames.ts';
import type { MetricFamily, Sample } from './exposition.ts';

/**
 * The upper bounds of the latency histogram's buckets. They cover requests as fast as an append in memory, and as slow
 * as a JoinGroup that waits for a session timeout.
 */
const BUCKET_BOUNDS_SECONDS = [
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

class ApiMetrics {
  readonly api: string;
  requests = 0;
  requestBytes = 0;
  responseBytes = 0;
  #totalSeconds = 0;
  /**
   * Each response is counted in one bucket only. `histogram` turns the counts into Prometheus' cumulative
   * ones.
   */
  readonly #buckets = BUCKET_BOUNDS_SECONDS.map(() => 0);

  constructor(api: string) {
    this.api = api;
  }

  recordResponse(responseBytes: number, seconds: number): void {
    this.responseBytes += responseBytes;
    this.#totalSeconds += seconds;
    this.#buckets[BUCKET_BOUNDS_SECONDS.findIndex((bound) => seconds <= bound)]!++;
  }

  histogram(): Sample[] {
    const { api } = this;
    let count = 0;
    const buckets = BUCKET_BOUNDS_SECONDS.map((bound, index): Sample => {
      count += this.#buckets[index]!;
      return { suffix: '_bucket', labels: { api, le: bound === Infinity ? '+Inf' : bound }, value: count };
    });
    return [
      ...buckets,
      { suffix: '_sum', labels: { api }, value: this.#totalSeconds },
      { suffix: '_count', labels: { api }, value: count },
    ];
  }
}

export class RequestMetrics {
  /**
   * The metrics of each API. Request observers see only the APIs that the broker serves, so a client cannot create more
   * time series by sending other API keys.
   */
  readonly #byApiKey = new Map<number, ApiMetrics>();

  /** A broker's requests are counted if it is started with this observer. */
  readonly observer: RequestObserver<Node> = (request) => this.#observe(request);

  #observe({ api, context }: DecodedRequest<Node>): RequestListener | undefined {
    if (isInProcess(context.peer)) return undefined;
    let metrics = this.#byApiKey.get(api.key);
    if (!metrics) this.#byApiKey.set(api.key, (metrics = new ApiMetrics(api.name)));
    metrics.requests++;
    metrics.requestBytes += SIZE_BYTES + context.sizeBytes;
    const startMs = performance.now();
    return {
      onOutcome: (_, responseBytes) =>
        metrics.recordResponse(responseBytes, (performance.now() - startMs) / 1000),
    };
  }

  families(): MetricFamily[] {
    const used = [...this.#byApiKey.values()];
    const counter = (
      name: string,
      help: string,
      field: 'requests' | 'requestBytes' | 'responseBytes',
    ): MetricFamily => ({
      name,
      type: 'counter',
      help,
      samples: used.map((metrics) => ({ labels: { api: metrics.api }, value: metrics[field] })),
    });
    return [
      counter('ottla_requests_total', 'Requests received from clients.', 'requests'),
      counter('ottla_request_bytes_total', 'Bytes received from clients.', 'requestBytes'),
      counter('ottla_response_bytes_total', 'Bytes of the responses to clients.', 'responseBytes'),
      {
        name: 'ottla_request_duration_seconds',
        type: 'histogram',
        help: 'Time from decoding a request until its response is ready, including waits.',
        samples: used.flatMap((metrics) => metrics.histogram()),
      },
    ];
  }
}

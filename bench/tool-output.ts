/** Reads what Kafka's load tools print. */

export interface Summary {
  readonly records: number;
  readonly recordsPerSecond: number;
}

function unreadable(tool: string, output: string): Error {
  return new Error(`${tool} printed no summary:\n${output.slice(-4000)}`);
}

/** Parses the record count of the whole run, and the rate after the warm-up. */
export function producerSummary(output: string): Summary {
  // Progress lines start as the summary does, but have no percentiles.
  const whole = /^(\d+) records sent, .* 99\.9th\.$/m.exec(output);
  const steady = /^\d+ steady state records sent, ([\d.]+) records\/sec/m.exec(output);
  if (!whole || !steady) throw unreadable('ProducerPerformance', output);
  return { records: Number(whole[1]), recordsPerSecond: Number(steady[1]) };
}

export function consumerSummary(output: string): Summary & { readonly valueBytes: number } {
  const lines = output.split('\n').map((line) => line.split(', '));
  const names = lines.find(([first]) => first === 'start.time') ?? [];
  const values = lines.findLast((cells) => cells !== names && cells.length === names.length);
  const column = (name: string): number => {
    const value = Number(values?.[names.indexOf(name)]);
    if (!Number.isFinite(value)) throw unreadable('ConsumerPerformance', output);
    return value;
  };
  return {
    records: column('data.consumed.in.nMsg'),
    valueBytes: column('data.consumed.in.MB') * 2 ** 20,
    // `nMsg.sec` would include the join.
    recordsPerSecond: column('fetch.nMsg.sec'),
  };
}

export interface Latency {
  readonly meanMs: number;
  /** The tool rounds this down to whole milliseconds. */
  readonly p99Ms: number;
}

export function latencySummary(output: string): Latency {
  const mean = /^Avg latency: ([\d.]+) ms$/m.exec(output);
  const p99 = /^Percentiles: .* 99th = (\d+),/m.exec(output);
  if (!mean || !p99) throw unreadable('EndToEndLatency', output);
  return { meanMs: Number(mean[1]), p99Ms: Number(p99[1]) };
}

import { setTimeout as pause } from 'node:timers/promises';
import type { BrokerProcess } from '../compat/harness/broker-process.ts';
import { ConnectionClosedError, withWire } from '../compat/harness/wire.ts';
import { Metadata, type MetadataResponse } from '../src/protocol/messages/metadata.ts';

/** The interval is short, because a whole start takes only a few of the launcher's own polls. */
const POLL_MS = 2;

/** Returns the first Metadata response of a broker that has just been spawned, for the named topics or for all. */
export async function firstMetadata(broker: BrokerProcess, names?: string[]): Promise<MetadataResponse> {
  const topics = names?.map((name) => ({ name })) ?? null;
  while (broker.pid !== undefined) {
    try {
      return await withWire(broker.address, (wire) => wire.call(Metadata, 1, { topics }));
    } catch (error) {
      if (!(error instanceof ConnectionClosedError)) throw error;
      await pause(POLL_MS);
    }
  }
  throw new Error(`The broker ended before it answered:\n${broker.log().slice(-4000)}`);
}

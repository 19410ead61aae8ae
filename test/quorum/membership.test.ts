import { expect, test } from 'vitest';
import { BrokerLifecycleManager } from '../../src/broker/lifecycle-manager.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { realClock } from '../../src/host/clock.ts';
import { silentLogger } from '../../src/host/logger.ts';
import { MetadataImage } from '../../src/metadata/image.ts';
import { metadataRecord } from '../../src/metadata/records.ts';
import { unreachableError } from '../../src/network/channel.ts';
import { KafkaError } from '../../src/protocol/errors.ts';

const [OLD_DISK, NEW_DISK] = ['BBBBBBBBBBBBBBBBBBBBBA', 'CCCCCCCCCCCCCCCCCCCCCA'];

/**
 * Node 4 is registered with the old disk. The controller gives the `answers` in order, and each wait takes one second.
 */
function member(answers: unknown[]): BrokerLifecycleManager {
  let nowMs = 0;
  const clock = {
    nowMs: () => nowMs,
    monotonicMs: () => nowMs,
    after: (_, task) => ((nowMs += 1000), realClock.after(0, task)),
  };
  const image = new MetadataImage();
  const endPoints = [{ name: 'A', host: 'b4', port: 9092 }];
  image.apply(metadataRecord('RegisterBrokerRecord', { brokerId: 4, logDirs: [OLD_DISK], endPoints }));
  const answer = async () => {
    const next = answers.shift();
    if (next instanceof Error) throw next;
    return next;
  };
  const controller = { catchUp: async () => {}, register: answer, heartbeat: answer };
  const quorum = { checkFeatures() {} };
  const parts = {
    nodeId: 4,
    config: resolveConfig(),
    clock,
    logger: silentLogger,
    image,
    controller,
    quorum,
  };
  return new BrokerLifecycleManager(parts as never);
}

const taken = (count: number) =>
  Array.from({ length: count }, () => new KafkaError('DUPLICATE_BROKER_REGISTRATION'));

test('an id that is in use is awaited for a session, and for longer if this directory was its last holder', async () => {
  const refusal = 'a broker at b4:9092 runs under that id';
  await expect(member(taken(4)).register({ logDirs: [NEW_DISK] })).resolves.toBeUndefined();
  await expect(member(taken(20)).register({ logDirs: [NEW_DISK] })).rejects.toThrow(refusal);
  await expect(member(taken(20)).register({ logDirs: [OLD_DISK] })).resolves.toBeUndefined();
  await expect(member(taken(100)).register({ logDirs: [OLD_DISK] })).rejects.toThrow(refusal);
});

test('a stop waits out an election for its handover, but no longer than a session', async () => {
  const election = [unreachableError('None is active.'), { errorCode: 0 }, { shouldShutDown: true }];
  await member(election).controlledShutdown();
  expect(election).toEqual([]);

  const outage = Array.from({ length: 100 }, () => unreachableError('None is active.'));
  await member(outage).controlledShutdown();
  expect(outage).toHaveLength(90);
});

/** The work that the test kit's `advanceTime` and `compact` run on every broker. */
import type { Node } from '../api/handler.ts';
import { runningBrokers, type Service } from '../cluster/service.ts';
import { throwOnOutage, type View } from '../cluster/view.ts';
import { badOption } from '../config/argument-checks.ts';
import { realClock, type Timer } from '../host/clock.ts';
import { UserError } from '../host/errors.ts';
import { tokenHmac, tokenSecret } from '../metadata/delegation-tokens.ts';
import { ignoreUnreachable } from '../network/channel.ts';
import { ExpireDelegationToken } from '../protocol/messages/expire-delegation-token.ts';
import { requireTopic } from '../admin/local/topics.ts';
import { DEFAULT_TIMEOUT_MS, firstFew } from './waits.ts';

/**
 * Runs the periodic work that a later date has made due: transaction timeouts, the expiry of record locks, offsets and
 * delegation tokens, retention and compaction.
 */
export async function runDueWork(service: Service, view: View, shiftMs: number): Promise<void> {
  // Transactions time out before the logs are cleaned, because compaction stops at an open transaction.
  const expiries = view.nodes.map(async ({ transactions, groups, shares }) => {
    await transactions.runPeriodicChecks();
    await shares.runPeriodicChecks();
    await groups.runOnAll(
      (machine) => machine.expireNow(),
      () => {},
    );
  });
  const locks = view.nodes.flatMap(
    ({ sharePartitions }) => sharePartitions.manager?.advanceTime(shiftMs) ?? [],
  );
  await rejectIfBlocked(Promise.all([...expiries, ...locks]), view);
  if (view.nodes[0]) await removeExpiredTokens(view.nodes[0]);
  view.propagateHighWatermarks();
  for (const { logMaintenance } of runningBrokers(service)) await logMaintenance.catchUp();
}

/** Does what the controller's next sweep would do. If the controller is out of reach, that sweep does it later. */
async function removeExpiredTokens({ config, image, clock, controller }: Node): Promise<void> {
  const secret = tokenSecret(config);
  if (secret === undefined || config.quorum || !config.policies.expiresData) return;
  for (const { tokenId } of image.delegationTokens.expired(clock.nowMs())) {
    const request = { hmac: tokenHmac(tokenId, secret), expiryTimePeriodMs: -1 };
    await controller.forward(ExpireDelegationToken, request).catch(ignoreUnreachable);
  }
}

/**
 * Rejects if `work` has not finished after the default timeout and some partition cannot be written. A transaction
 * marker waits until its partition can be written again. Only a later call from the test could bring that about, so the
 * test would otherwise hang.
 */
async function rejectIfBlocked(work: Promise<unknown>, view: View): Promise<void> {
  let timer: Timer | undefined;
  const blocked = new Promise<never>((_, reject) => {
    timer = realClock.after(DEFAULT_TIMEOUT_MS, () => {
      const why = firstFew(unwritablePartitionReasons(view)).join('; ');
      const message = `The time was advanced, but the transactions that timed out cannot be aborted yet: ${why}.`;
      if (why) reject(new UserError('OTTLA_TIMEOUT', message));
    });
  });
  await Promise.race([work, blocked]).finally(() => timer?.cancel());
}

function* unwritablePartitionReasons(view: View): Generator<string> {
  for (const topic of view.image.topics()) {
    for (const index of topic.partitions.keys()) {
      const outage = view.writeOutage(topic, index);
      if (outage) yield outage.reason;
      else if (view.partition(topic, index)?.isUnderMinIsr)
        yield `partition ${topic.name}-${index} has fewer in-sync replicas than min.insync.replicas`;
    }
  }
}

/** Compacts every replica of the topic, so that a failover does not bring old values back. */
export async function compact(service: Service, view: View, name: string): Promise<void> {
  const topic = requireTopic(name, view);
  throwOnOutage(view.outages(topic));
  if (!view.leaderReplicas(topic).every(({ log }) => log.config.compact))
    throw badOption(`Topic ${name} is not compacted; give it the setting 'cleanup.policy': 'compact'.`);
  view.propagateHighWatermarks();
  for (const { node, logMaintenance } of runningBrokers(service)) {
    await logMaintenance.compactNow(
      node.replicas.partitionsOf(topic.id).filter(({ log }) => log.config.compact),
    );
  }
}

/** What `advanceTime` and `compact` ask of every node. */
import { brokersOf, type Service } from '../cluster/service.ts';
import { refuseOutages, type View } from '../cluster/view.ts';
import { badOption } from '../config/shapes.ts';
import { realClock, type Timer } from '../host/clock.ts';
import { UserError } from '../host/errors.ts';
import { requireTopic } from '../admin/local/topics.ts';
import { DEFAULT_TIMEOUT_MS, firstFew } from './waits.ts';

/** Does at once what a later date has made due. */
export async function catchUp(service: Service, view: View): Promise<void> {
  // First, since an open transaction holds compaction back.
  const expiries = view.nodes.map(async ({ transactions, groups }) => {
    await transactions.catchUp();
    await groups.runOnAll(
      (machine) => machine.expireNow(),
      () => {},
    );
  });
  await unlessStuck(Promise.all(expiries), view);
  view.shareWatermarks();
  for (const { upkeep } of brokersOf(service)) await upkeep.catchUp();
}

/** A marker waits for as long as its partition cannot be written, and only a later call of the test can end that. */
async function unlessStuck(work: Promise<unknown>, view: View): Promise<void> {
  let timer: Timer | undefined;
  const stuck = new Promise<never>((_, reject) => {
    timer = realClock.after(DEFAULT_TIMEOUT_MS, () => {
      const why = firstFew(unwritable(view)).join('; ');
      const message = `The time has moved, but transactions that it ends cannot finish yet: ${why}.`;
      if (why) reject(new UserError('OTTLA_TIMEOUT', message));
    });
  });
  await Promise.race([work, stuck]).finally(() => timer?.cancel());
}

function* unwritable(view: View): Generator<string> {
  for (const topic of view.image.topics()) {
    for (const index of topic.partitions.keys()) {
      const outage = view.writeOutage(topic, index);
      if (outage) yield outage.reason;
      else if (view.partition(topic, index)?.lacksReplicas)
        yield `partition ${topic.name}-${index} has fewer replicas in sync than min.insync.replicas`;
    }
  }
}

/** On each replica, so that a failover brings no old value back. */
export async function compact(service: Service, view: View, name: string): Promise<void> {
  const topic = requireTopic(name, view);
  refuseOutages(view.outages(topic));
  if (!view.partitionsOf(topic).every(({ log }) => log.config.compact))
    throw badOption(`Topic ${name} is not compacted; give it the setting 'cleanup.policy': 'compact'.`);
  view.shareWatermarks();
  for (const { node, upkeep } of brokersOf(service)) {
    await upkeep.compactNow(node.replicas.partitionsOf(topic.id).filter(({ log }) => log.config.compact));
  }
}

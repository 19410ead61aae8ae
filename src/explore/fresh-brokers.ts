/** Starts the broker of each run, on ports that no client of an earlier run can still be trying to reach. */
import type { Address } from '../broker/addresses.ts';
import { allNodeAddresses } from '../cluster/service.ts';
import { badOption } from '../config/argument-checks.ts';
import { clusterKit } from '../testing/nodes.ts';
import type { KitOptions, ServiceUnderTest } from '../testing/service-under-test.ts';
import type { TestKit } from '../testing/types.ts';
import { Traffic } from './traffic.ts';

const MAX_STARTS = 50;
/** The OS picks from some thousands of ports, so most of those must stay usable. */
const MAX_RETIRED_PORTS = 1000;

/** Leaked clients outlive the call of `explore` that made them, so this list belongs to the process. Oldest first. */
const retiredPorts = new Set<number>();

interface Kit extends TestKit {
  readonly url: string;
  readonly registryUrl: string;
  close(): Promise<void>;
}

export type StartBroker = (options: KitOptions) => Promise<{ kit: Kit; underTest: ServiceUnderTest }>;

export interface FreshBroker {
  readonly kit: Kit;
  readonly underTest: ServiceUnderTest;
  readonly traffic: Traffic;
  readonly addresses: readonly Address[];
}

export async function startFresh(start: StartBroker, options: KitOptions): Promise<FreshBroker> {
  for (let starts = 1; ; starts++) {
    let traffic!: Traffic;
    const { kit, underTest } = await start({
      ...options,
      interpose: (injected, waits) => (traffic = new Traffic(injected, waits)),
    });
    const addresses = allNodeAddresses(underTest.service!).flat();
    const ports = [
      ...addresses.map(({ port }) => port),
      ...[kit.url, kit.registryUrl].filter(Boolean).map((url) => Number(new URL(url).port)),
    ];
    const reused = ports.find((port) => retiredPorts.has(port));
    if (reused === undefined) {
      for (const port of ports) retiredPorts.add(port);
      for (const port of retiredPorts) if (retiredPorts.size > MAX_RETIRED_PORTS) retiredPorts.delete(port);
      return {
        kit: options.isCluster ? { ...kit, ...clusterKit(underTest) } : kit,
        underTest,
        traffic,
        addresses,
      };
    }
    await kit.close();
    if (starts === MAX_STARTS)
      throw badOption(
        `Each run of explore needs new ports, but the broker keeps getting port ${reused}; use port 0 in the listeners setting.`,
      );
  }
}

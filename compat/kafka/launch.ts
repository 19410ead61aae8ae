import { messageOf } from '../../src/host/errors.ts';
import { type Broker, freePorts, started } from '../harness/broker.ts';
import { requireEngine } from './engine.ts';
import { nodeFromJars } from './from-jars.ts';
import { type KafkaOptions, type NodePlan, planNode } from './node-plan.ts';

const VARIABLE = 'OTTLA_KAFKA_LAUNCHER';
const LAUNCHERS = {
  jars: nodeFromJars,
  testcontainers: async (plan: NodePlan) => (await import('./from-container.ts')).nodeFromContainer(plan),
};

/**
 * A launcher that the user forces must work, or this fails. Otherwise the container is chosen if an engine answers, and
 * the jars if none does.
 */
export async function chooseLauncher(
  forced: string | undefined,
  checkEngine: () => Promise<void>,
): Promise<keyof typeof LAUNCHERS> {
  if (forced === 'jars') return 'jars';
  if (forced && forced !== 'testcontainers') {
    throw new Error(`${VARIABLE} is "${forced}". Set it to jars or testcontainers, or unset it.`);
  }
  try {
    await checkEngine();
    return 'testcontainers';
  } catch (cause) {
    if (!forced) return 'jars';
    throw new Error(`${VARIABLE} asks for Testcontainers, which cannot run: ${messageOf(cause)}`, { cause });
  }
}

/** Formats a node's directory, and does not start it. */
export async function prepareNode(plan: NodePlan): Promise<Broker> {
  return LAUNCHERS[await chooseLauncher(process.env[VARIABLE], requireEngine)](plan);
}

/** Formats a directory for real Kafka, and does not start it. */
export async function prepareKafka(options: KafkaOptions = {}): Promise<Broker> {
  return prepareNode(await planNode(options));
}

/** Starts real Kafka. */
export async function launchKafka(options: KafkaOptions = {}): Promise<Broker> {
  return started(await prepareKafka(options));
}

/** Returns the options for each of a cluster's nodes, whose ids count from 1. Node 1 is also the controller. */
export async function clusterOptions(
  clusterId: string,
  size: number,
  settings: KafkaOptions['settings'] = {},
): Promise<KafkaOptions[]> {
  const [controllerPort, ...peerPorts] = (await freePorts(size + 1)) as [number, ...number[]];
  return peerPorts.map((port, index) => ({
    cluster: { id: clusterId, controllerPort },
    port,
    peerPorts,
    settings: { ...settings, 'node.id': `${index + 1}` },
  }));
}
